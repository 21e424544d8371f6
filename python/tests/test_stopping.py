"""However a run ends, its actions stop and its clean-ups end."""

import asyncio
import gc
import os
import signal
import subprocess
import sys
import textwrap

import pytest
import tickwood
from tickwood import FAILURE, IDLE, RUNNING, Runner
from tickwood.build import finally_

nodes = tickwood.Registry()


def move(log, name, ticks_to_stop=1):
    log.append(f"{name} go")
    try:
        while True:
            yield
    finally:
        for _ in range(ticks_to_stop):
            yield
        log.append(f"{name} stop")


@nodes.action
def drive(log):
    yield from move(log, "drive")


@nodes.action
def park(log):
    yield
    yield
    log.append("parked")


@nodes.action
async def fly(log):
    try:
        log.append("go")
        await asyncio.Event().wait()
    finally:
        for _ in range(10):
            await asyncio.sleep(0)
        log.append("landed")


def test_a_halt_goes_up_a_chain_of_generators_even_past_an_error():
    own, log = tickwood.Registry(), []

    def middle():
        try:
            yield from move(log, "inner", 2)
        finally:
            raise ZeroDivisionError

    @own.action
    def outer(_):
        try:
            yield from middle()
        except ZeroDivisionError:
            log.append("tries again")
        finally:
            yield
            log.append("outer stop")

    with pytest.raises(ZeroDivisionError), own.parse("<Outer/>").instance() as instance:
        instance.tick()
    assert log == ["inner go", "inner stop", "outer stop"]


def test_with_and_simulate_wait_for_a_clean_up():
    tree, log, simulated = nodes.build(finally_(drive, park)), [], []
    with tree.instance(log) as instance:
        instance.tick()
    tickwood.simulate(tree, {"ticks": 2}, nodes=nodes, world=simulated)
    assert log == simulated == ["drive go", "drive stop", "parked"]


def test_in_a_loop_only_async_with_can_wait_for_a_clean_up():
    tree = nodes.build(finally_(fly, park))

    async def main():
        async with tree.instance([]) as instance:
            instance.tick()
            await asyncio.sleep(0)
        with pytest.raises(RuntimeError, match="async with"), tree.instance([]) as other:
            other.tick()
        return instance.world

    assert asyncio.run(main()) == ["go", "landed", "parked"]


@pytest.mark.parametrize(
    ("options", "brake_options", "started_by"),
    [({}, {}, None), ({"abandon_after": 2}, {}, 3), ({"uses": "arm"}, {"uses": ["wheels"]}, 1)],
)
def test_who_waits_for_a_slow_stop(options, brake_options, started_by):
    own, log = tickwood.Registry(), []

    @own.action(**options)
    def reach(log):
        yield from move(log, "reach", 20)

    @own.action(**brake_options)
    def brake(log, call: tickwood.Call):
        log.append(call.now)
        while True:
            yield

    instance = own.parse('<ReactiveFallback><Brake _onlyIf="low"/><Reach/></ReactiveFallback>').instance(log, low=False)
    instance.tick(0)
    instance["low"] = True
    if started_by is None:
        with pytest.raises(tickwood.TickError, match="Reach"):
            [instance.tick(second) for second in range(1, 8)]
        assert log == ["reach go"]
    else:
        assert {instance.tick(second) for second in range(1, 5)} == {RUNNING}
        assert log[1] == started_by


@pytest.mark.parametrize("ending", ["loop", "all tasks"])
@pytest.mark.parametrize("is_halted_first", [False, True])
def test_a_task_is_cancelled_once(ending, is_halted_first):
    log, kept = [], []

    async def main():
        runner = Runner(nodes.parse("<Fly/>").instance(log), period=0)
        kept.append(asyncio.create_task(runner.run_async()))
        while not log:
            await asyncio.sleep(0)
        if is_halted_first:
            runner.stop()
            for _ in range(5):
                await asyncio.sleep(0)
        if ending == "all tasks":
            others = asyncio.all_tasks() - {asyncio.current_task()}
            [task.cancel() for task in others]
            await asyncio.wait(others)

    asyncio.run(main())
    assert log == ["go", "landed"]


def test_the_end_of_a_loop_stops_a_task_that_no_runner_has():
    instance = nodes.parse("<Fly/>").instance([])

    async def main():
        instance.tick()
        await asyncio.sleep(0)

    asyncio.run(main())
    assert instance.world == ["go", "landed"]


def test_a_dropped_instance_cancels_its_task():
    own, log = tickwood.Registry(), []

    @own.action
    async def send(log):
        try:
            await asyncio.Event().wait()
        finally:
            log.append("stop")

    async def in_a_loop():
        own.parse("<Send/>").instance(log).tick()
        instance = own.parse("<Send/>").instance(log)
        instance.tick()
        await asyncio.sleep(0)
        del instance
        await asyncio.sleep(0)
        return list(log)

    own.parse("<Send/>").instance(log).tick()
    gc.collect()
    assert log == ["stop"]
    assert asyncio.run(in_a_loop()) == ["stop", "stop"]


def stop_at_once(log, speed):
    log.append(f"stop {speed}")


def stop_slowly(log, speed):
    yield
    stop_at_once(log, speed)


async def stop_in_a_task(log, *, speed):
    await asyncio.sleep(0)
    stop_at_once(log, speed)


def as_generator(log, goal: str, speed: int):
    yield from move(log, goal)


async def as_coroutine(log, goal: str, speed: int):
    await asyncio.Event().wait()


@pytest.mark.parametrize("hook", [None, stop_at_once, stop_slowly, stop_in_a_task])
@pytest.mark.parametrize("action", [as_generator, as_coroutine])
def test_what_a_crash_left_going_is_stopped_or_reported_once(action, hook, tmp_path):
    own, path = tickwood.Registry(), tmp_path / "mission"
    own.action(action, name="Go", **({"after_crash": hook} if hook else {}))
    own.condition("Safe")(lambda log: log == ["safe"])
    tree = own.parse('<ReactiveSequence><Safe/><Go goal="dock" speed="2"/></ReactiveSequence>')
    with tree.instance(["safe"]) as crashed:
        crashed.tick()
        crashed.save(path)
    log = []
    if not hook:
        with pytest.raises(tickwood.TickError, match=r"Go.*after_crash"):
            Runner(tree.instance(log), period=0, checkpoint=path).run()
    assert Runner(tree.instance(log), period=0, checkpoint=path).run() is FAILURE
    assert log == (["stop 2"] if hook else [])


@pytest.mark.parametrize(
    ("leaf", "options", "message"),
    [
        (stop_at_once, {"uses": "arm"}, "a plain function has no halt"),
        (as_generator, {"stop_withn": 1}, "not an option"),
        (as_generator, {"stop_within": 1, "abandon_after": 1}, "not both"),
        (as_generator, {"after_crash": lambda log, sped: None}, "`sped`"),
    ],
)
def test_an_option_with_no_effect_is_refused(leaf, options, message):
    with pytest.raises(TypeError, match=message):
        tickwood.Registry().action(leaf, **options)


def test_a_stopped_runner_cleans_up():
    log = []
    runner = Runner(nodes.parse("<Finally><Drive/><Park/></Finally>").instance(log), period=0)
    runner.instance.tick()
    runner.stop()
    assert (runner.run(), log) == (IDLE, ["drive go", "drive stop", "parked"])


HOST = """
import asyncio, os, signal, sys, threading, tickwood
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
nodes = tickwood.Registry()

@nodes.action
def drive(world):
    try:
        print("go", flush=True)
        while True:
            yield
    finally:
        yield
        print("stop")

@nodes.action
def park(world):
    yield
    print("parked")

instance = nodes.parse("<Finally><Drive/><Park/></Finally>").instance()
runner = tickwood.Runner(instance)
"""


def host(code, folder):
    program = HOST + textwrap.dedent(code)
    return subprocess.Popen([sys.executable, "-c", program], cwd=folder, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
@pytest.mark.parametrize(
    "run",
    [
        "runner.run()",
        "asyncio.run(runner.run_async())",
        "threading.Thread(target=runner.run).start(); threading.Event().wait()",
    ],
)
def test_a_signal_halts_the_tree_and_then_ends_the_process(number, run, tmp_path):
    with host(f'recorder = instance.record("run.mcap"); {run}; print("went on")', tmp_path) as child:
        assert child.stdout.readline() == "go\n"
        child.send_signal(number)
        assert (child.stdout.read(), child.wait()) == ("stop\nparked\n", -number)
    replay = subprocess.run(
        [sys.executable, "-m", "tickwood", "replay", tmp_path / "run.mcap"], capture_output=True, check=True
    )
    assert b"cleaning up" in replay.stdout
    assert replay.stderr == b""


def test_a_host_keeps_its_own_handler(tmp_path):
    code = 'signal.signal(signal.SIGTERM, lambda *_: runner.stop()); runner.run(); print("went on")'
    with host(code, tmp_path) as child:
        child.stdout.readline()
        child.terminate()
        assert (child.stdout.read(), child.wait()) == ("stop\nparked\nwent on\n", 0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_child_leaves_its_parents_blocks(tmp_path):
    code = """
        instance = nodes.parse('<Sleep msec="100000"/>').instance()
        with instance, instance.record("run.mcap"), instance.publish(port=0):
            instance.tick()
            if os.fork() == 0:
                sys.exit(7)
            print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
            instance.tick()
        os.execv(sys.executable, [sys.executable, "-m", "tickwood", "replay", "run.mcap", "--format", "json"])
    """
    with host(code, tmp_path) as child:
        lines = child.stdout.readlines()
        assert (lines[0], len(lines), child.wait()) == ("7\n", 3, 0)


def test_an_entry_that_cannot_be_stored_ends_the_run_with_one_clean_up(tmp_path):
    own, log = tickwood.Registry(), []
    own.action(park)

    @own.action
    def spray(log, seen: tickwood.Output[object]):
        yield
        seen.set(object())
        yield from move(log, "spray")

    runner = Runner(
        own.parse('<Finally><Spray seen="{seen}"/><Park/></Finally>').instance(log), checkpoint=tmp_path / "a"
    )
    with pytest.raises(tickwood.SnapshotError, match="seen"):
        runner.run()
    assert log == ["spray go", "spray stop", "parked"]


def test_one_ctrl_c_does_not_cut_the_clean_up_of_a_with_short():
    own = tickwood.Registry()
    own.action(drive)

    @own.action
    def fold(log):
        try:
            yield
            log.append("folded")
        finally:
            signal.raise_signal(signal.SIGINT)

    own.action(park)
    tree = own.parse("<Parallel><Finally><Drive/><Fold/></Finally><Finally><Drive/><Park/></Finally></Parallel>")
    with pytest.raises(KeyboardInterrupt), tree.instance([]) as instance:
        instance.tick()
    assert instance.world[-2:] == ["folded", "parked"]
