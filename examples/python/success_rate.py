"""Estimates how often a delivery succeeds, from seeded runs on virtual time.

python examples/python/success_rate.py          # in this process
python examples/python/success_rate.py --ray    # over Ray's workers, with the same result
"""

import argparse
import random
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import tickwood

nodes = tickwood.Registry()


@dataclass
class Robot:
    dice: random.Random
    battery: float = 1.0


@nodes.condition
def battery_ok(robot: Robot) -> bool:
    return robot.battery > 0.2


@nodes.action
def recharge(robot: Robot) -> Generator[None, None, None]:
    while robot.battery < 0.9:
        robot.battery += 0.25
        yield


@nodes.action
def drive(robot: Robot, goal: str) -> Generator[None, None, bool]:
    for _ in range(robot.dice.randint(2, 8)):
        robot.battery -= 0.07
        yield
    return robot.dice.random() < (0.9 if goal == "depot" else 0.6)


@nodes.instant
def pick_up(robot: Robot, address: tickwood.Output[str]) -> None:
    address.set(f"{robot.dice.randint(1, 99)} Elm Street")


@nodes.instant
def hand_over(robot: Robot) -> bool:
    return robot.dice.random() < 0.95


def successes(tree: tickwood.Tree, seeds: range) -> int:
    count = 0
    for seed in seeds:
        instance = tree.instance(Robot(random.Random(seed)), delivered=0)
        while instance.tick(now=10.0 * instance.ticks) is tickwood.RUNNING:
            pass
        count += instance["delivered"]
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--ray", action="store_true", help="use Ray, which must be installed")
    arguments = parser.parse_args()
    tree, seeds = nodes.load(Path(__file__).parents[1] / "delivery.xml"), range(arguments.runs)
    if arguments.ray:
        import ray

        ray.init()
        # The tree is pickled once, with its XML and its leaves, so workers need no file.
        shared, task = ray.put(tree), ray.remote(successes)
        count = sum(ray.get([task.remote(shared, seeds[part::50]) for part in range(50)]))
    else:
        count = successes(tree, seeds)
    print(f"{count} of {len(seeds)} deliveries succeeded")


if __name__ == "__main__":
    main()
