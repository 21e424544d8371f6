"""Brings generators, hooks and whole instances to rest."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Generator, Iterator
from typing import Any

from ._core import Instance
from ._errors import BusyError
from ._status import RUNNING
from ._tasks import Task, running_loop

_POLL_PERIOD = 0.005


class HaltedChain:
    """Generators that are joined by `yield from`. Each is halted once the one beneath it is at rest."""

    def __init__(self, outermost: Generator[Any, Any, Any]) -> None:
        self.left: list[Any] = [outermost]
        while inspect.isgenerator(inner := self.left[-1].gi_yieldfrom):
            self.left.append(inner)
        self.halted: object = None
        self.error: BaseException | None = None

    def __next__(self) -> object:
        while self.left:
            is_halted, self.halted = self.halted is self.left[-1], self.left[-1]
            try:
                return next(self.left[-1]) if is_halted else self.left[-1].throw(GeneratorExit)
            except (GeneratorExit, StopIteration):
                pass
            except BaseException as error:  # noqa: BLE001
                # The outer ones must still stop, and not take the error for a reason to try again.
                self.error = self.error or error
            self.left.pop()
        raise self.error or StopIteration


def run_hook(hook: Callable[..., object], *arguments: object) -> Iterator[None]:
    """An `after_crash` of any kind, as a generator that ends when it has."""
    result = hook(*arguments)
    if inspect.isgenerator(result):
        yield from result
    elif inspect.isawaitable(result):
        task = Task(_wait_for, result)
        task.issue()
        while task.resume() is RUNNING:
            yield


async def _wait_for(result: Awaitable[object]) -> None:
    await result


def has_tasks(instance: Instance) -> bool:
    return instance.tree._uses({leaf.name for leaf in instance.tree._definitions.leaves if leaf.has_task})


class _ShutDown:
    """Halts an instance and polls it. Errors and a first Ctrl-C are held back until all is at rest."""

    def __init__(self, instance: Instance, was_interrupted: bool = False) -> None:
        self.instance, self.was_interrupted = instance, was_interrupted
        self.held: BaseException | None = None
        self.attempt(instance.halt)
        self.offset = instance.now - time.monotonic()

    def attempt(self, step: Callable[[], object]) -> object:
        try:
            return step()
        except BusyError:
            raise
        except Exception as error:  # noqa: BLE001
            self.held = self.held or error
        except BaseException as interruption:
            if self.was_interrupted:
                raise
            self.hold(interruption)
        return None

    def hold(self, interruption: BaseException) -> None:
        interruption.__cause__, self.held, self.was_interrupted = self.held, interruption, True

    def is_at_rest(self) -> bool:
        return bool(self.attempt(lambda: self.instance.poll_stopping(self.offset + time.monotonic())))

    def finish(self) -> None:
        if self.held:
            raise self.held
        if self.instance._is_cleaning_up():
            raise RuntimeError(
                "a plain `with` holds up the event loop, and cannot wait for a clean-up; use `async with`"
            )


def shut_down(instance: Instance, exception: tuple[object, ...]) -> None:
    """Halts an instance, and waits. It cannot wait for tasks while it holds their event loop up."""
    ending = _ShutDown(instance, was_interrupted=KeyboardInterrupt in exception)
    can_wait = not (running_loop() and has_tasks(instance))
    while not ending.is_at_rest() and can_wait:
        ending.attempt(lambda: time.sleep(_POLL_PERIOD))
    ending.finish()


async def shut_down_async(instance: Instance) -> None:
    """The same in an event loop. If it is cancelled, that is raised once all is at rest."""
    ending = _ShutDown(instance)
    while not ending.is_at_rest():
        try:
            await asyncio.sleep(_POLL_PERIOD)
        except asyncio.CancelledError as cancelled:
            ending.hold(cancelled)
    ending.finish()
