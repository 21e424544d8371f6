"""The conformance cases, with leaves written in Python."""

import inspect
import json
import math
from collections import Counter
from pathlib import Path

import pytest
import tickwood

FILES = sorted((Path(__file__).parents[2] / "tests/conformance").glob("*.jsonl"))
CASES = [json.loads(line) for file in FILES for line in file.read_text().splitlines()]
# These are about the scenario format, so their leaves are scripted.
OF_SCENARIOS = {"an-event-ends-a-timer", "a-stand-in", "answers-for-a-leaf-that-is-not-there"}
ANSWERS = {"S": tickwood.SUCCESS, "F": tickwood.FAILURE, "R": tickwood.RUNNING}


class World:
    def __init__(self, scripts):
        self.scripts, self.places, self.calls = scripts, Counter(), []

    def answer(self, call, type_name, verb):
        keys = [f"#{call.number}", call.name, type_name]
        script = next((self.scripts[key] for key in keys if key in self.scripts), "S")
        letter = script[min(self.places[call.number], len(script) - 1)]
        self.places[call.number] += 1
        self.calls.append(f"{call.name}:{verb}:{letter}")
        return ANSWERS[letter]


def leaf(type_name, is_condition, ports):
    def condition(world, call, *_):
        return world.answer(call, type_name, "check")

    class Action(tickwood.Action):
        issues = False

        def __init__(self, world, call, *_):
            self.world, self.call = world, call

        def start(self):
            return self.world.answer(self.call, type_name, "start")

        def resume(self):
            return self.world.answer(self.call, type_name, "resume")

        def halt(self):
            self.world.calls.append(f"{self.call.name}:halt")

    def parameter(name, **more):
        return inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, **more)

    made = condition if is_condition else Action
    ports = [parameter(f"{port}_", default=None) for port in sorted(ports)]
    made.__signature__ = inspect.Signature([parameter("world"), parameter("call", annotation=tickwood.Call), *ports])
    return made


def play(case):
    scenario, nodes = case["scenario"], tickwood.Registry()
    project = tickwood.Project(xml=case["xml"])
    events = [{"before_tick": 1, "set": scenario.get("blackboard", {})}, *scenario.get("events", [])]
    for key in {key for event in events for key in event.get("set", {})}:
        nodes.declare_entry(key)
    unknown = [node for node in project.nodes() if not node["known"] and node["kind"] in ("Action", "Condition")]
    for type_name, kind in {(node["type"], node["kind"]) for node in unknown}:
        ports = {port for node in unknown if node["type"] == type_name for port in node["attributes"] if port[0] != "_"}
        decorator = nodes.condition if kind == "Condition" else nodes.action
        decorator(type_name)(leaf(type_name, kind == "Condition", ports))
    world = World(scenario.get("leaves", {}))
    instance = nodes.compile(project).instance(world)
    for tick in range(scenario.get("ticks", 10_000)):
        for event in (event for event in events if event["before_tick"] == tick + 1):
            for key, value in event.get("set", {}).items():
                instance[key] = value
            if event.get("halt"):
                instance.halt()
        status = instance.tick(now=tick * scenario.get("period_ms", 10) / 1000)
        letters = "".join(status.name[0] for status in instance.statuses)
        yield {
            "status": status.name,
            "nodes": letters,
            "blackboard": instance.entries(),
            "calls": " ".join(world.calls),
        }
        world.calls.clear()
        if "ticks" not in scenario and status is not tickwood.RUNNING:
            return


def simulate(case):
    for tick in tickwood.simulate(tickwood.Project(xml=case["xml"]), case["scenario"]):
        calls = (f"{call['node']}:{call['call']}:{call.get('answer', '')[:1]}".rstrip(":") for call in tick["calls"])
        yield {**tick, "calls": " ".join(calls)}


def comparable(value):
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("nan", "NaN")
    return pytest.approx(value, rel=1e-12) if isinstance(value, float) else value


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_a_case_gives_its_trace(case):
    ticks = (simulate if case["name"] in OF_SCENARIOS else play)(case)
    if "expect" not in case:
        with pytest.raises(ValueError if case["name"] in OF_SCENARIOS else tickwood.Error):
            list(ticks)
        return
    for expected, got in zip(case["expect"], ticks, strict=True):
        got["blackboard"] = {key: comparable(value) for key, value in got["blackboard"].items()}
        assert expected == {field: got[field] for field in expected}
