"""Python objects in snapshots, as JSON. It is not pickle, so opening a snapshot runs no code that the file names."""

import base64
import json
import math
import reprlib
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeVar, overload

if TYPE_CHECKING:
    from ._core import Instance

T = TypeVar("T", bound=type)
Pickled = tuple[bytes, list[object], object, list[tuple[int, object]]]

_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_classes: dict[str, Any] = {}
_names: dict[type, str] = {}
# While an instance is pickled, its objects go to pickle itself, which keeps them shared with the world.
_pickled: ContextVar[list[object] | None] = ContextVar("pickled", default=None)

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = _brief.maxdict = _brief.maxset = _brief.maxdeque = 20
_brief.maxstring = _brief.maxother = 1000
show = _brief.repr


@overload
def storable(of_type: T, /) -> T: ...
@overload
def storable(name: str, /) -> Callable[[T], T]: ...
def storable(of_type: Any, /) -> Any:
    """Lets snapshots store a dataclass, a named tuple or an enum.

    Its name stands for it in files, so to rename the class, give the old one: `@storable("Pose")`.
    """
    if isinstance(of_type, str):
        return lambda named: _register(named, of_type)
    return _register(of_type, of_type.__name__)


def _register(of_type: type, name: str) -> type:
    if not (is_dataclass(of_type) or issubclass(of_type, Enum) or hasattr(of_type, "_asdict")):
        raise TypeError(f"`{name}` is not a dataclass, a named tuple or an enum")
    old = _classes.get(name, of_type)
    if (old.__module__, old.__qualname__) != (of_type.__module__, of_type.__qualname__):
        raise ValueError(f"`{old.__module__}.{old.__qualname__}` is stored as `{name}` already; give another name")
    _classes[name], _names[of_type] = of_type, name
    return of_type


def store(value: object) -> str:
    if (pickled := _pickled.get()) is not None:
        pickled.append(value)
        return str(len(pickled) - 1)
    return json.dumps(_encode(value, 0))


def load(text: str) -> object:
    pickled = _pickled.get()
    return _decode(json.loads(text)) if pickled is None else pickled[int(text)]


def _encode(value: Any, depth: int) -> object:
    """Whatever JSON would not give back exactly is an object with the key `$`."""
    kind = type(value)
    if depth > 24:
        raise ValueError("it is nested more than 24 deep, or holds itself")

    def items(values: Any) -> list[object]:
        return [_encode(item, depth + 1) for item in values]

    if value is None or kind in (bool, str):
        return value
    if kind in (int, float):
        is_exact = math.isfinite(value) if kind is float else -(2**63) <= value < 2**63
        return value if is_exact else {"$": kind.__name__, "text": str(value)}
    if kind is list:
        return items(value)
    if kind is dict:
        return {"$": "dict", "keys": items(value), "values": items(value.values())}
    if kind in _COLLECTIONS.values():
        return {"$": kind.__name__, "items": items(value)}
    if kind is deque:
        return {"$": "deque", "items": items(value), "maxlen": value.maxlen}
    if kind is bytes:
        return {"$": "bytes", "text": base64.b64encode(value).decode()}
    if kind not in _names:
        raise TypeError(f"`{kind.__name__}` is not marked with `tickwood.storable`")
    if isinstance(value, Enum):
        return {"$": "class", "name": _names[kind], "member": _encode(value.value, depth + 1)}
    named = (
        {field.name: getattr(value, field.name) for field in fields(value)} if is_dataclass(value) else value._asdict()
    )
    return {"$": "class", "name": _names[kind], "fields": dict(zip(named, items(named.values()), strict=True))}


def _decode(stored: Any) -> object:
    if isinstance(stored, list):
        return [_decode(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    match stored["$"]:
        case "int":
            return int(stored["text"])
        case "float":
            return float(stored["text"])
        case "bytes":
            return base64.b64decode(stored["text"])
        case "dict":
            return dict(zip(map(_decode, stored["keys"]), map(_decode, stored["values"]), strict=True))
        case "deque":
            return deque(map(_decode, stored["items"]), stored["maxlen"])
        case "class":
            return _decode_class(stored)
        case collection:
            return _COLLECTIONS[collection](map(_decode, stored["items"]))


def _decode_class(stored: Any) -> object:
    if stored["name"] not in _classes:
        raise TypeError(f"no class is marked with `tickwood.storable` as `{stored['name']}`")
    of_type = _classes[stored["name"]]
    if "member" in stored:
        return of_type(_decode(stored["member"]))
    named = {name: _decode(value) for name, value in stored["fields"].items()}
    if not is_dataclass(of_type):
        return of_type(**named)
    # `__init__` may need more than the fields, and `__post_init__` has had its turn.
    value: object = object.__new__(_classes[stored["name"]])
    for field in fields(of_type):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if (item := named.pop(field.name, default)) is MISSING:
            raise TypeError(f"`{stored['name']}` has gained the field `{field.name}`, which needs a default")
        object.__setattr__(value, field.name, item)
    if named:
        raise TypeError(f"`{stored['name']}` has lost the field `{next(iter(named))}`")
    return value


def state_for_pickle(instance: "Instance") -> Pickled:
    objects: list[object] = []
    token = _pickled.set(objects)
    try:
        return instance.snapshot(), objects, instance.world, instance._transient_entries()
    finally:
        _pickled.reset(token)


def restore_from_pickle(instance: "Instance", state: Pickled) -> None:
    snapshot, objects, world, transient = state
    token = _pickled.set(objects)
    try:
        instance._become(snapshot, world, transient)
    finally:
        _pickled.reset(token)
