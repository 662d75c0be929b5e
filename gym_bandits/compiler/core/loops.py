"""Machine code for a whole-array expression: one loop, with no array for the parts in between.

Each item is worked out in Python's order of operations, and floats are summed in NumPy's, so that
no rounding changes. A loop has a quick form for the usual case, and a general form for a last axis
that is broadcast, a target that overlaps an operand, or a long sum.
"""

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir as llvm
from llvmlite.ir import IRBuilder, Value
from numba import types

from gym_bandits.compiler.core.calls import CONTEXT, new_intrinsic
from gym_bandits.compiler.core.internals import BaseContext, Signature, arrayobj, cgutils
from gym_bandits.compiler.core.numba_types import NumbaType

INDEX = cgutils.intp_t
LANES, BLOCK = 8, 128  # NumPy sums blocks of up to 128 floats, each in 8 running sums
POWER_BY_NUMBER = "array ** number"  # for 0.5 NumPy takes the root, which differs at -inf and -0.0


class Leaf(NamedTuple):
    """A number or an array. A `column` is a row that stands as `row[:, None]`."""

    operand: Any
    column: bool = False


class Node(NamedTuple):
    """A function of items, which takes them as the types in `takes` and gives a `dtype`."""

    function: Any
    takes: tuple[NumbaType, ...]
    dtype: NumbaType
    parts: tuple["Node | Leaf", ...]


class Plan(NamedTuple):
    """What a loop does with the items of a `tree` of `ndim` axes, whose leaves are numbered.

    The `action` is "new", "store" (into operand 0), "update" (which also returns that), or a
    reduction. Only "sum" can have an `axis`. The `result` is the type that it returns.
    """

    action: str
    tree: Node | Leaf
    ndim: int
    result: NumbaType
    axis: int | None = None


@functools.cache
def compiled(plan: Plan) -> Any:
    """The function of the operands that carries out a plan."""

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> Value:
        values = cgutils.unpack_tuple(builder, args[0])
        return _Writer(context, builder, plan, list(signature.args[0]), values).write()

    def loop(_: object, *operands: NumbaType) -> Any:
        return plan.result(types.StarArgTuple.from_types(operands)), emit

    return new_intrinsic(loop)


def leaves(tree: Node | Leaf) -> list[Leaf]:
    return [tree] if isinstance(tree, Leaf) else [x for part in tree.parts for x in leaves(part)]


def _has_where(tree: Node | Leaf) -> bool:
    return isinstance(tree, Node) and (
        tree.function is np.where or any(map(_has_where, tree.parts))
    )


class _Array:
    """An array in compiled code."""

    def __init__(
        self, context: BaseContext, builder: IRBuilder, kind: NumbaType, value: Value
    ) -> None:
        self.context, self.builder, self.kind, self.value = context, builder, kind, value
        self.fields = context.make_array(kind)(context, builder, value)
        self.shape = cgutils.unpack_tuple(builder, self.fields.shape)
        self.strides = cgutils.unpack_tuple(builder, self.fields.strides)

    def pointer(self, at: list[Value]) -> Value:
        return cgutils.get_item_pointer(self.context, self.builder, self.kind, self.fields, at)

    def load(self, at: list[Value]) -> Value:
        return arrayobj.load_item(self.context, self.builder, self.kind, self.pointer(at))

    def store(self, at: list[Value], item: Value) -> None:
        arrayobj.store_item(self.context, self.builder, self.kind, item, self.pointer(at))

    def extent(self) -> tuple[Value, Value]:
        """The addresses between which its items lie."""
        builder = self.builder
        low = builder.ptrtoint(self.fields.data, INDEX)
        if self.kind.layout != "A":
            return low, builder.add(low, builder.mul(self.fields.nitems, self.fields.itemsize))
        high = builder.add(low, self.fields.itemsize)
        for size, stride in zip(self.shape, self.strides, strict=True):
            reach = builder.mul(builder.sub(size, INDEX(1)), stride)
            backwards = builder.icmp_signed("<", reach, INDEX(0))
            low = builder.select(backwards, builder.add(low, reach), low)
            high = builder.select(backwards, high, builder.add(high, reach))
        return low, high

    def release(self) -> None:
        self.context.nrt.decref(self.builder, self.kind, self.value)


class _Writer:
    """Writes the code of one plan."""

    def __init__(
        self,
        context: BaseContext,
        builder: IRBuilder,
        plan: Plan,
        kinds: list[NumbaType],
        values: list[Value],
    ) -> None:
        self.context, self.builder, self.plan = context, builder, plan
        self.kinds, self.values = kinds, values
        self.arrays = {
            i: _Array(context, builder, kind, values[i])
            for i, kind in enumerate(kinds)
            if isinstance(kind, types.Array)
        }
        self.read = [leaf for leaf in leaves(plan.tree) if leaf.operand in self.arrays]
        self.dtype = getattr(plan.result, "dtype", plan.result)

    def write(self) -> Value:
        action = self.plan.action
        if action in ("store", "update"):
            self.dtype = self.kinds[0].dtype
            self.broadcast(self.arrays[0].shape)
            return self.store(self.arrays[0])
        self.broadcast()
        if action == "new":
            return self.new()
        lowest, highest = RANGES[self.dtype]
        out = self.totals({"max": lowest, "min": highest, "all": True}.get(action, 0))
        if action != "sum" or self.dtype != types.float64:
            self.reduce(out)
        elif self.plan.axis in (None, self.plan.ndim - 1):
            self.float_sum(out)
        else:  # NumPy sums a single column as it does a row, and several columns item by item
            later = self.shape[self.plan.axis + 1 :]
            for several in self.both_forms(self.builder.not_(self.all(map(self.is_one, later)))):
                (self.reduce if several else self.general_float_sum)(out)
        return out.value

    # Shapes.

    def broadcast(self, shape: list[Value] | None = None) -> None:
        """Find the `shape`, unless a target gives it, and whether the last axes `are_full`."""
        builder = self.builder
        sizes: list[tuple[int, Value]] = []  # of each operand, by axis
        for leaf in self.read:
            own = self.arrays[leaf.operand].shape
            sizes += enumerate(own, self.plan.ndim - leaf.column - len(own))
        self.shape = shape or [INDEX(1)] * self.plan.ndim
        for axis, size in sizes if shape is None else ():
            self.shape[axis] = builder.select(self.is_one(self.shape[axis]), size, self.shape[axis])
        full = [builder.icmp_signed("==", size, self.shape[axis]) for axis, size in sizes]
        pairs = list(zip(full, sizes, strict=True))
        fits = self.all(builder.or_(is_full, self.is_one(size)) for is_full, (_, size) in pairs)
        self.require(fits, "operands could not be broadcast together")
        self.are_full = self.all(each for each, (axis, _) in pairs if axis == self.plan.ndim - 1)

    def is_one(self, size: Value) -> Value:
        return self.builder.icmp_signed("==", size, INDEX(1))

    def all(self, conditions: Any) -> Value:
        return functools.reduce(self.builder.and_, conditions, cgutils.true_bit)

    def require(self, condition: Value, message: str) -> None:
        with self.builder.if_then(self.builder.not_(condition), likely=False):
            self.context.call_conv.return_user_exc(self.builder, ValueError, (message,))

    def empty(self, shape: list[Value]) -> _Array:
        kind = types.Array(self.dtype, len(shape), "C")
        made = arrayobj._empty_nd_impl(self.context, self.builder, kind, shape)
        return _Array(self.context, self.builder, kind, made._getvalue())

    # Items.

    def item(self, at: list[Value], quick: bool) -> Value:
        return self.evaluate(self.plan.tree, self.dtype, at, quick)

    def evaluate(self, tree: Node | Leaf, wanted: NumbaType, at: list[Value], quick: bool) -> Value:
        builder = self.builder
        if isinstance(tree, Node):
            parts = zip(tree.parts, tree.takes, strict=True)
            args = [self.evaluate(part, kind, at, quick) for part, kind in parts]
            value, kind = self.apply(tree.function, tree.takes, args)
            value, kind = self.context.cast(builder, value, kind, tree.dtype), tree.dtype
        elif array := self.arrays.get(tree.operand):
            own = (at[:-1] if tree.column else at)[-len(array.shape) :]
            for axis, size in enumerate(array.shape[: -1 if quick and not tree.column else None]):
                own[axis] = builder.select(self.is_one(size), INDEX(0), own[axis])
            value, kind = array.load(own), array.kind.dtype
        else:
            value, kind = self.values[tree.operand], self.kinds[tree.operand]
        return self.context.cast(builder, value, kind, wanted)

    def apply(self, function: Any, kinds: tuple[NumbaType, ...], args: list[Value]) -> Any:
        """The result of a function of numbers, and its type."""
        if function is np.where:
            return self.builder.select(*args), kinds[1]
        if function == POWER_BY_NUMBER:
            is_root = self.builder.fcmp_ordered("==", args[1], args[1].type(0.5))
            root, kind = self.apply(np.sqrt, kinds[:1], args[:1])
            return self.builder.select(
                is_root, root, self.apply(operator.pow, kinds, args)[0]
            ), kind
        call = CONTEXT.resolve_function_type(function, kinds, {})
        parts = zip(args, kinds, call.args, strict=True)
        args = [self.context.cast(self.builder, *part) for part in parts]
        return self.context.get_function(function, call)(self.builder, args), call.return_type

    @contextlib.contextmanager
    def each(self, shape: list[Value], quick: bool) -> Iterator[list[Value]]:
        with cgutils.loop_nest(self.builder, shape[:-1], INDEX) as outer:  # noqa: SIM117
            with _short_loop(self.builder, INDEX(0), shape[-1], vectorize=quick) as last:
                yield [*outer, last]

    def both_forms(self, is_quick: Value) -> Iterator[bool]:
        with self.builder.if_else(is_quick, likely=True) as branches:
            for branch, quick in zip(branches, (True, False), strict=True):
                with branch:
                    yield quick

    def fill(self, out: _Array, quick: bool) -> _Array:
        with self.each(self.shape, quick) as at:
            out.store(at, self.item(at, quick))
        return out

    # Actions.

    def new(self) -> Value:
        out = self.empty(self.shape)
        for quick in self.both_forms(self.are_full):
            self.fill(out, quick)
        return out.value

    def store(self, target: _Array) -> Value:
        """As in NumPy, all is read before anything is written, where that could matter."""
        builder, (low, high) = self.builder, target.extent()
        safe, is_itself = [self.are_full], cgutils.false_bit
        for leaf in self.read:
            array = self.arrays[leaf.operand]
            start, stop = array.extent()
            apart = builder.or_(
                builder.icmp_unsigned("<=", high, start), builder.icmp_unsigned("<=", stop, low)
            )
            same = cgutils.false_bit
            if (array.kind.ndim, array.kind.dtype) == (target.kind.ndim, self.dtype):
                layouts = (
                    [start, *array.shape, *array.strides],
                    [low, *target.shape, *target.strides],
                )
                same = self.all(map(functools.partial(builder.icmp_signed, "=="), *layouts))
            safe.append(builder.or_(apart, same))
            is_itself = same if leaf is self.plan.tree else is_itself
        with builder.if_then(builder.not_(is_itself)):  # `table[i] += row` ends by storing that
            for quick in self.both_forms(self.all(safe)):
                if quick:
                    self.fill(target, quick)
                    continue
                spare = self.fill(self.empty(self.shape), quick)
                with self.each(self.shape, quick) as at:
                    target.store(at, spare.load(at))
                spare.release()
        if self.plan.action == "store":
            return self.context.get_dummy_value()
        self.context.nrt.incref(builder, target.kind, target.value)
        return target.value

    def totals(self, first: Any) -> "_Array | _Total":
        """Where a reduction collects its results, each of which starts as `first`."""
        start = self.context.get_constant(self.dtype, first)
        if not isinstance(self.plan.result, types.Array):
            return _Total(self.builder, start)
        out = self.empty(self.kept(self.shape))
        with self.each(out.shape, quick=False) as at:
            out.store(at, start)
        return out

    def kept(self, axes: list[Value]) -> list[Value]:
        return [each for axis, each in enumerate(axes) if axis != self.plan.axis]

    def reduce(self, out: "_Array | _Total") -> None:
        builder, action = self.builder, self.plan.action
        if action in ("max", "min"):
            has_items = self.all(cgutils.is_not_null(builder, size) for size in self.shape)
            self.require(has_items, f"An empty array has no {action}.")
        # A loop that finds the largest float is not vectorised, so np.where would branch in it, and
        # a random mask would make the processor guess wrong. Such items get a loop of their own.
        in_two_loops = self.dtype == types.float64 and _has_where(self.plan.tree)
        for quick in self.both_forms(self.are_full):
            spare = self.fill(self.empty(self.shape), quick) if in_two_loops else None
            with self.each(self.shape, quick) as at:
                item, place = spare.load(at) if spare else self.item(at, quick), self.kept(at)
                out.store(place, self.combined(out.load(place), item))
            if spare:
                spare.release()

    def combined(self, old: Value, item: Value) -> Value:
        builder, action = self.builder, self.plan.action
        if action in ("max", "min") and self.dtype == types.float64:
            better = builder.fcmp_ordered(">" if action == "max" else "<", item, old)
            best = builder.select(better, item, old)  # one instruction, which keeps an old NaN
            return builder.select(builder.fcmp_unordered("uno", item, item), item, best)
        return self.apply(REDUCTIONS[action], (self.dtype, self.dtype), [old, item])[0]

    def float_sum(self, out: "_Array | _Total") -> None:
        """Sum each row, or all the items, in NumPy's order."""
        builder, length = self.builder, self.shape[-1]
        if self.plan.axis is None and self.plan.ndim > 1:
            self.general_float_sum(out)
            return
        is_short = builder.icmp_signed("<=", length, INDEX(BLOCK))
        for quick in self.both_forms(builder.and_(self.are_full, is_short)):
            if quick:
                with cgutils.loop_nest(builder, self.shape[:-1], INDEX) as row:
                    total = _block_sum(builder, length, lambda i: self.item([*row, i], True))
                    out.store(list(row), total)
            else:
                self.general_float_sum(out)

    def general_float_sum(self, out: "_Array | _Total") -> None:
        """Sum the items from the plan's axis on as one row."""
        builder, axis = self.builder, self.plan.axis or 0
        spare = self.fill(self.empty(self.shape), quick=False)
        length = functools.reduce(builder.mul, self.shape[axis:])
        with cgutils.loop_nest(builder, self.shape[:axis], INDEX) as row:
            at = [*row, *[INDEX(0)] * (self.plan.ndim - axis)]
            total = builder.call(_pairwise_sum(builder.module), [spare.pointer(at), length])
            out.store(self.kept(at), total)
        spare.release()


REDUCTIONS = {"max": np.maximum, "min": np.minimum, "sum": operator.add}
REDUCTIONS |= {"any": operator.or_, "all": operator.and_}
RANGES = {
    types.float64: (-math.inf, math.inf),
    types.int64: (-(2**63), 2**63 - 1),
    types.boolean: (False, True),
}


class _Total:
    """The one result of a reduction, which is read and written as an array's item is."""

    def __init__(self, builder: IRBuilder, first: Value) -> None:
        self.builder, self.place = builder, cgutils.alloca_once_value(builder, first)

    def load(self, at: list[Value]) -> Value:
        return self.builder.load(self.place)

    def store(self, at: list[Value], item: Value) -> None:
        self.builder.store(item, self.place)

    @property
    def value(self) -> Value:
        return self.load([])


@contextlib.contextmanager
def _short_loop(builder: IRBuilder, start: Value, stop: Value, vectorize: bool) -> Iterator[Value]:
    """A loop that LLVM does not unroll: that takes long, and ten arms would not fill one round."""
    with cgutils.for_range(builder, stop, start) as loop:
        yield loop.index
        last_block = builder.block
    module, one = builder.module, cgutils.int32_t(1)
    hints = [["llvm.loop.unroll.disable"], ["llvm.loop.interleave.count", one]]
    hints += [] if vectorize else [["llvm.loop.vectorize.width", one]]
    notes = list(map(module.add_metadata, hints))
    note = llvm.MDValue(module, notes, name=str(len(module.metadata)))
    note.operands = note, *notes  # a loop's note begins with itself
    last_block.terminator.set_metadata("llvm.loop", note)


def _block_sum(builder: IRBuilder, length: Value, item: Callable[[Value], Value]) -> Value:
    """NumPy's sum of at most BLOCK floats."""
    zero = llvm.DoubleType()(0.0)
    lanes = [_Total(builder, zero) for _ in range(LANES)]
    rounds = builder.udiv(length, INDEX(LANES))
    with _short_loop(builder, INDEX(0), rounds, vectorize=False) as turn:
        for offset, lane in enumerate(lanes):
            at = builder.add(builder.mul(turn, INDEX(LANES)), INDEX(offset))
            lane.store([], builder.fadd(lane.value, item(at)))
    sums = [lane.value for lane in lanes]
    while len(sums) > 1:
        sums = list(map(builder.fadd, sums[::2], sums[1::2]))
    total = _Total(builder, sums[0])
    with _short_loop(builder, builder.mul(rounds, INDEX(LANES)), length, vectorize=False) as at:
        total.store([], builder.fadd(total.value, item(at)))
    return total.value


def _pairwise_sum(module: llvm.Module) -> Any:
    """NumPy's sum of any number of floats, as a function of a pointer and a length."""
    double = llvm.DoubleType()
    kind = llvm.FunctionType(double, [double.as_pointer(), INDEX])
    function = cgutils.get_or_insert_function(module, kind, "gym_bandits_pairwise_sum")
    if function.is_declaration:
        function.linkage, (start, length) = "linkonce_odr", function.args
        function.attributes.add("noinline")
        builder = llvm.IRBuilder(function.append_basic_block())
        with builder.if_then(builder.icmp_signed("<=", length, INDEX(BLOCK))):
            builder.ret(
                _block_sum(builder, length, lambda i: builder.load(builder.gep(start, [i])))
            )
        half = builder.and_(builder.udiv(length, INDEX(2)), INDEX(-LANES))
        left = builder.call(function, [start, half])
        right = builder.call(function, [builder.gep(start, [half]), builder.sub(length, half)])
        builder.ret(builder.fadd(left, right))
    return function
