"""An `async def` as an action."""

import asyncio
import selectors
import signal
import sys
import threading
import weakref
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from ._errors import Failure
from ._leaves import Action
from ._status import RUNNING, SUCCESS, Status

T = TypeVar("T")

wake_runner: ContextVar[Callable[[], None] | None] = ContextVar("wake_runner", default=None)


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


@contextmanager
def holding_ctrl_c(stop: Callable[[], object]) -> Iterator[list[KeyboardInterrupt]]:
    """A first Ctrl-C calls `stop`, and is raised after the block so that it cuts no leaf short."""
    interrupts: list[KeyboardInterrupt] = []

    def hold(*_: object) -> None:
        interrupts.append(KeyboardInterrupt())
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop()

    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, hold)
    try:
        yield interrupts
    finally:
        if is_main and signal.getsignal(signal.SIGINT) is hold:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if interrupts:
            raise interrupts[0]


class SpareLoop:
    """Where tasks run when a tree is ticked outside of any event loop. It turns during ticks and runs."""

    _of_thread = threading.local()

    def __init__(self) -> None:
        # A forked child shares an `epoll` with its parent, and would empty it by closing the loop.
        has_poll = hasattr(selectors, "PollSelector")
        self.loop = asyncio.SelectorEventLoop(selectors.PollSelector()) if has_poll else asyncio.new_event_loop()
        self.thread = threading.get_ident()
        weakref.finalize(self, self.loop.close)

    @classmethod
    def forget(cls) -> None:
        cls._of_thread = threading.local()

    @classmethod
    def get(cls) -> "SpareLoop":
        if not hasattr(cls._of_thread, "spare"):
            cls._of_thread.spare = cls()
        spare: SpareLoop = cls._of_thread.spare
        return spare

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Like `asyncio.run`, a first Ctrl-C cancels it and is raised afterwards. The loop stays open."""
        task = self.loop.create_task(coroutine)
        with holding_ctrl_c(lambda: self.loop.call_soon_threadsafe(task.cancel)) as interrupts:
            try:
                return self.loop.run_until_complete(task)
            except BaseException:
                # `sys.exit` in a task, or a signal handler's exception, leaves the loop at once.
                if not task.done() and not interrupts:
                    task.cancel()
                    self.loop.run_until_complete(asyncio.wait([task]))
                raise

    def turn(self) -> None:
        # A result takes a few rounds to pass through `wait_for` or `gather`.
        for _ in range(4):
            self.loop.call_soon(self.loop.stop)
            self.loop.run_forever()


class _Canceller:
    """Cancels a task once, however often it is asked. A second cancel would cut the task's `finally` short."""

    def __init__(self, task: asyncio.Task[Any]) -> None:
        self.task, self.has_cancelled = task, False

    def __call__(self) -> bool:
        is_first, self.has_cancelled = not self.has_cancelled, True
        return is_first and self.task.cancel()


class _Deputy(asyncio.Task[None]):
    """Takes an action's place in `all_tasks`, which the end of a loop cancels while the runner halts the action too."""

    def __init__(self, canceller: _Canceller) -> None:
        super().__init__(self._outlive(canceller.task))
        self.canceller = canceller
        asyncio.tasks._unregister_task(canceller.task)

    @staticmethod
    async def _outlive(task: asyncio.Task[Any]) -> None:
        with suppress(BaseException):
            await task

    def cancel(self, msg: object = None) -> bool:
        return self.canceller()


class Task(Action):
    """The coroutine is made in the issue step, since it often sends a request at once."""

    def __init__(self, function: Callable[..., Coroutine[Any, Any, Status | bool | None]], *arguments: object) -> None:
        self.function, self.arguments = function, arguments
        self.task: asyncio.Task[Status | bool | None] | None = None
        self.spare: SpareLoop | None = None
        self.canceller: _Canceller | None = None

    def issue(self) -> None:
        loop = running_loop()
        if loop is None:
            self.spare = SpareLoop.get()
            loop = self.spare.loop
        self.task = loop.create_task(self.function(*self.arguments))
        self.canceller = _Canceller(self.task)
        if not self.spare:
            _Deputy(self.canceller)
        if wake := wake_runner.get():
            self.task.add_done_callback(lambda _: wake())
        self._is_done()

    def resume(self) -> Status | bool:
        if not self._is_done() or self.task is None:
            return RUNNING
        # It has nothing left to halt, and its exception must be told once.
        task, self.task = self.task, None
        if task.cancelled():
            raise RuntimeError("its task was cancelled, and not by a halt")
        answer = task.result()
        if answer is RUNNING:
            raise TypeError("it has ended, so it cannot answer RUNNING")
        return SUCCESS if answer is None else answer

    def halt(self) -> None:
        if self.canceller:
            self.canceller()

    def __del__(self) -> None:
        """Its instance has been dropped, and the loop would keep the coroutine going."""
        if not self.task or not self.canceller or self.task.done() or sys.is_finalizing():
            return
        loop = self.task.get_loop()
        if running_loop() is loop or (self.spare and self.spare.thread == threading.get_ident()):
            self.canceller()
            if not running_loop() and not loop.is_closed():
                self._is_done()
        elif not loop.is_closed():
            loop.call_soon_threadsafe(self.canceller)

    def has_stopped(self) -> bool:
        if not self._is_done():
            return False
        error = self.task.exception() if self.task and not self.task.cancelled() else None
        if error and not isinstance(error, Failure):
            raise error
        return True

    def _is_done(self) -> bool:
        if self.task and self.spare and not self.task.done() and not self.spare.loop.is_running():
            self.spare.turn()
        return self.task is None or self.task.done()
