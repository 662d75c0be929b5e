"""Copy a compiled object back to Python, with its lists, tuples, strings and inner objects."""

import copy
import ctypes
import struct
from collections import deque
from typing import Any

import numpy as np
from numba import types

from gym_bandits.compiler.core import fields
from gym_bandits.compiler.core.fields import WORD, release
from gym_bandits.compiler.core.internals import cpu_target
from gym_bandits.compiler.core.layout import NativeObject
from gym_bandits.compiler.core.numba_types import Deque, Instance, NumbaType

DATA = 3 * WORD  # where numba's reference points to its data
LIST_HEAD = types.intp, types.intp, types.boolean  # what comes before the items there


def release_all(root: object, memory: np.ndarray, owned: np.ndarray) -> None:
    """A kernel that frees the arrays and lists that compiled code has stored in an object."""
    for word in owned:
        release(memory[word])


def read_whole(native: NativeObject, original: object) -> Any:
    """A deep copy of one of the objects in `native`, as compiled code has left it."""
    copies: dict[int, Any] = {}
    twin, base = copy.deepcopy(original, copies), native.memory.ctypes.data
    laid_out = [(copies[key], *native.objects[key]) for key in copies if key in native.objects]
    # A part that never changes is not copied: the twin shares it with the original.
    parts = [getattr(each, name, None) for each, kind, _ in laid_out for name in kind.fields]
    shared = [(part, *native.objects[id(part)]) for part in parts if id(part) in native.objects]
    reader = _Reader({base + start: each for each, _, start in shared + laid_out})
    for each, kind, start in laid_out:
        places = dict(zip(kind.fields, fields.offsets(kind.fields.values()), strict=False))
        for name, field in kind.fields.items():
            there = places.get(f"has {name}")
            missing = there is not None and not fields.read(types.boolean, base + start + there)
            at = base + start + places[name]
            if not (missing or name.startswith("has ") or _is_as_given(each, name, field, at)):
                value = reader.value(field, at, packed=False)
                if isinstance(field, types.UniTuple) and type(getattr(each, name, None)) is list:
                    value = list(value)  # compiled code has a tuple for a list that runs share
                before = getattr(each, name, ...)  # a class's constant stays with the class
                if value is not before and not (
                    type(value) is float and repr(value) == repr(before)
                ):
                    vars(each)[name] = value
    return twin


def _is_as_given(owner: Any, name: str, kind: NumbaType, at: int) -> bool:
    """Whether a field is a list of objects, or still the array that all copies share."""
    if not isinstance(kind, types.Array):
        return False
    given, found = getattr(owner, name, None), _words(at + fields.ARRAY_DATA, 1 + kind.ndim)
    same = isinstance(given, np.ndarray) and found == (given.ctypes.data, *given.shape)
    return same or isinstance(kind.dtype, Instance)


def _words(address: int, n: int) -> tuple[int, ...]:
    return struct.unpack(f"{n}q", ctypes.string_at(address, n * WORD))


class _Reader:
    """Reads values from memory. Those in a list are `packed`, and fields start at a word."""

    def __init__(self, objects: dict[int, Any]) -> None:
        self.objects = objects
        self.seen: dict[Any, Any] = {}  # so that two names for one array or list stay that way

    def value(self, kind: NumbaType, at: int, packed: bool) -> Any:
        if isinstance(kind, types.Optional):
            flag = at + _offsets([kind.type, types.boolean], packed)[1]
            return self.value(kind.type, at, packed) if fields.read(types.boolean, flag) else None
        if isinstance(kind, types.BaseTuple):
            places = zip(kind, _offsets(kind, packed), strict=False)
            parts = [self.value(part, at + offset, packed) for part, offset in places]
            return getattr(kind, "instance_class", lambda *items: items)(*parts)
        if isinstance(kind, Instance):
            return self.objects[_words(at, 1)[0]]
        if isinstance(kind, types.List):
            return self.items(kind, at, packed)
        if isinstance(kind, types.UnicodeType):
            data, length, width = struct.unpack("qqi", ctypes.string_at(at, 2 * WORD + 4))
            encoding = {1: "latin-1", 2: "utf-16-le", 4: "utf-32-le"}[width]
            return ctypes.string_at(data, length * width).decode(encoding)
        if isinstance(kind, types.Array):
            key = _words(at + fields.ARRAY_DATA, 1 + 2 * kind.ndim)
            return self.seen.setdefault(key, fields.read(kind, at))
        return None if kind == types.none else fields.read(kind, at)

    def items(self, kind: NumbaType, at: int, packed: bool) -> Any:
        reference, limit = _words(at, 2)
        unmade = 0 if packed else _words(at + fields.LIST_ITEMS, 1)[0]
        head = unmade or _words(reference + DATA, 1)[0]
        if head not in self.seen:
            *_, start, end = _offsets(
                [*(LIST_HEAD[:1] if unmade else LIST_HEAD), kind.dtype], not unmade
            )
            first, size = head + start, end - start
            places = range(first, first + size * _words(head, 1)[0], size)
            items = [self.value(kind.dtype, place, not unmade) for place in places]
            is_deque = isinstance(kind, Deque)
            self.seen[head] = deque(items, limit - 1 if limit else None) if is_deque else items
        return self.seen[head]


def _offsets(kinds: Any, packed: bool) -> list[int]:
    """Where each part starts, and where the last one ends."""
    if not packed:
        return fields.offsets(kinds)
    context, found, end = cpu_target.target_context, [], 0
    for part in map(context.get_data_type, kinds):
        found.append(end + -end % context.get_abi_alignment(part))
        end = found[-1] + context.get_abi_sizeof(part)
    return [*found, end]
