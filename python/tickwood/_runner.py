"""Waits between ticks, on a thread or in asyncio. The engine's runner decides what is due."""

import asyncio
import atexit
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from os import PathLike
from queue import Empty, SimpleQueue
from typing import NamedTuple
from weakref import WeakSet

from ._core import Instance, Run, note_fork, prepare_for_exit, wait_for_the_end
from ._halting import has_tasks
from ._status import Status
from ._tasks import SpareLoop, holding_ctrl_c, running_loop, wake_runner

# The exit of the process does not wait for a leaf that has blocked for this many seconds.
_STUCK_AFTER = 5


class Statistics(NamedTuple):
    """How the ticks of a run kept time. Times are in seconds."""

    ticks: int = 0
    overruns: int = 0
    skipped: int = 0
    longest_tick: float = 0.0
    longest_delay: float = 0.0


class Runner:
    """Ticks an instance on a clock until it ends. However a run ends, nothing is left running.

    - `period` is the time between ticks, in seconds.
    - With `sleep_when_idle`, it leaves ticks out until a timer or a task ends, or `set` or `wake` is called, unless
      something must be polled, such as a generator or a reactive node's conditions.
    - With `virtual_time`, it jumps to each tick's time instead of waiting, for tests and simulations.
    - `checkpoint` is a file that it saves to whenever the state has changed, before any new action begins. If the
      file is there, the run goes on from it; if its mission has finished, that answer comes without a tick.

    `stop`, `pause`, `resume`, `wake` and `set` can be called from any thread, and from leaves.
    """

    def __init__(
        self,
        instance: Instance,
        *,
        period: float = 0.01,
        sleep_when_idle: bool = False,
        virtual_time: bool = False,
        checkpoint: str | PathLike[str] | None = None,
    ) -> None:
        if virtual_time and has_tasks(instance):
            raise ValueError("an `async def` action waits in real time, so its tree cannot run on virtual time")
        self.instance = instance
        self.statistics = Statistics()
        """Those of the last run that has ended."""
        self._options = (period, sleep_when_idle, virtual_time, checkpoint)
        # Reentrant, since a signal handler may call `stop`.
        self._lock = threading.RLock()
        self._current: tuple[Run, Callable[[], object]] | None = None
        self._is_stop_due = self._is_paused = self._is_process_ending = False
        # When its thread will next be heard from, unless a leaf blocks.
        self._due = 0.0

    def run(self) -> Status:
        """Blocks until the tree has ended and its actions are at rest. It gives the answer, or IDLE after `stop`.

        Ctrl-C halts the tree, and is raised once the actions have stopped. A second one does not wait. SIGTERM and
        SIGHUP halt it too and then end the process, unless the program handles or ignores them.
        """
        if has_tasks(self.instance):
            if running_loop():
                raise RuntimeError("`run` would block the event loop that its actions need; await `run_async`")
            return SpareLoop.get().run(self.run_async())
        # Unlike an `Event`, this has no lock that a signal could find held, or leave held.
        wakes: SimpleQueue[None] = SimpleQueue()

        def until_end(run: Run) -> Status:
            while True:
                for _ in range(wakes.qsize()):
                    wakes.get()
                ending, wait = run.advance()
                if ending is not None:
                    return ending
                if wait != 0:
                    self._due = time.monotonic() + (wait or 0)
                    with suppress(Empty):
                        wakes.get(timeout=None if wait is None else min(wait, 3600))
                    self._due = time.monotonic()

        try:
            with self._running(partial(wakes.put, None)) as run, holding_ctrl_c(self.stop) as interrupts:
                try:
                    return until_end(run)
                except BaseException as interruption:
                    if not run.has_ended() and not interrupts:
                        run.stop()
                        try:
                            until_end(run)
                        except Exception as error:
                            raise interruption from error
                    raise
        finally:
            if self._is_process_ending:
                wait_for_the_end()

    async def run_async(self) -> Status:
        """The same in asyncio. Cancelling it halts the tree, and waits for the actions to stop."""
        try:
            return await self._run_in_loop()
        finally:
            # Other runs have yet to come to rest, and the program must not end or go on meanwhile.
            if self._is_process_ending:
                await asyncio.Future()

    async def _run_in_loop(self) -> Status:
        loop, woken = asyncio.get_running_loop(), asyncio.Event()

        async def until_end(run: Run) -> Status:
            while True:
                woken.clear()
                ending, wait = run.advance()
                if ending is not None:
                    return ending
                timer = None if wait is None else loop.call_later(wait, woken.set)
                self._due = time.monotonic() + (wait or 0)
                try:
                    await woken.wait()
                finally:
                    self._due = time.monotonic()
                    if timer:
                        timer.cancel()

        with self._running(lambda: loop.call_soon_threadsafe(woken.set)) as run:
            token = wake_runner.set(self.wake)
            try:
                return await until_end(run)
            except GeneratorExit:
                # Its loop is gone, so there is no waiting.
                run.stop()
                run.advance()
                raise
            except BaseException as interruption:
                if not run.has_ended():
                    run.stop()
                    try:
                        await until_end(run)
                    except Exception as error:
                        # Whoever cancels a task does not look at the cause of that.
                        loop.call_exception_handler(
                            {"message": "a cancelled run ended in an error", "exception": error}
                        )
                        raise interruption from error
                raise
            finally:
                with suppress(ValueError):
                    wake_runner.reset(token)

    def stop(self) -> None:
        """Halts the tree and ends the run. If no run is going on, the next one ends at once."""
        with self._lock:
            self._is_stop_due = self._current is None
            self._tell(Run.stop)

    def pause(self) -> None:
        """Stops ticking, and stops the tree's time. Running actions are halted, but the tree keeps its place."""
        with self._lock:
            self._is_paused = True
            self._tell(Run.pause)

    def resume(self) -> None:
        """Ends a pause. The actions that it halted are started again."""
        with self._lock:
            self._is_paused = False
            self._tell(Run.resume)

    def wake(self) -> None:
        """Makes a runner that sleeps when idle take its next tick."""
        with self._lock:
            self._tell(Run.wake)

    def set(self, key: str, value: object) -> None:
        """Writes an entry of the main tree before the next tick, and wakes the runner."""
        self.instance[key] = value
        self.wake()

    def _tell(self, request: Callable[[Run], None]) -> None:
        if self._current:
            run, wake = self._current
            request(run)
            wake()

    @contextmanager
    def _running(self, wake: Callable[[], object]) -> Iterator[Run]:
        run = Run(self.instance, *self._options)
        try:
            with self._lock:
                self._current = (run, wake)
                _under_way.add(self)
                if self._is_paused:
                    run.pause()
                if self._is_stop_due:
                    self.stop()
            run.watch_signals(self.stop)
            yield run
        finally:
            with self._lock:
                self._current = None
            _under_way.discard(self)
            try:
                self.statistics = Statistics(*run.close())
            finally:
                self._is_process_ending = run.end_watch(_say_last_words)


def _say_last_words() -> None:
    """A signal ends the process without unwinding, so this is the last chance to be heard."""
    if isinstance(sys.exc_info()[1], Exception):
        traceback.print_exc()
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, OSError, ValueError):
            stream.flush()


_under_way: WeakSet[Runner] = WeakSet()


def _stop_all() -> None:
    for runner in list(_under_way):
        # Its event loop may be closed.
        with suppress(RuntimeError):
            runner.stop()


def _stop_all_after_ctrl_c() -> None:
    """Ctrl-C reaches only the main thread, and Python would then wait for the others while they drive on."""
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        _stop_all()


@atexit.register
def _stop_daemon_runners() -> None:
    _stop_all()
    start = time.monotonic()
    while threading.active_count() > 1 and (dues := [runner._due for runner in list(_under_way)]):
        if time.monotonic() > max(start, *dues) + _STUCK_AFTER:
            break
        time.sleep(0.001)
    prepare_for_exit()


def _forget_other_threads() -> None:
    note_fork()
    SpareLoop.forget()


# `atexit` comes only after the wait for threads. `concurrent.futures` uses this hook too.
with suppress(AttributeError, RuntimeError):
    threading._register_atexit(_stop_all_after_ctrl_c)  # type: ignore[attr-defined]
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
