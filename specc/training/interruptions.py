"""Ctrl-C and SIGTERM, held back while there is work that a moment's wait would save."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ECHO_SECONDS = 1.0  # a wrapper such as `make` or `timeout` passes on the signal that we also got ourselves


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.exit_status = 128 + number


class Interruptions:
    def __init__(self) -> None:
        self.deferring = False  # whoever sets this calls `raise_if_received` soon
        self.received: int | None = None
        self.on_any_worker: Callable[[bool], bool] | None = None  # where several workers train together
        self._received_at = 0.0
        self._raised = False

    def poll(self) -> bool:
        """Whether a signal has come. Workers all ask at the same steps, and so all stop at the same one."""
        received = self.received is not None
        if self.on_any_worker is None:
            return received
        agreed = self.on_any_worker(received)
        if agreed and not received:
            self.received = signal.SIGTERM
        return agreed

    def raise_if_received(self) -> None:
        if self.received is not None:
            self._raised = True
            raise Interrupted(self.received)

    @contextmanager
    def prevailing(self) -> Iterator[None]:
        """An import or a trace that is broken into can fail in its own way: that is no new failure."""
        try:
            yield
        except Exception:
            if self._raised:
                self.raise_if_received()
            raise

    def receive(self, number: int, frame: object = None) -> None:
        insisting = self.received is not None
        if insisting and time.monotonic() - self._received_at < _ECHO_SECONDS:
            return
        self.received, self._received_at = number, time.monotonic()
        if insisting or not self.deferring:
            self.raise_if_received()


@contextmanager
def catching_signals() -> Iterator[Interruptions]:
    interruptions = Interruptions()
    can_catch = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if can_catch else ()
    before = {number: signal.signal(number, interruptions.receive) for number in numbers}
    complain = sys.unraisablehook
    # Python drops an exception that is raised inside a `__del__`. The next poll finds the signal again.
    sys.unraisablehook = lambda lost: None if lost.exc_type is Interrupted else complain(lost)
    try:
        with interruptions.prevailing():
            yield interruptions
    finally:
        sys.unraisablehook = complain
        for number, handler in before.items():
            signal.signal(number, handler)
