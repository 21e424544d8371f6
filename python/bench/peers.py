"""Times Tickwood beside its Python peers, with leaves in Python. `docs/performance.md` has the figures.

pip install . py-trees behaviortreepy bonsai-bt && python python/bench/peers.py
"""

import gc
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import behaviortreepy
import bonsai_bt
import py_trees
import tickwood

TREES = Path(__file__).parents[2] / "crates/tickwood-bench/trees"
# The file, the instances, and the ticks and leaf calls of one cycle.
WORKLOADS = {
    "wide": ("wide", 1, 1, 100),
    "deep": ("deep", 1, 1, 1),
    "guarded": ("guarded", 1, 1, 31),
    "mission": ("mission", 1, 21, 60),
    "crowd": ("mission", 10_000, 21, 60),
}


@dataclass(slots=True)
class World:
    calls: int = 0
    is_stepping: bool = False


# Ticks every instance that many times.
Job = Callable[[int], None]


def on_tickwood(xml: str, worlds: list[World]) -> Job:
    nodes, running = tickwood.Registry(), tickwood.RUNNING

    @nodes.condition
    def ok(world: World) -> bool:
        world.calls += 1
        return True

    @nodes.condition
    def no(world: World) -> bool:
        world.calls += 1
        return False

    @nodes.action
    def busy(world: World) -> tickwood.Status:
        world.calls += 1
        return running

    @nodes.action
    def step(world: World) -> Iterator[None]:
        world.calls += 1
        yield
        world.calls += 1

    tree = nodes.parse(xml)
    return each([tree.instance(world).tick for world in worlds])


def each(tickers: list[Callable[[], object]]) -> Job:
    def job(ticks: int) -> None:
        for tick in tickers * ticks:
            tick()

    return job


def root_of(xml: str) -> ElementTree.Element:
    return ElementTree.fromstring(xml)[0][0]


def on_py_trees(xml: str, worlds: list[World]) -> Job:
    status = py_trees.common.Status
    answers = {"Ok": status.SUCCESS, "No": status.FAILURE, "Busy": status.RUNNING}

    class Leaf(py_trees.behaviour.Behaviour):
        def __init__(self, name: str, world: World) -> None:
            super().__init__(name)
            self.world, self.answer = world, answers.get(name)

        def update(self) -> Any:
            self.world.calls += 1
            return self.answer or (status.SUCCESS if self.status is status.RUNNING else status.RUNNING)

    def build(node: ElementTree.Element, world: World) -> Any:
        if len(node) == 0:
            return Leaf(node.tag, world)
        composite = py_trees.composites.Sequence if "Sequence" in node.tag else py_trees.composites.Selector
        return composite(node.tag, memory="Reactive" not in node.tag, children=[build(child, world) for child in node])

    root = root_of(xml)
    return each([build(root, world).tick_once for world in worlds])


def on_behaviortreepy(xml: str, worlds: list[World]) -> Job:
    """Its leaves have no world of their own, so all count in the first."""
    factory, world, status = behaviortreepy.BehaviorTreeFactory(), worlds[0], behaviortreepy.NodeStatus

    def answering(answer: Any) -> Callable[..., Any]:
        def leaf(_: object) -> Any:
            world.calls += 1
            return answer

        return leaf

    factory.register_simple_condition("Ok", answering(status.SUCCESS))
    factory.register_simple_condition("No", answering(status.FAILURE))
    factory.register_simple_stateful_action("Busy", answering(status.RUNNING), answering(status.RUNNING))
    factory.register_simple_stateful_action("Step", answering(status.RUNNING), answering(status.SUCCESS))
    factory.register_behavior_tree_from_text(xml)
    return each([factory.create_tree("Main").tick_exactly_once for _ in worlds])


def on_bonsai(xml: str, worlds: list[World]) -> Job:
    status, running = bonsai_bt.Status, bonsai_bt.RUNNING
    answers = {"Ok": (status.Success, 0.0), "No": (status.Failure, 0.0), "Busy": running, "Step": None}
    success, is_running = answers["Ok"], status.Running

    def build(node: ElementTree.Element) -> Any:
        if len(node) == 0:
            return bonsai_bt.Action(answers[node.tag])
        composite = bonsai_bt.Sequence if "Sequence" in node.tag else bonsai_bt.Select
        return composite([build(child) for child in node], memory="Reactive" not in node.tag)

    def act(arguments: Any, world: World) -> Any:
        world.calls += 1
        if answer := arguments.action:
            return answer
        world.is_stepping = not world.is_stepping
        return running if world.is_stepping else success

    def job(ticks: int) -> None:
        for tree in trees * ticks:
            if tree.tick(0.0, act)[0] != is_running:
                tree.reset_bt()

    behavior = build(root_of(xml))
    trees: list[Any] = [bonsai_bt.BT(behavior, world) for world in worlds]
    return job


ENGINES = {
    "Tickwood": on_tickwood,
    "py-trees": on_py_trees,
    "behaviortreepy": on_behaviortreepy,
    "bonsai-bt": on_bonsai,
}


def race(file: str, instances: int, ticks: int, calls: int) -> list[float]:
    """For each engine, the nanoseconds that a tick took in its best turn."""
    xml = (TREES / f"{file}.xml").read_text()
    worlds = [[World() for _ in range(instances)] for _ in ENGINES]
    jobs = [make(xml, own) for make, own in zip(ENGINES.values(), worlds, strict=True)]

    def turn(engine: int, cycles: int) -> float:
        # The collector stays on, but must not charge one engine for another's objects.
        gc.freeze()
        before, start = sum(world.calls for world in worlds[engine]), time.perf_counter_ns()
        jobs[engine](cycles * ticks)
        elapsed = time.perf_counter_ns() - start
        assert sum(world.calls for world in worlds[engine]) - before == cycles * calls * instances
        return elapsed / (cycles * ticks * instances)

    for job in jobs:
        job(ticks)
    engines = range(len(jobs))
    sizes = [1 if instances > 1 else max(1, int(5e6 / turn(engine, 3) / ticks)) for engine in engines]
    turns = [[turn(engine, sizes[engine]) for engine in engines] for _ in range(3 if instances > 1 else 30)]
    return [min(times) for times in zip(*turns, strict=True)]


if __name__ == "__main__":
    print(f"| ns a tick | {' | '.join(ENGINES)} |\n| --- |{' ---: |' * len(ENGINES)}")
    for name, workload in WORKLOADS.items():
        own, *peers = race(*workload)
        print(
            f"| {name} | {own:,.0f} | {' | '.join(f'{peer:,.0f} ({peer / own:.1f}x)' for peer in peers)} |", flush=True
        )
