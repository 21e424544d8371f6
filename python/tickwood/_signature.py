"""Reads a leaf's ports from its signature. `leaves/mod.rs` and `ports.rs` take the result."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import EnumMeta
from functools import partial
from typing import Any, get_args, get_origin

from ._hints import Hints, Parser
from ._leaves import Call, InOut, Input, Output

_KINDS = {bool: "bool", int: "int", float: "float", str: "str"}
_ROLES = {Input: "input", Output: "output", InOut: "inout", Call: "call"}


@dataclass(frozen=True)
class Parameter:
    """`default`, `parser` and `handle` are places in a `Table`."""

    name: str
    role: str
    kind: str
    default_text: str | None
    default: int | None
    parser: int | None
    handle: int | None
    is_enum: bool
    may_be_unset: bool


@dataclass(frozen=True)
class Stopping:
    within: float
    may_be_abandoned: bool
    uses: list[str]


@dataclass(frozen=True)
class Hook:
    """`parameters` are places among those of its action."""

    function: int
    takes_world: bool
    parameters: list[int]


@dataclass(frozen=True)
class Leaf:
    name: str
    style: str
    doc: str
    function: int
    takes_world: bool
    parameters: list[Parameter]
    stopping: Stopping
    after_crash: Hook | None
    issues: bool
    polls: bool
    has_task: bool


class Table(list[object]):
    """The Python objects that a compiled tree names by their place."""

    def add(self, item: object) -> int:
        self.append(item)
        return len(self) - 1


class Signature:
    """A leaf's parameters after the world. Their hints are read when a tree loads, as they may name later classes."""

    def __init__(self, leaf: Callable[..., object]) -> None:
        parameters = list(inspect.signature(leaf).parameters.values())
        name, self.hints = getattr(leaf, "__name__", repr(leaf)), Hints(leaf)
        if any(parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) for parameter in parameters):
            raise TypeError(f"`{name}` takes `*` or `**` parameters, but each port needs a parameter of its own")
        for first in parameters[:1]:
            hint, _ = self.hints.plain(first.annotation)
            is_port = hint in _KINDS or (get_origin(hint) or hint) in _ROLES or first.kind is first.KEYWORD_ONLY
            if is_port or type(first.default) in _KINDS:
                raise TypeError(f"the first parameter of `{name}` gets the world, but `{first.name}` looks like a port")
        self.takes_world, self.parameters = bool(parameters), parameters[1:]

    def positional(self, leaf: Callable[..., Any]) -> Callable[..., Any]:
        """Leaves are called positionally, which is faster."""
        keywords = [parameter.name for parameter in self.parameters if parameter.kind is parameter.KEYWORD_ONLY]
        return partial(_call_with_keywords, leaf, keywords) if keywords else leaf

    def places_of(self, other: "Signature") -> list[int]:
        """Where the parameters of `other` are among these."""
        names = [parameter.name for parameter in self.parameters]
        for parameter in other.parameters:
            if parameter.name not in names:
                raise TypeError(f"`after_crash` takes `{parameter.name}`, which its action does not")
        return [names.index(parameter.name) for parameter in other.parameters]

    def describe(self, parameter: inspect.Parameter, table: Table, parsers: Mapping[type, Parser]) -> Parameter:
        default, has_default = parameter.default, parameter.default is not parameter.empty
        hint, is_optional = self.hints.plain(parameter.annotation)
        handle = next((handle for handle in _ROLES if (get_origin(hint) or hint) is handle), None)
        if handle:
            hint, holds_none = self.hints.plain(next(iter(get_args(hint)), Any))
            is_optional = is_optional or holds_none
        elif hint is parameter.empty:
            # `speed=1` is no promise that the XML gives whole numbers.
            hint = type(default) if type(default) in (bool, float, str) else Any
        parser = None if hint in _KINDS else self.hints.parser(hint, parsers)
        text = str(default).lower() if type(default) is bool else str(default)
        return Parameter(
            name=parameter.name.removesuffix("_") or "_",
            role=_ROLES[handle] if handle else "value",
            kind=_KINDS.get(hint, "any"),
            default_text=text if type(default) in _KINDS and hint in _KINDS else None,
            default=table.add(default if has_default else None) if has_default or is_optional else None,
            parser=table.add(parser) if parser else None,
            handle=table.add(handle) if handle else None,
            is_enum=isinstance(hint, EnumMeta) and hint not in parsers,
            may_be_unset=is_optional or default is None,
        )


def _call_with_keywords(leaf: Callable[..., object], keywords: list[str], *arguments: object) -> object:
    return leaf(*arguments[: -len(keywords)], **dict(zip(keywords, arguments[-len(keywords) :], strict=True)))
