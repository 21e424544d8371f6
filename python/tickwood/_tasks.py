"""An `async def` as an action."""

import asyncio
import signal
import threading
import weakref
from collections.abc import Callable, Coroutine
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


class SpareLoop:
    """Where tasks run when a tree is ticked outside of any event loop. It turns during ticks and runs."""

    _of_thread = threading.local()

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        weakref.finalize(self, self.loop.close)

    @classmethod
    def get(cls) -> "SpareLoop":
        if not hasattr(cls._of_thread, "spare"):
            cls._of_thread.spare = cls()
        spare: SpareLoop = cls._of_thread.spare
        return spare

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Like `asyncio.run`, a first Ctrl-C cancels it and is raised afterwards. The loop stays open."""
        task, interrupts = self.loop.create_task(coroutine), []

        def cancel(*_: object) -> None:
            interrupts.append(KeyboardInterrupt())
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self.loop.call_soon_threadsafe(task.cancel)

        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, cancel)
        try:
            return self.loop.run_until_complete(task)
        except BaseException:
            # `sys.exit` in a task, or a signal handler's exception, leaves the loop at once.
            if not task.done() and not interrupts:
                task.cancel()
                self.loop.run_until_complete(asyncio.wait([task]))
            raise
        finally:
            if is_main and signal.getsignal(signal.SIGINT) is cancel:
                signal.signal(signal.SIGINT, signal.default_int_handler)
            if interrupts:
                raise interrupts[0] from None

    def turn(self) -> None:
        # A result takes a few rounds to pass through `wait_for` or `gather`.
        for _ in range(4):
            self.loop.call_soon(self.loop.stop)
            self.loop.run_forever()


class Task(Action):
    """The coroutine is made in the issue step, since it often sends a request at once."""

    def __init__(self, function: Callable[..., Coroutine[Any, Any, Status | bool | None]], *arguments: object) -> None:
        self.function, self.arguments = function, arguments
        self.task: asyncio.Task[Status | bool | None] | None = None
        self.spare: SpareLoop | None = None

    def issue(self) -> None:
        loop = running_loop()
        if loop is None:
            self.spare = SpareLoop.get()
            loop = self.spare.loop
        self.task = loop.create_task(self.function(*self.arguments))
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
        if self.task:
            self.task.cancel()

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
