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


def _coming_to_rest(instance: Instance, can_wait: bool) -> Iterator[None]:
    """Halts the instance, and yields whenever it is time to wait. The first error is raised once all is at rest."""
    errors: list[BaseException] = []

    def attempt(step: Callable[[], object]) -> object:
        try:
            return step()
        except BusyError:
            raise
        except BaseException as error:
            # A second Ctrl-C does not wait.
            if errors and not isinstance(error, Exception):
                raise
            errors.append(error)
            return None

    attempt(instance.halt)
    offset = instance.now - time.monotonic()
    while not attempt(lambda: instance.poll_stopping(offset + time.monotonic())) and can_wait:
        yield
    if errors:
        raise errors[0]
    if instance._is_cleaning_up():
        raise RuntimeError("a plain `with` holds up the event loop, and cannot wait for a clean-up; use `async with`")


def shut_down(instance: Instance) -> None:
    """Halts an instance, and waits. It cannot wait for tasks while it holds their event loop up."""
    for _ in _coming_to_rest(instance, can_wait=not (running_loop() and has_tasks(instance))):
        time.sleep(_POLL_PERIOD)


async def shut_down_async(instance: Instance) -> None:
    """The same in an event loop. If it is cancelled, that is raised once all is at rest."""
    cancelled = None
    for _ in _coming_to_rest(instance, can_wait=True):
        try:
            await asyncio.sleep(_POLL_PERIOD)
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled
