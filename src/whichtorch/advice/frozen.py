"""`typing.NamedTuple` without importing `typing`.

`check` has a few tens of milliseconds in all. `typing` would take a fifth of them, and `dataclasses` more.
"""

from collections import namedtuple

__all__ = ["NamedTuple"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class _FromAnnotations(type):
        def __new__(cls, name, bases, body):
            if not bases:
                return super().__new__(cls, name, bases, body)
            fields = body["__annotations__"]
            defaults = [body.pop(field) for field in fields if field in body]
            return type(name, (namedtuple(name, fields, defaults=defaults),), {**body, "__slots__": ()})

    class NamedTuple(metaclass=_FromAnnotations):
        """Subclass it in a module that has `from __future__ import annotations`."""
