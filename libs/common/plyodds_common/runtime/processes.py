"""Worker processes that never outlive the process that started them."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class WorkerPool(ProcessPoolExecutor):
    """A process pool whose workers leave Ctrl-C to their parent, and exit when it dies."""

    def __init__(self, workers: int, set_up: Callable[[], object] | None = None) -> None:
        super().__init__(workers, multiprocessing.get_context("spawn"), _start, (set_up,))

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        # Workers start here and inherit the mask, so even their imports are not interrupted.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(fn, *args, **kwargs)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        """After an error or an interruption, the work in hand is not waited for."""
        for worker in list(self._processes.values()) if kind else ():
            worker.kill()
        self.shutdown(cancel_futures=True)


def _start(set_up: Callable[[], object] | None) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if set_up:
        set_up()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
