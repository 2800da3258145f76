"""How far a sweep has got, and how long the rest may take."""

from math import ceil

_FEWEST_RUNS = 5  # To estimate from.


class ProgressEstimate:
    def __init__(self, runs: int) -> None:
        self._runs = runs
        self._marks: list[tuple[int, float]] = []  # Each new count of runs done, and its time.

    def told(self, share: float, now_s: float) -> str:
        done = round(share * self._runs)
        if done and (not self._marks or done > self._marks[-1][0]):
            self._marks.append((done, now_s))
        words = f"{done:,} of {self._runs:,} runs done"
        if done == self._runs:
            return f"{words}. Writing the report…"
        if len(self._marks) < 2 or done - self._marks[1][0] < _FEWEST_RUNS:
            return words
        # The first mark may be a resumed sweep's old runs, before the workers have loaded.
        first, first_s = self._marks[1]
        _, last_s = self._marks[-1]
        minutes = ceil((last_s - first_s) / (done - first) * (self._runs - done) / 60)
        return f"{words}, about {minutes} min left" if minutes < 120 else f"{words}, about {minutes / 60:.0f} h left"
