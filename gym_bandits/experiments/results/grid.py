"""A sweep's settings: their combinations, and each value as text and in a file."""

import copy
import functools
import itertools
import json
import math
import numbers
import os
import reprlib
import textwrap
import zlib
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

MAX_GRID = 10**5  # points
MAX_LISTED = 1000  # entries of an array. A larger one goes by its shape and a checksum
Point = tuple[int, ...]  # for each setting, the place of its value


class Grid:
    """`values` are as they were given. In `plain`, whatever is not data is its name instead.

    `points` are all combinations, unless some are given, as for an unfinished sweep.
    """

    def __init__(self, grid: Mapping[str, Iterable[Any]], points: Iterable[Point] = ()) -> None:
        if not isinstance(grid, Mapping) or not all(isinstance(name, str) for name in grid):
            raise TypeError(f'grid must be a dict, as in {{"n_arms": [5, 50]}}, got {grid!r}.')
        if not grid:
            raise ValueError('grid is empty. Give a setting, as in {"n_arms": [5, 50]}.')
        self.values = {name: _listed(name, values) for name, values in grid.items()}
        if math.prod(map(len, self.values.values())) > MAX_GRID:
            raise ValueError(f"The grid has more points than the limit of {MAX_GRID:,}.")
        self.plain = {name: _distinct(name, values) for name, values in self.values.items()}
        every = list(itertools.product(*(range(len(v)) for v in self.values.values())))
        self.points = list(map(tuple, points)) or every
        if not set(self.points) <= set(every):
            raise ValueError("its points are not those of its grid")

    @classmethod
    def of_points(cls, points: list[dict[str, Any]]) -> "Grid":
        """The grid of just these points, each given as its plain settings."""
        values = {name: {_key(each[name]): each[name] for each in points} for name in points[0]}
        place = {name: {key: i for i, key in enumerate(own)} for name, own in values.items()}
        places = [tuple(place[name][_key(each[name])] for name in values) for each in points]
        return cls({name: own.values() for name, own in values.items()}, places)

    def stored(self, point: Point) -> dict[str, Any]:
        """What a checkpoint keeps of a point."""
        return {"settings": encoded(self.shown(point)), "place": point, "of": len(self.points)}

    def settings(self, point: Point) -> dict[str, Any]:
        return {name: own[i] for (name, own), i in zip(self.values.items(), point, strict=True)}

    def shown(self, point: Point) -> dict[str, Any]:
        return {name: own[i] for (name, own), i in zip(self.plain.items(), point, strict=True)}

    def text(self, point: Point) -> str:
        return ", ".join(f"{name}={_SHORT.repr(v)}" for name, v in self.shown(point).items())

    def key(self, point: Point) -> str:
        """The same in any grid that has this point."""
        return _key(self.shown(point))

    def find(self, settings: Mapping[str, Any]) -> int:
        """A point's place in `points`. A setting that has one value may be left out."""
        for name in settings:
            self.check(name)
        point = []
        for name, own in self.plain.items():
            if name not in settings and len(own) > 1:
                raise ValueError(f"Say which {name}: one of {_SHORT.repr(own)}.")
            point.append(self._index(name, settings[name]) if name in settings else 0)
        if tuple(point) not in self._places:
            raise ValueError(f"This sweep has no finished runs at {self.text(tuple(point))}.")
        return self._places[tuple(point)]

    @functools.cached_property
    def _places(self) -> dict[Point, int]:
        return {point: i for i, point in enumerate(self.points)}

    def check(self, name: Any) -> None:
        if name not in list(self.values):
            raise ValueError(f"{name!r} is no setting. The settings are {list(self.values)}.")

    def _index(self, name: str, value: Any) -> int:
        key, own = _key(_plain(value)), self.plain[name]
        found = (
            [i for i, each in enumerate(self.values[name]) if each is value]
            or [i for i, each in enumerate(own) if _key(each) == key]
            # So that 0.3 finds the 0.30000000000000004 of np.linspace.
            or [i for i, x in enumerate(own) if are_numbers([x, value]) and math.isclose(x, value)]
        )
        if len(found) != 1:
            raise ValueError(f"{name} must be one of {_SHORT.repr(own)}, got {value!r}.")
        return found[0]


_SHORT = reprlib.Repr()
_SHORT.maxlist = _SHORT.maxtuple = _SHORT.maxdict = 20
_SHORT.maxstring = 200


def label(value: Any, digits: int = 12) -> str:
    """A plain value for a plot or a printed table."""
    short = copy.copy(_SHORT)
    vars(short)["repr_float"] = lambda x, level: f"{x:.{digits}g}"
    return value if isinstance(value, str) else short.repr(value)


def labels(values: list[Any]) -> list[str]:
    """With few digits, but enough to tell the values apart."""
    tried = ([label(value, digits) for value in values] for digits in range(4, 18))
    return next((texts for texts in tried if len(set(texts)) == len(texts)), [*map(repr, values)])


def are_numbers(values: list[Any]) -> bool:
    real = all(isinstance(v, numbers.Real) and not isinstance(v, bool) for v in values)
    return real and all(abs(value) < math.inf for value in values)


def _listed(name: str, values: Any) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Mapping | Set):
        raise TypeError(f"The values of {name} must be a list, got {values!r}.")
    listed = list(itertools.islice(values, MAX_GRID + 1))
    if not listed:
        raise ValueError(f"{name} has no values. Give it at least one.")
    return listed


def _distinct(name: str, values: list[Any]) -> list[Any]:
    found: dict[str, Any] = {}
    for i, value in enumerate(values):
        plain = _plain(value)
        if _key(plain) in found:
            if not isinstance(plain, str) or isinstance(value, str | os.PathLike):
                raise ValueError(f"{name} has the value {_SHORT.repr(plain)} twice.")
            plain = f"{plain} #{i + 1}"  # as two lambdas need
        found[_key(plain)] = plain
    return list(found.values())


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.size > MAX_LISTED:
        content = repr(value.tolist()).encode() if value.dtype.hasobject else value.tobytes()
        return f"<array {' × '.join(map(str, value.shape))}, {zlib.crc32(content):08x}>"
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return str(value)
    if isinstance(name := getattr(value, "__name__", None), str):
        return name
    if " at 0x" not in (text := repr(value)):
        return textwrap.shorten(text, 200)
    state = getattr(value, "__dict__", {}).items()
    data = (f"{n}={v!r}" for n, v in state if isinstance(v, int | float | str) and n[0] != "_")
    return f"{type(value).__name__}({', '.join(data)})"


def _key(plain: Any) -> str:
    """Equal for 1 and 1.0, for a list and a tuple, and for dicts in any order."""
    if isinstance(plain, list | tuple):
        return f"[{','.join(map(_key, plain))}]"
    if isinstance(plain, dict):
        return f"{{{','.join(sorted(map(_key, plain.items())))}}}"
    return json.dumps(int(plain) if isinstance(plain, float) and plain.is_integer() else plain)


def encoded(plain: Any) -> Any:
    """For JSON, which would turn tuples into lists and a dict's keys into strings."""
    if isinstance(plain, dict):
        return {"dict": encoded(list(map(list, plain.items())))}
    if isinstance(plain, tuple):
        return {"tuple": encoded(list(plain))}
    return list(map(encoded, plain)) if isinstance(plain, list) else plain


def decoded(stored: Any) -> Any:
    if isinstance(stored, dict):
        ((kind, items),) = stored.items()
        return {"dict": dict, "tuple": tuple}[kind](decoded(items))
    return list(map(decoded, stored)) if isinstance(stored, list) else stored
