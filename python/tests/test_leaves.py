"""Each way of writing a leaf, ports, and what goes wrong in them."""

import asyncio
import enum
import gc
import inspect
import signal
import threading
import traceback
import typing
import weakref
from collections import deque
from dataclasses import dataclass

import pytest
import tickwood
from tickwood import FAILURE, RUNNING, SUCCESS, InOut, Input, Output


def generator(name, slowness):
    def leaf(log):
        log.append(f"{name} go")
        try:
            while True:
                yield
        finally:
            for _ in range(slowness):
                yield
            log.append(f"{name} stop")

    return leaf


def coroutine(name, slowness):
    async def leaf(log):
        log.append(f"{name} go")
        try:
            await asyncio.Event().wait()
        finally:
            for _ in range(20 * slowness):
                await asyncio.sleep(0)
            log.append(f"{name} stop")

    return leaf


def action_class(name, slowness):
    class Leaf(tickwood.Action):
        def __init__(self, log):
            self.log, self.left = log, slowness

        def issue(self):
            self.log.append(f"{name} go")

        def resume(self):
            return RUNNING

        def halt(self):
            pass

        def has_stopped(self):
            self.left -= 1
            if self.left < 0:
                self.log.append(f"{name} stop")
            return self.left < 0

    return Leaf


STYLES = [generator, coroutine, action_class]


@pytest.mark.parametrize("slowness", [0, 3])
@pytest.mark.parametrize("new", STYLES)
@pytest.mark.parametrize("old", STYLES)
def test_the_old_actions_stop_comes_before_the_new_ones_go(old, new, slowness):
    nodes, log = tickwood.Registry(), []
    nodes.action("Navigate")(old("navigate", slowness))
    nodes.action("Dock")(new("dock", 0))
    tree = nodes.parse('<ReactiveFallback><Dock _failureIf="!low"/><Navigate/></ReactiveFallback>')
    with tree.instance(log, low=False) as instance:
        instance.tick(0)
        instance["low"] = True
        for _ in range(30):
            instance.tick(0)
    assert log == ["navigate go", "navigate stop", "dock go", "dock stop"]


class Gait(enum.Enum):
    WALK = 1


@dataclass
class Pose:
    x: float


def test_ports_come_from_hints_and_defaults():
    nodes, seen = tickwood.Registry(), []
    nodes.parser(Pose, lambda text: Pose(float(text)))

    @nodes.instant
    def go(_, to: "Pose", via: list[float], gait: Gait, limit: int | None, speed=0.5, *, in_: str = "m"):
        seen.append((to, via, gait, limit, speed, in_))

    nodes.parse('<Go to="3" via="1;2.5" gait="WALK"/>').instance().tick()
    nodes.parse('<Go to="{to}" via="" gait="WALK" limit="{unset}" speed="2" in="7"/>').instance(to=Pose(1)).tick()
    assert seen == [(Pose(3), [1, 2.5], Gait.WALK, None, 0.5, "m"), (Pose(1), [], Gait.WALK, None, 2.0, "7")]
    assert '<input_port name="speed" type="double" default="0.5"/>' in nodes.models_xml()
    for ports, cause in [
        ('gait="RUN"', "one of WALK"),
        ('gait="WALK" sped="1"', "speed"),
        ('gait="WALK" limit="x"', "whole"),
    ]:
        with pytest.raises(tickwood.LoadError, match=f'(?s)(?=.*{cause})(?=.*<Go to="3")'):
            nodes.parse(f'<Go to="3" via="1" {ports}/>')


def test_handles_follow_their_entries_through_a_run():
    nodes = tickwood.Registry()

    @nodes.action
    def track(_, goal: Input[int], total: InOut[int], last: Output[float], call: tickwood.Call):
        while goal.get():
            total.set(total.get() + goal.get())
            last.set(call.tick)
            yield

    instance = nodes.parse('<Track goal="{goal}" total="{total}" last="{last}"/>').instance(total=0)
    for goal, answer in [(2, RUNNING), (5, RUNNING), (0, SUCCESS)]:
        instance["goal"] = goal
        assert instance.tick() is answer
    assert instance.entries() == {"goal": 0, "total": 7, "last": 2.0}
    with pytest.raises(tickwood.EntryError, match="whole number"):
        instance["goal"] = "north"
    with pytest.raises(KeyError, match="did you mean `total`"):
        instance["totl"]


def test_an_entry_is_the_object_itself_and_a_loop_takes_a_list_or_a_deque():
    nodes, visited = tickwood.Registry(), []

    @nodes.instant
    def visit(_, log, stop: int):
        log.append(stop)

    tree = nodes.parse('<LoopInt queue="{stops}" value="{stop}"><Visit log="{log}" stop="{stop}"/></LoopInt>')
    for stops, left in [([1, 2], [1, 2]), (deque([3]), [])]:
        instance = tree.instance(stops=stops, log=visited)
        assert (tickwood.Runner(instance, virtual_time=True).run(), instance["stops"]) == (SUCCESS, left)
    assert visited == [1, 2, 3] and instance["log"] is visited


@pytest.mark.parametrize("raised", [ZeroDivisionError("on purpose"), KeyboardInterrupt()])
def test_an_exception_halts_the_rest_and_arrives_with_its_traceback_and_path(raised):
    nodes, log = tickwood.Registry(), []
    nodes.action("Drive")(generator("drive", 0))

    @nodes.action
    def explode(_):
        yield
        raise raised

    instance = nodes.parse('<Parallel><Drive/><Explode name="fuse"/></Parallel>').instance(log)
    instance.tick()
    with pytest.raises(type(raised)) as caught:
        instance.tick()
    told = "".join(traceback.format_exception(caught.value))
    assert caught.value is raised and raised.node_path == "fuse" and "in explode" in told and "fuse (<xml>:1)" in told
    assert (log, instance.running) == (["drive go", "drive stop"], [])
    assert instance.tick() is RUNNING


def test_a_failure_has_its_reason_and_a_wrong_answer_is_an_error():
    nodes = tickwood.Registry()

    @nodes.action
    async def unlock():
        raise tickwood.Failure("no key")

    nodes.condition("Forgetful")(lambda: None)
    nodes.condition("Vague")(lambda: "no")
    instance = nodes.parse("<Unlock/>").instance()
    assert [instance.tick(), instance.tick(), instance.failure] == [RUNNING, FAILURE, ("Unlock::1", "no key")]
    for xml, message in [("<Forgetful/>", "`return` missing"), ("<Vague/>", "returned a `str`")]:
        with pytest.raises(TypeError, match=message):
            nodes.parse(xml).instance().tick()
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(FAILURE)


def test_misuse_is_refused_where_the_leaf_is_defined():
    class Unhaltable(tickwood.Action):
        def resume(self):
            return RUNNING

    def worldless(goal: str):
        pass

    nodes = tickwood.Registry()
    for decorate, leaf, message in [
        (nodes.action, Unhaltable, "lacks `halt`"),
        (nodes.action, worldless, "gets the world"),
        (nodes.condition, generator("", 0), "must be an `action`"),
        (nodes.condition, lambda _: True, "no name"),
    ]:
        with pytest.raises(TypeError, match=message):
            decorate(leaf)


def test_ticking_from_a_leaf_or_from_a_second_thread_is_an_error_but_writing_is_not():
    nodes, errors = tickwood.Registry(), []

    def meddle():
        instance["note"] = "kept"
        with pytest.raises(tickwood.BusyError) as caught:
            instance.tick()
        errors.append(caught.value)

    @nodes.instant
    def leaf(_, note=None):
        meddle()
        thread = threading.Thread(target=meddle)
        thread.start()
        thread.join()

    instance = nodes.parse('<Leaf note="{note}"/>').instance()
    assert (instance.tick(), len(errors), instance["note"]) == (SUCCESS, 2, "kept")


def test_cycles_through_leaves_the_world_runs_and_entries_are_collected():
    class Robot:
        def __init__(self):
            nodes = tickwood.Registry()
            nodes.action(self.drive)
            copies = '<SetBlackboard output_key="copy" value="{me}"/><Script code="same := me"/>'
            xml = f"<Sequence>{copies}<Drive/></Sequence>"
            self.instance = nodes.parse(xml).instance(self, me=self)
            self.instance.tick()

        def drive(self, _, call: tickwood.Call):
            yield

    robot = Robot()
    gone = weakref.ref(robot)
    gc.collect()
    assert robot.instance["same"] is robot
    del robot
    gc.collect()
    assert gone() is None


Metres = typing.NewType("Metres", float)


@pytest.mark.parametrize(
    ("hint", "text", "value"),
    [
        (inspect.Parameter.empty, "2.5", 2.5),
        (typing.Any, "true", True),
        (int | float, "2", 2.0),
        (Metres, "2", 2.0),
        (typing.Optional["float"], "2", 2.0),
        (list["int"], "1;2", [1, 2]),
        (str | int, "7", 7),
        (typing.Literal["left", 3], "3", 3),
        (Input[float | None], "2", 2.0),
        (Input[typing.Annotated[float, "m"]] | None, "2", 2.0),
    ],
)
def test_a_literal_becomes_what_its_hint_means(hint, text, value):
    def probe(seen, port):
        seen.append(port.get() if isinstance(port, Input) else port)

    nodes, seen, probe.__annotations__ = tickwood.Registry(), [], {"port": hint}
    nodes.instant(probe)
    nodes.parse(f'<Probe port="{text}"/>').instance(seen).tick()
    assert (seen, type(seen[0])) == ([value], type(value))
    probe.__annotations__ = {"port": "Elsewhere"}
    nodes.instant(probe)
    with pytest.raises(tickwood.LoadError, match="names `Elsewhere`"):
        nodes.parse(f'<Probe port="{text}"/>')


def test_none_unsets_an_optional_port():
    nodes = tickwood.Registry()

    @nodes.instant
    def relay(_, source: float | None, target: Output[float | None] | None = None):
        target.set(source)

    instance = nodes.parse('<Relay source="{a}" target="{b}"/>').instance(a=None, b=1.0)
    assert (instance.tick(), instance.entries()) == (SUCCESS, {})


def test_ctrl_c_waits_for_a_halt_to_end():
    nodes, log = tickwood.Registry(), []

    @nodes.action
    def drive(_):
        try:
            yield
        finally:
            if not log:
                signal.raise_signal(signal.SIGINT)
            log.append("stop")

    instance = nodes.parse("<Parallel><Drive/><Drive/></Parallel>").instance()
    instance.tick()
    with pytest.raises(KeyboardInterrupt):
        instance.halt()
        signal.getsignal(signal.SIGINT)
    assert instance.running == [] and log == ["stop", "stop"]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
