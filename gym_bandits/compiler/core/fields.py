"""How each type of attribute is stored in memory, and how compiled code reads and assigns it.

Every field starts at a multiple of 8 bytes. An optional value is followed by a flag, and a tuple
is stored as its items. A list is numba's two words and a pointer to its length and initial items,
from which compiled code builds the list on first use.
"""

import ctypes
import functools
import struct
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.extending import NativeValue, intrinsic, unbox

from gym_bandits.compiler.core.internals import (
    BaseContext,
    ListInstance,
    Signature,
    as_dtype,
    cgutils,
    errors,
    imputils,
    templates,
)
from gym_bandits.compiler.core.numba_types import NUMBER, Instance, NumbaType, Rng

WORD = 8
ARRAY_DATA = 4 * WORD  # where an array's pointer to its items is. A string's comes first.
LIST_ITEMS = 2 * WORD


@functools.cache
def size_of(kind: NumbaType) -> int:
    if isinstance(kind, types.Optional):
        return size_of(kind.type) + WORD
    if isinstance(kind, types.BaseTuple):
        return sum(map(size_of, kind))
    if isinstance(kind, types.Array):
        return (5 + 2 * kind.ndim) * WORD
    if isinstance(kind, NUMBER):
        return max(as_dtype(kind).itemsize, WORD)
    if isinstance(kind, types.List):
        return LIST_ITEMS + WORD
    return WORD * (6 if kind == types.string else 4 if isinstance(kind, Rng) else 1)


def is_storable(kind: NumbaType) -> bool:
    """Whether an attribute can have this type."""
    if isinstance(kind, types.Literal):  # as numba types a dict with constant keys
        return False
    if isinstance(kind, types.BaseTuple):
        return all(map(is_storable, kind))
    if isinstance(kind, types.Optional | types.List):
        return is_storable(kind.type if isinstance(kind, types.Optional) else kind.dtype)
    simple = *NUMBER, types.Array, types.UnicodeType, types.NoneType, Instance, Rng
    return isinstance(kind, simple)


def offsets(kinds: Iterable[NumbaType]) -> list[int]:
    """Where each of these fields starts, and where the last one ends."""
    found = [0]
    for kind in kinds:
        found.append(found[-1] + size_of(kind))
    return found


def reference_offsets(kind: NumbaType) -> list[int]:
    """Where in a field its counted references are."""
    if isinstance(kind, types.Optional):
        return reference_offsets(kind.type)
    if isinstance(kind, types.BaseTuple):
        parts = zip(kind, offsets(kind), strict=False)
        return [start + at for part, start in parts for at in reference_offsets(part)]
    if isinstance(kind, types.Array | types.List):
        return [0]
    return [4 * WORD] if kind == types.string else []


# In Python.


def number_bytes(value: Any, kind: NumbaType) -> bytes:
    return np.array(value, as_dtype(kind)).tobytes()


def array_bytes(array: np.ndarray, data: int) -> bytes:
    words = 0, 0, array.size, array.itemsize, data, *array.shape, *array.strides
    return struct.pack(f"{len(words)}q", *words)


def string_parts(text: str) -> tuple[np.ndarray, bytes]:
    """A string's characters, and its field, whose pointer to them is still to be set."""
    characters = np.array([ord(character) for character in text] + [0])
    characters = characters.astype(np.min_scalar_type(characters.max()))
    field = struct.pack("qqiiqqq", 0, len(text), characters.itemsize, text.isascii(), -1, 0, 0)
    return characters, field


def generator_bytes(bits: np.random.BitGenerator, parent: Any) -> bytes:
    """The field for a generator that draws from `bits`. `parent` is its Python object."""
    known = bits.ctypes
    function = ctypes.cast(known.next_uint64, ctypes.c_void_p).value
    return struct.pack("4Q", known.state_address, function, known.bit_generator.value, id(parent))


def is_readable(kind: NumbaType) -> bool:
    """Whether `read` can read a field of this type."""
    kind = kind.type if isinstance(kind, types.Optional) else kind
    return isinstance(kind.dtype if isinstance(kind, types.Array) else kind, NUMBER)


def read(kind: NumbaType, address: int) -> Any:
    """A copy of the number or the array in a field."""
    if isinstance(kind, types.Optional):
        there = ctypes.string_at(address + size_of(kind.type), 1) != b"\0"
        return read(kind.type, address) if there else None
    raw = ctypes.string_at(address, size_of(kind))
    if isinstance(kind, NUMBER):
        number = np.frombuffer(raw, as_dtype(kind), 1)[0]
        return number.item() if kind in (types.boolean, types.int64, types.float64) else number
    _, _, size, _, data, *rest = struct.unpack(f"{len(raw) // WORD}q", raw)
    shape, strides, dtype = rest[: kind.ndim], rest[kind.ndim :], as_dtype(kind.dtype)
    if not size:
        return np.empty(shape, dtype)
    view = {"data": (data, True), "shape": (*shape,), "strides": (*strides,), "typestr": dtype.str}
    return np.array(SimpleNamespace(__array_interface__=view))


# In compiled code. `at` is a pointer to bytes.


def shifted(builder: IRBuilder, at: Value, offset: Any) -> Any:
    return builder.gep(at, [cgutils.intp_t(offset) if isinstance(offset, int) else offset])


def _typed(context: BaseContext, builder: IRBuilder, kind: NumbaType, at: Value) -> Any:
    return builder.bitcast(at, context.get_data_type(kind).as_pointer())


def load(
    context: BaseContext, builder: IRBuilder, kind: NumbaType, at: Value, make_lists: bool = True
) -> Any:
    """A field's value, as a borrowed reference."""
    if isinstance(kind, types.Optional):
        value = context.make_helper(builder, kind)
        value.data = load(context, builder, kind.type, at, make_lists)
        value.valid = load(
            context, builder, types.boolean, shifted(builder, at, size_of(kind.type))
        )
        return value._getvalue()
    if isinstance(kind, types.BaseTuple):
        places = (shifted(builder, at, offset) for offset in offsets(kind))
        parts = zip(kind, places, strict=False)
        items = [load(context, builder, *part, make_lists) for part in parts]
        return context.make_tuple(builder, kind, items)
    if isinstance(kind, types.List) and make_lists:
        _make_list(context, builder, kind, at)
    data = builder.load(_typed(context, builder, kind, at))
    return context.data_model_manager[kind].from_data(builder, data)


def load_fixed(context: BaseContext, builder: IRBuilder, kind: NumbaType, at: Value) -> Any:
    """A field that is never rebound and owns nothing.

    Saying so lets LLVM keep it in registers and drop all counting of references.
    """
    model, note = context.data_model_manager[kind], builder.module.add_metadata
    data = builder.load(_typed(context, builder, kind, at))
    data.set_metadata("invariant.load", note([]))
    value = model.from_data(builder, data)
    if isinstance(kind, Instance):
        size = max(offsets(kind.fields.values())[-1], WORD)
        data.set_metadata("dereferenceable", note([cgutils.intp_t(size)]))
        data.set_metadata("align", note([cgutils.intp_t(WORD)]))
    elif isinstance(kind, types.Array):
        return model.set(builder, value, llvm.Constant(cgutils.voidptr_t, None), "meminfo")
    return value


def store(context: BaseContext, builder: IRBuilder, kind: NumbaType, at: Value, value: Any) -> None:
    """Write a value, without counting references."""
    if isinstance(kind, types.Optional):
        value = context.make_helper(builder, kind, value)
        store(context, builder, kind.type, at, value.data)
        store(
            context, builder, types.boolean, shifted(builder, at, size_of(kind.type)), value.valid
        )
    elif isinstance(kind, types.BaseTuple):
        for i, (part, offset) in enumerate(zip(kind, offsets(kind), strict=False)):
            item = builder.extract_value(value, i)
            store(context, builder, part, shifted(builder, at, offset), item)
    else:
        data = context.data_model_manager[kind].as_data(builder, value)
        builder.store(data, _typed(context, builder, kind, at))
        if isinstance(kind, types.List):  # its first items are of no more use
            store(
                context, builder, types.int64, shifted(builder, at, LIST_ITEMS), cgutils.intp_t(0)
            )


def _make_list(context: BaseContext, builder: IRBuilder, kind: NumbaType, at: Value) -> None:
    first = load(context, builder, types.voidptr, shifted(builder, at, LIST_ITEMS))
    with builder.if_then(cgutils.is_not_null(builder, first), likely=False):
        length = load(context, builder, types.int64, first)
        made = ListInstance.allocate(context, builder, kind, length)
        made.size = length
        made.parent = load(context, builder, types.voidptr, shifted(builder, at, WORD))
        with cgutils.for_range(builder, length) as loop:
            offset = builder.mul(loop.index, cgutils.intp_t(size_of(kind.dtype)))
            place = shifted(builder, shifted(builder, first, WORD), offset)
            made.inititem(loop.index, load(context, builder, kind.dtype, place), incref=False)
        store(context, builder, kind, at, made.value)


# Attributes and methods of compiled objects.

# For each tag, the class and a function that looks up a member. That returns the jitted function,
# and "method", "static" or "property".
CLASSES: dict[str, tuple[type, Any]] = {}


@unbox(Instance)
def _from_address(kind: NumbaType, address: Any, c: Any) -> Any:
    return NativeValue(c.pyapi.long_as_voidptr(address))


@intrinsic
def release(_: object, reference: NumbaType) -> Any:
    """Release a reference that a field holds to memory allocated by compiled code, if any."""

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> Value:
        pointer = builder.inttoptr(args[0], cgutils.voidptr_t)
        context.nrt.decref(builder, types.MemInfoPointer(types.voidptr), pointer)
        return context.get_dummy_value()

    return types.void(reference), emit


def is_fixed(kind: Instance, name: str) -> bool:
    """Whether a field cannot be reassigned, so that it needs no reference counting."""
    return kind.trusted and isinstance(kind.fields[name], types.Array | Instance | Rng)


def _place(builder: IRBuilder, kind: Instance, instance: Value, name: str) -> Any:
    offset = offsets(kind.fields.values())[list(kind.fields).index(name)]
    return shifted(builder, instance, offset)


def _call_type(context: BaseContext, jitted: Any, args: Any, kws: Any) -> Any:
    # A literal 0 would compile the callee once more, for that value alone.
    args, kws = tuple(map(types.unliteral, args)), {k: types.unliteral(v) for k, v in kws.items()}
    return types.Dispatcher(jitted).get_call_type(context, args, kws)


def _call(
    context: BaseContext,
    builder: IRBuilder,
    jitted: Any,
    signature: Signature,
    args: Sequence[Value],
) -> Any:
    function = context.get_function(types.Dispatcher(jitted), signature)
    context.add_linking_libs(getattr(function, "libs", ()))
    return function(builder, args)


_LOWERED: set[str] = set()


def _bound_method(kind: Instance, name: str) -> NumbaType:
    class Method(templates.AbstractTemplate):
        key = Instance, name

        def generic(self, args: Any, kws: Any) -> Any:
            jitted, sort = _member(kind, name)
            if sort == "static":
                return _call_type(self.context, jitted, args, kws).replace(recvr=kind)
            return _call_type(self.context, jitted, (kind, *args), kws).as_method()

    def lower(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> Any:
        jitted, sort = _member(signature.args[0], name)
        if sort == "static":
            signature, args = signature.replace(args=signature.args[1:]), args[1:]
        return _call(context, builder, jitted, signature, args)

    if name not in _LOWERED:
        _LOWERED.add(name)
        imputils.lower_builtin((Instance, name), Instance, types.VarArg(types.Any))(lower)
    return types.BoundFunction(Method, kind)


def _member(kind: Instance, name: str) -> tuple[Any, str]:
    found = None if name in kind.left_out else CLASSES[kind.tag][1](name)
    if found is None:
        why = kind.left_out.get(name, "does not exist after reset: give it a first value there")
        raise errors.TypingError(f"the attribute {name} {why}")
    return found


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = Instance

    def generic_resolve(self, kind: Instance, name: str) -> NumbaType:
        if name in kind.fields:
            return kind.fields[name]
        jitted, sort = _member(kind, name)
        if sort == "property":
            return _call_type(self.context, jitted, (kind,), {}).return_type
        return _bound_method(kind, name)


@imputils.lower_getattr_generic(Instance)
def _get_attribute(
    context: BaseContext, builder: IRBuilder, kind: Instance, instance: Value, name: str
) -> Any:
    if name not in kind.fields:
        jitted = _member(kind, name)[0]
        signature = _call_type(context.typing_context, jitted, (kind,), {})
        return _call(context, builder, jitted, signature, [instance])
    field, place = kind.fields[name], _place(builder, kind, instance, name)
    if is_fixed(kind, name):
        return load_fixed(context, builder, field, place)
    if f"has {name}" in kind.fields:
        there = _get_attribute(context, builder, kind, instance, f"has {name}")
        with builder.if_then(builder.not_(there), likely=False):
            context.call_conv.return_user_exc(builder, AttributeError, (f"{name} is not set yet",))
    value = load(context, builder, field, place)
    return imputils.impl_ret_borrowed(context, builder, field, value)


@imputils.lower_setattr_generic(Instance)
def _set_attribute(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value], name: str
) -> None:
    (kind, given), (instance, value) = signature.args, args
    field, place = kind.fields[name], _place(builder, kind, instance, name)
    value = context.cast(builder, value, given, field)
    context.nrt.incref(builder, field, value)
    context.nrt.decref(builder, field, load(context, builder, field, place, False))
    store(context, builder, field, place, value)
    if f"has {name}" in kind.fields:
        flag = _place(builder, kind, instance, f"has {name}")
        store(context, builder, types.boolean, flag, cgutils.true_bit)
