import gc
import weakref

from console.core.loading import seldom_collecting


def test_cycles_from_before_a_repeated_load_are_still_collected():
    def desk():
        pass

    desk.itself, alive = desk, weakref.ref(desk)
    with seldom_collecting():
        del desk
    gc.collect()
    assert alive() is None
