"""Frozen dataclasses that are quick to make and to copy, for those that every trial needs.

A frozen dataclass sets each field through `object.__setattr__`, which is slow. These set their
fields as plain attributes, on a subclass that allows it, and then freeze.
"""

from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import wraps
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")

_SOURCE = """
def __init__(self, *, {names}):
    if type(self) is not frozen:
        return usual_init(self, {passed})
    set_attribute(self, "__class__", thawed)
    {filled}
    self.__class__ = frozen
    {finished}

def copy(original, changes):
    self = new(thawed)
    {copied}
    for name in changes:
        setattr(self, name, changes[name])
    self.__class__ = frozen
    {finished}
    return self
"""
_COPIERS: dict[type, Callable[[Any, dict[str, Any]], Any]] = {}


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def record(kind: type[T]) -> type[T]:
    """As `dataclass(frozen=True, slots=True, kw_only=True)`."""
    frozen: Any = dataclass(frozen=True, slots=True, kw_only=True)(kind)
    names, usual_init = [each.name for each in fields(frozen)], frozen.__init__
    defaults = usual_init.__kwdefaults__ or {}
    made = {f.name: f.default_factory for f in fields(frozen) if f.default_factory is not MISSING}
    values = {n: f"made[{n!r}]() if {n} is defaults[{n!r}] else {n}" for n in made}
    source = _SOURCE.format(
        names=", ".join(names),
        passed=", ".join(f"{name}={name}" for name in names),
        filled="; ".join(f"self.{name} = {values.get(name, name)}" for name in names),
        copied="; ".join(f"self.{name} = original.{name}" for name in names),
        finished="self.__post_init__()" if hasattr(frozen, "__post_init__") else "",
    )
    settable = {"__setattr__": object.__setattr__, "__delattr__": object.__delattr__}
    scope = {
        "frozen": frozen,
        "thawed": type(frozen.__name__, (frozen,), {"__slots__": (), **settable}),
        "usual_init": usual_init,
        "defaults": defaults,
        "made": made,
        "new": object.__new__,
        "set_attribute": object.__setattr__,
    }
    exec(source, scope)
    frozen.__init__ = wraps(usual_init)(scope["__init__"])
    frozen.__init__.__kwdefaults__ = defaults
    _COPIERS[frozen] = scope["copy"]
    quick: type[T] = frozen
    return quick


def changed(original: T, /, **changes: Any) -> T:
    """As `dataclasses.replace`."""
    if copy := _COPIERS.get(type(original)):
        quick: T = copy(original, changes)
        return quick
    return replace(original, **changes)  # type: ignore[type-var]
