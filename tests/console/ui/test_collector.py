import threading
import weakref


class Cycle:
    def __init__(self):
        self.itself = self


def test_garbage_that_another_thread_makes_is_collected_in_the_windows(qtbot):
    freed_in = []

    def litter():
        weakref.finalize(Cycle(), lambda: freed_in.append(threading.current_thread()))
        for _ in range(100_000):
            Cycle()

    (thread := threading.Thread(target=litter)).start()
    thread.join()
    qtbot.waitUntil(lambda: bool(freed_in))
    assert freed_in == [threading.main_thread()]
