"""The part of `typing.NamedTuple` that is used here, for a command that has tens of milliseconds in all.

Importing `typing` takes 5 ms and `dataclasses` 14. `collections.namedtuple` compiles code for each class,
which came to 3 ms.
"""

from operator import itemgetter

__all__ = ["NamedTuple"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class NamedTuple(tuple):
        """A subclass's annotations are its fields, in order."""

        def __init_subclass__(cls):
            cls._fields = tuple(cls.__annotations__)
            cls._field_defaults = {name: vars(cls)[name] for name in cls._fields if name in vars(cls)}
            for index, name in enumerate(cls._fields):
                setattr(cls, name, property(itemgetter(index)))

        def __new__(cls, *values, **named):
            for name in cls._fields[len(values) :]:
                if name not in named and name not in cls._field_defaults:
                    raise TypeError(f"{cls.__name__} needs {name}")
                values += (named.pop(name) if name in named else cls._field_defaults[name],)
            if named or len(values) > len(cls._fields):
                raise TypeError(f"{cls.__name__} has only the fields {', '.join(cls._fields)}")
            return tuple.__new__(cls, values)

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            fields = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
            return f"{type(self).__name__}({fields})"

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def _replace(self, **changes):
            return type(self)(**self._asdict() | changes)
