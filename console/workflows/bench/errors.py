"""Why a bench test ends early."""


class Aborted(Exception):
    """A test cannot go on. The message says why."""


class Unmoved(Aborted):
    """The test force did not move the handle."""


class Stopped(Aborted):
    """Nor may any test after it."""
