"""The analyses, recordings, the command, and the manual."""

import doctest
import json
import re
import socket
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import tickwood
from tickwood.build import fallback, node, reactive_sequence, sequence, subtree

REPOSITORY = Path(__file__).parents[2]
nodes = tickwood.Registry()


@nodes.condition("BatteryOk")
def is_charged(battery):
    return battery > 0.2


@nodes.action
def drive(_, trail=None):
    if trail is not None:
        trail.append(len(trail))
    return tickwood.RUNNING


def command(*arguments):
    program = Path(sys.executable).with_name("tickwood")
    return subprocess.run([program, *arguments], capture_output=True, text=True, check=False)


def test_a_guard_under_memory_is_found_disproved_and_replayed():
    tree = nodes.build(sequence(is_charged, drive))
    assert [finding.rule for finding in tickwood.check(tree)] == ["stale-guard"]
    verdict = tickwood.verify(tree, guards=[("Drive", "BatteryOk")])
    assert not verdict and "passed over" in str(verdict) and "\x1b" not in str(verdict)
    ticks = tickwood.simulate(tree, verdict.counterexample.scenario)
    assert [call["node"] for call in ticks[-1]["calls"]] == ["Drive"]
    reactive = nodes.build(reactive_sequence(is_charged, drive))
    assert tickwood.verify(reactive, guards=[("Drive", "BatteryOk")]) and not tickwood.compare(tree, reactive)
    assert tickwood.survey(fallback(node("AlwaysSuccess"), drive)).never_ticked == ["Drive::3"]
    with pytest.raises(tickwood.InconclusiveError):
        tickwood.survey(REPOSITORY / "examples/delivery.xml", entries={"delivered": 0}, max_states=1)


def test_real_and_scripted_leaves_mix():
    tree = sequence(is_charged, node("Dock"))
    statuses = [tick["status"] for tick in tickwood.simulate(tree, {"leaves": {"Dock": "RF"}}, nodes=nodes, world=0.9)]
    assert statuses == ["RUNNING", "FAILURE"]
    with pytest.raises(ValueError, match="did you mean `Dock`"):
        tickwood.simulate(tree, {"leaves": {"Dok": "R"}})


def test_a_built_tree_calls_others_and_draws_itself_with_names_as_text():
    tree = nodes.build(subtree("Go", name="<b>&"), Go=node(drive))
    assert str(tree) == "<b>& (SubTree Go)\n└─ Drive\n"
    assert "<b>&" in ElementTree.fromstring(tree._repr_svg_()).itertext()


def test_a_recording_has_objects_as_they_were_and_the_command_replays_it(tmp_path):
    instance = nodes.build(node(drive, trail="{trail}")).instance(trail=[])
    with instance.record(tmp_path / "run.mcap"), instance.publish(port=0) as publisher:
        instance.tick()
        instance["trail"] = instance["trail"]
        instance.tick()
        with socket.create_connection(("127.0.0.1", publisher.port)) as client:
            assert client.recv(1) == b"\xff"
    lines = command("replay", tmp_path / "run.mcap", "--format", "json").stdout.splitlines()
    assert [json.loads(line)["blackboard"] for line in lines] == [{"trail": "[]"}, {"trail": "[0]"}]
    with pytest.raises(OSError, match="No such file"):
        instance.record(tmp_path / "missing/run.mcap")
    assert command("run", tmp_path / "missing.xml").returncode == 2


@pytest.mark.parametrize("module", [tickwood, tickwood.build])
def test_docstrings_show_what_happens(module):
    result = doctest.testmod(module)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual_runs(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)
    assert blocks
    subprocess.run([sys.executable, "-W", "error", "-c", "\n".join(blocks)], cwd=tmp_path, check=True)


def test_the_example_gives_the_same_count_each_time():
    example = [sys.executable, REPOSITORY / "examples/python/success_rate.py", "--runs", "300"]
    first, second = (subprocess.check_output(example, text=True) for _ in range(2))
    assert first == second and 150 < int(first.split()[0]) < 300


def test_a_built_in_node_stands_in_for_an_unknown_decorator():
    own, xml = tickwood.Registry(), "<Negate><AlwaysFailure/></Negate>"
    with pytest.raises(tickwood.LoadError, match="stand_in"):
        own.parse(xml)
    own.stand_in("Negate", "Inverter")
    assert own.parse(xml).instance().tick() is tickwood.SUCCESS
