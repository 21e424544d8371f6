"""The runner, snapshots and pickling."""

import asyncio
import copy
import enum
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from dataclasses import dataclass

import pytest
import tickwood
from tickwood import IDLE, RUNNING, SUCCESS, Runner

nodes = tickwood.Registry()


@nodes.action
def dose(log, bed: int, call: tickwood.Call):
    log.append(f"{bed} again" if call.is_restart else f"{bed}")
    yield


@nodes.action
def drive(world):
    try:
        world["started"]()
        while True:
            yield
    finally:
        yield
        world["is_at_rest"] = True


ROUND = '<LoopInt queue="1;2;3" value="{bed}"><Dose bed="{bed}" _post="extra := extra"/></LoopInt>'


def test_a_minute_on_virtual_time_takes_two_ticks():
    runner = Runner(nodes.parse('<Sleep msec="60000"/>').instance(), sleep_when_idle=True, virtual_time=True)
    assert (runner.run(), runner.statistics.ticks, runner.instance.now) == (SUCCESS, 2, 60)


def test_ctrl_c_and_a_stop_from_another_thread_bring_actions_to_rest():
    world = {"started": lambda: threading.Thread(target=runner.stop).start()}
    runner = Runner(nodes.parse("<Drive/>").instance(world), period=0)
    assert runner.run() is IDLE and world.pop("is_at_rest")
    world["started"] = lambda: threading.Thread(target=signal.raise_signal, args=[signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        runner.run()
    assert runner.instance.running == []


def test_a_task_wakes_a_sleeping_runner_and_cancelling_waits_for_its_cleanup():
    own, log = tickwood.Registry(), []

    @own.action
    async def listen(inbox, heard: tickwood.Output[str]):
        try:
            inbox.is_listening.set()
            heard.set(await inbox.queue.get())
        finally:
            await asyncio.sleep(0)
            log.append("closed")

    class Inbox:
        def __init__(self):
            self.queue, self.is_listening = asyncio.Queue(), asyncio.Event()

    async def main():
        runner = Runner(own.parse('<Listen heard="{heard}"/>').instance(Inbox()), sleep_when_idle=True)
        inbox, running = runner.instance.world, asyncio.create_task(runner.run_async())
        await inbox.is_listening.wait()
        with pytest.raises(tickwood.BusyError):
            runner.instance.tick()
        running.cancel()
        await asyncio.wait([running])
        assert running.cancelled() and log == ["closed"]
        inbox.queue.put_nowait("hello")
        assert (await runner.run_async(), runner.instance["heard"], runner.statistics.ticks) == (SUCCESS, "hello", 2)

    asyncio.run(main())


def test_the_blocking_runner_runs_async_actions():
    own = tickwood.Registry()

    @own.action
    async def fetch():
        return all(await asyncio.gather(asyncio.sleep(0, True), asyncio.sleep(0, True)))

    assert Runner(own.parse("<Fetch/>").instance(), sleep_when_idle=True).run() is SUCCESS


def test_a_checkpoint_goes_on_where_the_mission_was(tmp_path):
    class Log(list):
        def append(self, entry):
            super().append(entry)
            if entry == "2":
                runner.stop()

    tree, log = nodes.parse(ROUND), Log()
    for ending in [IDLE, SUCCESS, SUCCESS]:
        runner = Runner(tree.instance(log, extra=0), virtual_time=True, checkpoint=tmp_path / "round")
        assert runner.run() is ending
    assert log == ["1", "2", "2 again", "3"]
    other = nodes.parse("<AlwaysSuccess/>").instance()
    with pytest.raises(tickwood.SnapshotError, match="different tree"):
        Runner(other, checkpoint=tmp_path / "round").run()
    assert other.tick() is SUCCESS


@tickwood.storable
class Side(enum.Enum):
    LEFT = "left"


@tickwood.storable("Bed")
@dataclass(frozen=True)
class Cot:
    side: Side
    marks: tuple


def test_a_snapshot_keeps_plain_data_and_storable_classes_and_names_anything_else():
    tree = nodes.parse(ROUND)
    extra = {(1, 2): [Cot(Side.LEFT, (None, b"\xff", 2**70, float("inf"))), {0.1}, deque([1], 2), {"$": "int"}]}
    assert tree.restore(tree.instance(extra=extra).snapshot())["extra"] == extra
    with pytest.raises(tickwood.SnapshotError, match=r"`extra`.*`object` is not marked"):
        tree.instance(extra=[object()]).snapshot()


@pytest.mark.parametrize("duplicate", [lambda it: pickle.loads(pickle.dumps(it)), copy.deepcopy])
def test_an_instance_pickles_with_its_tree_its_world_and_any_entry(duplicate):
    log = []
    instance = nodes.parse(ROUND).instance(log, extra=(log, range(3)))
    while len(log) < 2:
        instance.tick()
    twin = duplicate(instance)
    while twin.tick() is RUNNING:
        pass
    assert (log, twin.world) == (["1", "2"], ["1", "2", "2 again", "3"])
    assert twin["extra"][0] is twin.world


def test_a_run_takes_over_a_task_that_a_tick_began_and_ctrl_c_ends_it_at_rest():
    own, log = tickwood.Registry(), []

    @own.action
    async def wait(release):
        try:
            await release.wait()
            signal.raise_signal(signal.SIGINT)
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            log.append("at rest")

    instance = own.parse("<Wait/>").instance(asyncio.Event())
    instance.tick()
    instance.world.set()
    with pytest.raises(KeyboardInterrupt):
        Runner(instance).run()
    assert log == ["at rest"]


def test_a_tick_waits_for_a_thread_that_is_only_writing():
    is_inside, may_leave = threading.Event(), threading.Event()

    class Slow:
        def __del__(self):
            is_inside.set()
            may_leave.wait()

    instance = nodes.parse(ROUND).instance([], extra=Slow())
    writer = threading.Thread(target=instance.__setitem__, args=["extra", 1])
    writer.start()
    is_inside.wait()
    may_leave.set()
    assert instance.tick() is RUNNING
    writer.join()


def test_a_transient_entry_is_kept_by_pickle():
    own = tickwood.Registry()
    own.transient("camera")
    instance = own.parse('<Script code="camera := camera"/>').instance(camera=range(2))
    assert "camera" not in instance.tree.restore(instance.snapshot())
    assert pickle.loads(pickle.dumps(instance))["camera"] == range(2)


def test_the_process_ends_cleanly_and_halts_a_runner_on_a_daemon_thread():
    program = """
import threading, tickwood
nodes, has_begun = tickwood.Registry(), threading.Semaphore(0)

@nodes.action
def drive(word):
    try:
        has_begun.release()
        while True:
            yield sum(range(9999)) and None
    finally:
        print(word, end="")

def by_hand(instance):
    while True:
        instance.tick()

tree = nodes.parse("<Drive/>")
threading.Thread(target=tickwood.Runner(tree.instance("halted"), period=0).run, daemon=True).start()
threading.Thread(target=by_hand, args=[tree.instance("")], daemon=True).start()
has_begun.acquire(), has_begun.acquire()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "halted"


def test_async_with_waits_until_a_task_is_at_rest():
    own = tickwood.Registry()

    @own.action
    async def drive(log):
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            log.append("at rest")

    async def main():
        async with own.parse("<Drive/>").instance([]) as instance:
            instance.tick()
            await asyncio.sleep(0)
        return list(instance.world)

    assert asyncio.run(main()) == ["at rest"]
