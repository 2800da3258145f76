"""Starting quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """For making many objects that are not garbage."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)  # Not off, since a first start compiles, which makes much garbage.
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def for_good() -> Iterator[None]:
    """For what loads once, and stays. Looking through it for garbage takes a fifth of a start.

    Nothing that exists at its end is ever collected.
    """
    with seldom_collecting():
        try:
            yield
        finally:
            gc.freeze()
