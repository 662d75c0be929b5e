"""Turn operations on whole arrays into loops, and join the loops of one expression into one."""

import collections
import operator
from typing import Any

import numpy as np
from numba import types

from gym_bandits.compiler.core import loops
from gym_bandits.compiler.core.calls import Call, Editor, Operand, is_none, narrows, op_of
from gym_bandits.compiler.core.internals import errors, ir
from gym_bandits.compiler.core.loops import Leaf, Node, Plan
from gym_bandits.compiler.core.numba_types import Instance, NumbaType

ITEMS = types.boolean, types.int64, types.float64  # from the narrowest. numba does any others.

_OPERATORS = "add sub mul truediv pow and_ or_ xor lt le gt ge eq ne neg invert".split()  # noqa: SIM905
_UFUNCS = (  # noqa: SIM905
    "absolute add ceil cos divide equal exp expm1 floor fmax fmin isfinite isinf isnan log log1p "
    "log2 logical_and logical_not logical_or maximum minimum multiply sin sqrt square tanh"
).split()
ELEMENTWISE: dict[str, Any] = {
    **{f"operator.{name}": getattr(operator, name) for name in _OPERATORS},
    **{f"numpy.{name}": getattr(np, name) for name in _UFUNCS},
    "builtins.abs": np.absolute,
}
IN_PLACE = {f"operator.i{name.rstrip('_')}": getattr(operator, name) for name in _OPERATORS[:8]}
OTHERS = "numpy.where", "numpy.clip", "numpy.outer", "numpy.count_nonzero", "ndarray.copy"
NAMES = {*ELEMENTWISE, *IN_PLACE, *OTHERS, *(f"numpy.{name}" for name in loops.REDUCTIONS)}
# Besides loops and `math`, the calls that are known to change no array.
READING = {f"builtins.{name}" for name in ("abs", "float", "int", "len", "max", "min", "slice")}

Tree = Node | Leaf


class Loop(Call):
    """A call of the fused loop for a plan. Here the leaves of the plan are operands."""

    def __init__(self, plan: Plan, *target: Operand) -> None:
        self.plan, self.target = plan, target
        operands = list(
            dict.fromkeys([*target, *(each.operand for each in loops.leaves(plan.tree))])
        )
        numbered = _mapped(plan.tree, lambda x: x._replace(operand=operands.index(x.operand)))
        super().__init__(loops.compiled(plan._replace(tree=numbered)), *operands)


def _mapped(tree: Tree, change: Any) -> Tree:
    if isinstance(tree, Leaf):
        return change(tree)
    return tree._replace(parts=tuple(_mapped(part, change) for part in tree.parts))


def as_loop(name: str, args: list[Operand], named: dict[str, Operand]) -> Loop | None:
    """The loop for one operation, if it has one."""
    if name == "operator.setitem":
        return _assignment(*args)
    if name not in NAMES or not any(each.is_array() for each in args):
        return None
    short = name.removeprefix("numpy.")
    if short == "sum" and len(args) + len(named) == 2 and set(named) <= {"axis"}:
        return _sum_along(*args, *named.values())
    if named or not all(map(_fits, args)):
        return None
    if short in (*loops.REDUCTIONS, "count_nonzero"):
        return _reduction(short, args[0]) if len(args) == 1 else None
    try:
        tree = _tree(name, list(map(Leaf, args)))
    except errors.TypingError:
        return None
    if tree is None:
        return None
    if name in IN_PLACE:
        return _stored("update", args[0], tree)
    return Loop(Plan("new", tree, _ndim(tree), types.Array(_dtype(tree), _ndim(tree), "C")))


def _fits(operand: Operand) -> bool:
    if operand.isa(types.Array):  # NumPy's result for a transposed array is transposed too
        return operand.kind.dtype in ITEMS and operand.kind.ndim > 0 and operand.kind.layout != "F"
    return types.unliteral(operand.kind) in ITEMS


def _dtype(tree: Tree) -> NumbaType:
    kind = tree if isinstance(tree, Node) else types.unliteral(tree.operand.kind)
    return getattr(kind, "dtype", kind)


def _ndim(tree: Tree) -> int:
    return max(getattr(each.operand.kind, "ndim", 0) + each.column for each in loops.leaves(tree))


def _widest(parts: Any) -> NumbaType:
    return max(map(_dtype, parts), key=ITEMS.index)


def _tree(name: str, parts: list[Leaf]) -> Tree | None:
    match name, parts:
        case "ndarray.copy", [array]:
            return array
        case "numpy.where", [_, *both] if len(both) == 2:
            dtype = _widest(both)
            return Node(np.where, (types.boolean, dtype, dtype), dtype, tuple(parts))
        case "numpy.clip", [array, low, high]:
            raised = _node(np.maximum, array, low)
            return raised and _node(np.minimum, raised, high)
        case "numpy.outer", [a, b] if _ndim(a) == _ndim(b) == 1:
            return _node(operator.mul, a._replace(column=True), b)
    function = ELEMENTWISE.get(name) or IN_PLACE.get(name)
    return _node(function, *parts) if function else None


def _node(function: Any, *parts: Tree) -> Node | None:
    if len(parts) != getattr(function, "nin", len(parts)):  # a further argument is `out`
        return None
    common, arrays = _widest(parts), (Operand(_dtype(part)[::1]) for part in parts)
    dtype = Call(function, *arrays).kind.dtype
    # Here NumPy and numba disagree, or one of them raises.
    odd = {operator.pow: ITEMS[:2], np.floor: ITEMS[:2], np.ceil: ITEMS[:2]}
    if dtype not in ITEMS or common in odd.get(function, ()):
        return None
    if common == types.boolean and (dtype != common or function in (operator.sub, operator.neg)):
        return None
    if function is operator.pow and not _ndim(parts[1]):
        function = loops.POWER_BY_NUMBER
    return Node(function, (max(common, dtype, key=ITEMS.index),) * len(parts), dtype, parts)


def _reduction(action: str, array: Operand, axis: int | None = None) -> Loop:
    tree: Tree = Leaf(array)
    dtype, ndim = _dtype(tree), array.kind.ndim
    if action == "count_nonzero":
        action, dtype = "sum", types.boolean
        tree = Node(bool, (dtype,), dtype, (tree,))
    if action in ("any", "all"):
        dtype = types.boolean
    elif action == "sum" and dtype == types.boolean:
        dtype = types.int64
    result = dtype if axis is None else types.Array(dtype, ndim - 1, "C")
    return Loop(Plan(action, tree, ndim, result, axis))


def _sum_along(array: Operand, axis: Operand) -> Loop | None:
    if not (array.is_array() and _fits(array)):
        return None
    ndim = array.kind.ndim
    if is_none(axis):
        return _reduction("sum", array)
    if not axis.isa(types.IntegerLiteral) or not -ndim <= axis.kind.literal_value < ndim:
        return None
    return _reduction("sum", array, axis.kind.literal_value % ndim if ndim > 1 else None)


def _assignment(array: Operand, index: Operand, value: Operand) -> Loop | None:
    """The loop for `a[:] = ...` or `table[i] = ...`."""
    parts = list(index.kind) if index.isa(types.BaseTuple) else [index.kind]
    integers = sum(isinstance(part, types.Integer) for part in parts)
    slices = sum(isinstance(part, types.SliceType) for part in parts)
    if not (array.is_array() and _fits(value)):
        return None
    if (
        integers + slices < len(parts)
        or len(parts) > array.kind.ndim
        or integers == array.kind.ndim
    ):
        return None
    return _stored("store", Call(operator.getitem, array, index), Leaf(value))


def _stored(action: str, target: Operand, tree: Tree) -> Loop | None:
    if not (target.is_array() and _fits(target) and target.kind.mutable):
        return None
    if _ndim(tree) > target.kind.ndim or narrows(_dtype(tree), target.kind.dtype):
        return None
    result = target.kind if action == "update" else types.none
    return Loop(Plan(action, tree, target.kind.ndim, result), target)


class LoopFuser:
    """Moves the loop that makes an array into the loop that is the array's only user.

    That is done within a block, and only past statements that cannot change an array.
    """

    def __init__(self, editor: Editor) -> None:
        lines = (line for block in editor.blocks.values() for line in block.body)
        self.mentions = collections.Counter(v.name for line in lines for v in line.list_vars())
        self.editor = editor
        self.waiting: dict[str, tuple[Loop, list[Any]]] = {}  # with the statements that make each

    def joined(self, loop: Loop) -> Loop:
        def grafted(leaf: Leaf) -> Tree:
            name = getattr(leaf.operand.variable, "name", "")
            if name not in self.waiting or leaf.column or leaf.operand in loop.target:
                return leaf
            part, lines = self.waiting[name]
            if part.plan.ndim != loop.plan.ndim:  # it would be worked out again for each row
                return leaf
            self.editor.body[:] = (line for line in self.editor.body if line not in lines)
            return part.plan.tree

        return Loop(loop.plan._replace(tree=_mapped(loop.plan.tree, grafted)), *loop.target)

    def note(self, statement: ir.Stmt, operation: str | None, loop: Loop | None) -> None:
        """Record a statement. `loop` is the loop that replaced it, if any."""
        if loop.target if loop else self._may_write(statement, operation):
            self.waiting.clear()
        elif self.mentions[statement.target.name] == 2:  # here, and in one use
            if loop and loop.plan.action == "new":
                self.waiting[statement.target.name] = loop, [self.editor.body[-1]]
            elif isinstance(statement.value, ir.Var) and statement.value.name in self.waiting:
                part, lines = self.waiting.pop(statement.value.name)
                self.waiting[statement.target.name] = part, [*lines, statement]

    def _may_write(self, statement: ir.Stmt, operation: str | None) -> bool:
        if not isinstance(statement, ir.Assign):
            return True
        value = statement.value
        match op_of(value):
            case "getattr":  # of a property
                owner = self.editor.operand(value.value).kind
                owner = getattr(owner, "type", owner)
                return isinstance(owner, Instance) and value.attr not in owner.fields
            case "call":
                return not (operation or "").startswith("math.") and operation not in READING
        return op_of(value) in ("inplace_binop", "iternext", "yield")
