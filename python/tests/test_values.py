"""Enums, empty ports and the builder: a value arrives whole, or there is an error."""

import enum
import subprocess
import sys
from pathlib import Path

import pytest
import tickwood
from tickwood import FAILURE, SUCCESS
from tickwood.build import node

SWITCH = (
    '<Switch2 variable="{{mode}}" case_1="x" case_2="{}"><Sleep msec="9"/><AlwaysSuccess/><AlwaysFailure/></Switch2>'
)


@tickwood.storable
class Mode(enum.Enum):
    DOCK = 1
    MOW = 2
    CUT = MOW


class Level(enum.IntEnum):
    DOCK = 1
    MOW = 2


class Word(str, enum.Enum):
    DOCK = "dock"
    MOW = "mow"


nodes = tickwood.Registry()
nodes.enumeration(Mode)


@nodes.instant
def use(seen, mode: Mode = Mode.MOW, out: Path = Path("data"), anything=None):
    seen.append((mode, out, anything))


@nodes.instant
def plain(seen, number: int, text: str):
    seen.append((number, text))


@nodes.instant
def listed(seen, items: list[str]):
    seen.append(items)


def seen_by(tree, **entries):
    instance = tree.instance([], **entries)
    instance.tick()
    return instance.world[0]


@pytest.mark.parametrize("kind", [Mode, Level, Word])
@pytest.mark.parametrize(
    "xml",
    [
        SWITCH.format("MOW"),
        SWITCH.format("VALUE"),
        '<ScriptCondition code="mode == MOW"/>',
        """<ScriptCondition code="mode == 'MOW'"/>""",
        '<ScriptCondition code="mode == REPR"/>',
        '<ScriptCondition code="mode >= REPR"/>',
    ],
)
def test_a_member_goes_by_its_name_or_its_value_and_replays(kind, xml, tmp_path):
    xml = xml.replace("VALUE", str(kind.MOW.value)).replace("REPR", repr(kind.MOW.value))
    instance = nodes.parse(xml).instance(mode=kind.MOW)
    with instance.record(tmp_path / "run.mcap"):
        first = instance.tick()
        instance["mode"] = kind.DOCK
        assert (first, instance.tick()) == (SUCCESS, FAILURE)
    assert instance["mode"] is kind.DOCK
    replay = subprocess.run(
        [sys.executable, "-m", "tickwood", "replay", tmp_path / "run.mcap"], capture_output=True, check=False
    )
    assert (replay.returncode, replay.stderr) == (1, b"")


def test_a_script_assigns_a_member_and_a_snapshot_keeps_it():
    tree = nodes.parse('<Script code="mode := DOCK" _onlyIf="mode == MOW"/>')
    instance = tree.restore(tree.instance(mode=Mode.MOW).snapshot())
    assert (instance.tick(), instance["mode"]) == (SUCCESS, Mode.DOCK)


@pytest.mark.parametrize("given", [Mode.DOCK, "DOCK", "1", 1])
def test_an_enum_port_gets_a_member(given):
    assert seen_by(nodes.parse('<Use mode="{mode}"/>'), mode=given)[0] is Mode.DOCK


@pytest.mark.parametrize("given", [3, "dock", Word.DOCK, Level.DOCK])
def test_an_enum_port_refuses_the_rest(given):
    with pytest.raises((TypeError, ValueError), match=r"expected (one of DOCK, MOW|a `Mode`)"):
        seen_by(nodes.parse('<Use mode="{mode}"/>'), mode=given)


def test_a_plain_port_gets_what_a_member_stands_for():
    assert seen_by(nodes.parse('<Plain number="{a}" text="{b}"/>'), a=Level.MOW, b=Word.MOW) == (2, "mow")


def test_a_switch_refuses_what_it_cannot_compare():
    with pytest.raises(tickwood.TickError, match=r"the entry `mode` holds \[1\]"):
        nodes.parse(SWITCH.format("a")).instance(mode=[1]).tick()


def test_a_switch_knows_aliases_and_slips_and_tells_enums_apart():
    assert tickwood.Registry().parse(SWITCH.format("CUT")).instance(mode=Mode.CUT).tick() is SUCCESS
    assert nodes.parse(SWITCH.format("MOW")).instance(mode=enum.IntEnum("Gear", "LOW HIGH").HIGH).tick() is FAILURE
    with pytest.raises(tickwood.LoadError, match="did you mean `MOW`"):
        nodes.parse(SWITCH.format("MWO").replace('"x"', '"DOCK"'))


def test_the_builder_gives_a_text_port_the_value_of_a_text_enum():
    assert seen_by(nodes.build(node(plain, number=1, text=Word.MOW))) == (1, "mow")


def test_an_empty_port_takes_its_default():
    assert seen_by(nodes.parse('<Use mode="" out="" anything=""/>')) == (Mode.MOW, Path("data"), None)


@pytest.mark.parametrize("items", [[], [""], ["a", ""], ["{a}"], ["{a", "b}"], ["a b", "007"]])
def test_the_builder_passes_a_list_whole(items):
    assert seen_by(nodes.build(node(listed, items=items))) == items


@pytest.mark.parametrize(
    "value", [object(), {"a": 1}, ["a;b", "c"], [[1], [2]], ["a", "b"], Mode.MOW, Path("a"), "007", []]
)
def test_the_builder_refuses_what_would_arrive_changed(value):
    with pytest.raises((TypeError, ValueError), match="`anything`"):
        nodes.build(node(use, anything=value))


@pytest.mark.parametrize(("wraps", "answer"), [(True, SUCCESS), (False, FAILURE)])
def test_a_project_chooses_what_a_round_robin_means(wraps, answer):
    project = tickwood.Project(xml="<RoundRobin><AlwaysFailure/><AlwaysSuccess/></RoundRobin>", wrap_round_robins=wraps)
    assert nodes.compile(project).instance().tick() is answer
