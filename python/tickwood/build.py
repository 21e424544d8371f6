"""Describes a tree in code. The result is the same description that XML gives.

>>> from tickwood.build import fallback, node, retry
>>> print(fallback(retry(3, node("Drive", goal="{dock}")), node("CallForHelp")))
Fallback
├─ RetryUntilSuccessful num_attempts="3"
│  └─ Drive goal="{dock}"
└─ CallForHelp
<BLANKLINE>

`sequence` and `fallback` are the textbook's pair with memory; the tag `SequenceWithMemory` is `sticky_sequence`. A
child is a node, or a decorated leaf. Keywords are ports and other attributes, such as `name` and `_skipIf`.
"""

import inspect
import math
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from numbers import Real
from pathlib import PurePath
from xml.etree import ElementTree

from ._core import Project

__all__ = [
    "Node",
    "fallback",
    "finally_",
    "invert",
    "node",
    "parallel",
    "reactive_fallback",
    "reactive_sequence",
    "repeat",
    "retry",
    "script",
    "sequence",
    "sleep",
    "sticky_sequence",
    "subtree",
    "timeout",
]


@dataclass(frozen=True)
class Node:
    """A node with its attributes and children. Give it to `Registry.build`."""

    type: str
    attributes: Mapping[str, str]
    children: tuple["Node", ...]
    # The attributes as they were given, so that a registry can tell whether their ports get them whole.
    _values: Mapping[str, object] = field(default_factory=dict, repr=False, compare=False)

    def to_xml(self, /, **subtrees: "Node") -> str:
        """A file for BehaviorTree.CPP 4 and Groot2, with this as the tree `Main`."""
        root = ElementTree.Element("root", BTCPP_format="4", main_tree_to_execute="Main")
        for tree_id, body in [("Main", self), *subtrees.items()]:
            body._add_to(ElementTree.SubElement(root, "BehaviorTree", ID=tree_id))
        ElementTree.indent(root)
        return ElementTree.tostring(root, encoding="unicode") + "\n"

    def _add_to(self, parent: ElementTree.Element) -> None:
        long_form = ("Control" if self.children else "Action", {"ID": self.type})
        tag, naming = (self.type, {}) if self.type.isidentifier() else long_form
        element = ElementTree.SubElement(parent, tag, {**naming, **self.attributes})
        for child in self.children:
            child._add_to(element)

    def __str__(self) -> str:
        return str(Project(xml=self.to_xml()))

    def _repr_svg_(self) -> str:
        return Project(xml=self.to_xml())._repr_svg_()


Child = Node | Callable[..., object]
_COLLECTIONS = (list, tuple, set, frozenset, deque)


def type_name(leaf: Callable[..., object]) -> str:
    """`battery_ok` is `BatteryOk`."""
    own = getattr(leaf.func if isinstance(leaf, partial) else leaf, "__name__", "")
    if not own.isidentifier():
        raise TypeError(f"{leaf!r} has no name to go by; give it one")
    return "".join(word[:1].upper() + word[1:] for word in own.split("_"))


def _text(key: str, value: object) -> str:
    """A tree holds only text, so a value that text cannot carry whole is refused."""
    advice = f"put it in an entry and write `{key}='{{{key}}}'`, or give the text that its parser reads"
    if isinstance(value, _COLLECTIONS):
        items = [_text(key, item) for item in value]
        if any(isinstance(item, _COLLECTIONS) for item in value) or any(";" in item for item in items):
            raise ValueError(f"the items of `{key}` are separated by `;`, so none can hold one or be a list; {advice}")
        # A last `;` ends the list, so an empty last item needs one more. It also keeps `{a}` from naming an entry.
        return ";".join(items) + (";" if items and (not items[-1].strip() or items[-1].rstrip().endswith("}")) else "")
    if isinstance(value, Enum) and value.name in type(value).__members__:
        # A `str` port must get the value, and an enum port or a `Switch` takes either.
        is_text = isinstance(value, str) and value.value not in type(value).__members__
        return str(value.value) if is_text else value.name
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | Real | PurePath) and not isinstance(value, Enum):
        return str(value)
    raise TypeError(f"`{key}` cannot be a `{type(value).__name__}`; {advice}")


def _why_changed(value: object, is_untyped: bool, default: object) -> str | None:
    """What would become of a value at its port, unless it arrives as it is."""
    if isinstance(value, _COLLECTIONS) and not value and default not in (inspect.Parameter.empty, [], (), set()):
        return "its default, as an empty value is an absent one; put the empty list in an entry"
    if is_untyped and isinstance(value, (*_COLLECTIONS, Enum, PurePath)):
        return "text; give that parameter a type hint"
    if is_untyped and isinstance(value, str):
        with suppress(ValueError):
            if math.isfinite(number := float(value)) and value not in (str(number), str(int(number))):
                return "a number; give that parameter the hint `str`"
    return None


def node(kind: str | Callable[..., object], /, *children: Child, **attributes: object) -> Node:
    """A node of any type, by its XML tag or its decorated leaf. A last `_` is left out of a keyword, as in `if_`."""
    name = kind if isinstance(kind, str) else getattr(kind, "__dict__", {}).get("_tickwood_name") or type_name(kind)
    values = {key.removesuffix("_"): value for key, value in attributes.items() if value is not None}
    nodes = tuple(child if isinstance(child, Node) else node(child) for child in children)
    return Node(name, {key: _text(key, value) for key, value in values.items()}, nodes, values)


def sequence(*children: Child, **attributes: object) -> Node:
    """Runs its children in order until one fails, and resumes at the one that is running."""
    return node("Sequence", *children, **attributes)


def fallback(*children: Child, **attributes: object) -> Node:
    """Tries its children in order until one succeeds, and resumes at the one that is running."""
    return node("Fallback", *children, **attributes)


def reactive_sequence(*children: Child, **attributes: object) -> Node:
    """A sequence that starts at its first child on every tick, so earlier children guard later ones."""
    return node("ReactiveSequence", *children, **attributes)


def reactive_fallback(*children: Child, **attributes: object) -> Node:
    """A fallback that starts at its first child on every tick, so an earlier child can take over."""
    return node("ReactiveFallback", *children, **attributes)


def sticky_sequence(*children: Child, **attributes: object) -> Node:
    """A sequence that keeps its place even after it fails or is halted: the tag `SequenceWithMemory`."""
    return node("SequenceWithMemory", *children, **attributes)


def parallel(*children: Child, **attributes: object) -> Node:
    """Runs all children at once, and fails when one does. Its ports are `success_count` and `failure_count`."""
    return node("Parallel", *children, **attributes)


def finally_(main: Child, clean_up: Child, **attributes: object) -> Node:
    """Runs `clean_up` to its end after `main`, whether that finishes, is halted or raises."""
    return node("Finally", main, clean_up, **attributes)


def invert(child: Child, **attributes: object) -> Node:
    """Exchanges SUCCESS and FAILURE."""
    return node("Inverter", child, **attributes)


def repeat(cycles: int | str, child: Child, **attributes: object) -> Node:
    """Succeeds after that many successes; -1 is endless."""
    return node("Repeat", child, num_cycles=cycles, **attributes)


def retry(attempts: int | str, child: Child, **attributes: object) -> Node:
    """Fails after that many failures; -1 is endless."""
    return node("RetryUntilSuccessful", child, num_attempts=attempts, **attributes)


def timeout(child: Child, *, msec: int | str, **attributes: object) -> Node:
    """Halts the child and fails after that many milliseconds."""
    return node("Timeout", child, msec=msec, **attributes)


def sleep(*, msec: int | str, **attributes: object) -> Node:
    """Succeeds after that many milliseconds."""
    return node("Sleep", msec=msec, **attributes)


def script(code: str, **attributes: object) -> Node:
    """Runs a script."""
    return node("Script", code=code, **attributes)


def subtree(tree_id: str, /, **attributes: object) -> Node:
    """Calls another tree. Its ports remap keys."""
    return node("SubTree", ID=tree_id, **attributes)
