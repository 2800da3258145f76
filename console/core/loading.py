"""Keeps the garbage collector from slowing the start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARE_THRESHOLD = 200_000  # New objects between collections. Not off: a first start compiles, making much garbage.


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """For making many objects that are not garbage."""
    usual = gc.get_threshold()
    gc.set_threshold(_RARE_THRESHOLD)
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
