"""An `async def` as an action."""

import asyncio
import threading
import weakref
from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from typing import Any

from ._errors import Failure
from ._leaves import Action
from ._status import RUNNING, SUCCESS, Status

wake_runner: ContextVar[Callable[[], None] | None] = ContextVar("wake_runner", default=None)


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


class _SpareLoop:
    """Where tasks run when a tree is ticked outside of any event loop. It turns only during ticks."""

    _of_thread = threading.local()

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        weakref.finalize(self, self.loop.close)

    @classmethod
    def get(cls) -> "_SpareLoop":
        if not hasattr(cls._of_thread, "spare"):
            cls._of_thread.spare = cls()
        spare: _SpareLoop = cls._of_thread.spare
        return spare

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
        self.spare: _SpareLoop | None = None

    def issue(self) -> None:
        loop = running_loop()
        if loop is None:
            self.spare = _SpareLoop.get()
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
        if self.task and self.spare and not self.task.done():
            self.spare.turn()
        return self.task is None or self.task.done()
