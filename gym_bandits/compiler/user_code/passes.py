"""The pipeline for users' code: the core pipeline, with a rule or a refusal for every operation.

No library function is left to numba unless a rule says that numba's version equals Python's.
"""

import operator
import sys
from collections import deque
from collections.abc import Sequence
from typing import Any

from numba import types

from gym_bandits.compiler.core import fusion
from gym_bandits.compiler.core.calls import (
    CONTEXT,
    RULES,
    STORES,
    Call,
    Editor,
    Operand,
    helper,
    op_of,
)
from gym_bandits.compiler.core.dispatch import (
    FAMILIES,
    Library,
    Method,
    NumbaTyping,
    RuleTyping,
    as_function,
    by_library,
    implementation,
    method_owner,
    name_of,
    not_none,
    operation,
    too_narrow,
)
from gym_bandits.compiler.core.internals import (
    FunctionPass,
    IRProcessing,
    PassManager,
    Signature,
    StateDict,
    errors,
    ir,
    register_pass,
)
from gym_bandits.compiler.core.numba_types import (
    NUMBER,
    Deque,
    Instance,
    NumbaType,
    non_optional,
)
from gym_bandits.compiler.core.pipeline import (
    Inference,
    OperationReplacer,
    Pipeline,
    variables_read,
)
from gym_bandits.compiler.user_code import (
    identity,
    lists,
    numpy_functions,  # noqa: F401 (it registers its rules)
)
from gym_bandits.compiler.user_code.global_generators import descend, own_generator
from gym_bandits.compiler.user_code.lists import empty
from gym_bandits.compiler.user_code.python_functions import overflow_checked
from gym_bandits.introspection import instructions

LIST_METHODS = "append appendleft count extend index insert reverse".split()  # noqa: SIM905
# The functions that may take a set, since its order does not matter to them.
ORDERLESS = "len", "bool", "set", "min", "max", "sorted", "sum"
TAKE_NONE = "operator.not_", "operator.truth", "builtins.bool", "builtins.print"


class UserTyping(RuleTyping):
    """Gives every operation the type of its implementation.

    With `exact`, NumPy itself computes all functions of arrays, so that they round as in Python.
    """

    def __init__(self, exact: bool) -> None:
        self.exact = exact

    def replaces(self, name: str, kinds: Sequence[NumbaType]) -> bool:
        return name not in identity.CLASS_TESTS and all(kind.is_precise() for kind in kinds)

    def implement(self, name: str, args: list[Operand], named: dict[str, Operand]) -> Operand:
        if (
            name in ("operator.eq", "operator.ne")
            and any(each.isa(types.Optional, types.NoneType) for each in args)
            and not any(isinstance(non_optional(each.kind), types.Array) for each in args)
        ):
            return identity.compared(name, *args)
        if name not in TAKE_NONE:
            # What is looked for or stored in a list may be None.
            holds = name in ("operator.contains", "operator.setitem") and not isinstance(
                non_optional(args[0].kind), types.Array
            )
            args = [*map(not_none, args[:-1] if holds else args), *(args[-1:] if holds else [])]
            named = {key: not_none(value) for key, value in named.items()}
        home, _, short = as_function(name).rpartition(".")
        if home in FAMILIES:
            home, args = FAMILIES[home], [Call(own_generator, FAMILIES[home]), *args]
        elif short == "rvs" and "random_state" not in named:
            named = named | {"random_state": Call(own_generator, "legacy")}
        name = f"{home}.{short}"
        orderless = short in ORDERLESS or (home == "operator" and short != "iterate")
        if any(each.isa(types.Set) for each in args) and not orderless:
            raise errors.TypingError("a set has another order in compiled code: use a list")
        rounds = name.startswith(("numpy.", "operator.matmul")) and any(a.is_array() for a in args)
        found = by_library(name, args, named) if self.exact and rounds else None
        return found or implementation(name, args, named, may_call_python=True)

    def resolve_value_type(self, value: object) -> NumbaType:
        name = name_of(value)
        if name is None or name in identity.CLASS_TESTS:
            return super().resolve_value_type(value)
        if (value is deque or not isinstance(value, type)) and name not in RULES:
            return Library(name)
        try:
            return CONTEXT.resolve_value_type(value)
        except ValueError:
            return Library(name)

    def resolve_getattr(self, kind: NumbaType, name: str) -> NumbaType:
        this = non_optional(kind)
        if isinstance(kind, types.Module) and name_of(getattr(kind.pymod, name, None)):
            return self.resolve_value_type(getattr(kind.pymod, name))
        if isinstance(kind, Library | types.Function) and operation(kind):
            return Library(f"{operation(kind)}.{name}")
        if isinstance(this, types.Set) and name == "pop":
            return Method(kind, name)
        if isinstance(this, Deque) and name == "maxlen":
            return types.Optional(types.int64)
        if isinstance(this, Deque) and name in ("copy", "extend", "insert", "sort"):
            return Method(kind, name)
        if isinstance(this, types.List) and name in (*LIST_METHODS, "copy"):
            return CONTEXT.resolve_getattr(
                kind, name.removesuffix("left") if isinstance(this, Deque) else name
            )
        if callable(getattr(method_owner(this)[1], name, None)):
            return Method(kind, name)
        return CONTEXT.resolve_getattr(kind, name)

    def resolve_function_type(
        self, callee: Any, args: Sequence[NumbaType], named: dict[str, NumbaType]
    ) -> Signature | None:
        if operation(callee) in identity.CLASS_TESTS:
            return types.boolean(*args)
        return super().resolve_function_type(callee, args, named)

    def resolve_setitem(self, *kinds: NumbaType) -> Signature | None:
        if self.replaces("operator.setitem", kinds) and not isinstance(kinds[0], types.List):
            return super().resolve_setitem(*kinds)
        if isinstance(kinds[0], types.DictType) or not kinds[0].is_precise():
            return CONTEXT.resolve_setitem(*kinds)
        return types.none(*kinds)  # a list is widened afterwards, if it has to be

    def resolve_setattr(self, kind: NumbaType, name: str, value: NumbaType) -> Any:
        """Code that reads an attribute may not even have types until the attribute is widened."""
        if isinstance(kind, Instance) and value.is_precise():
            field = kind.fields.get(name)
            unknown = field is None or (field == types.Optional(types.int64))
            if unknown and (
                field is None or not isinstance(non_optional(value), (*NUMBER, types.NoneType))
            ):
                raise too_narrow(kind, name, value)
        return CONTEXT.resolve_setattr(kind, name, value)


class UserOperationReplacer(OperationReplacer):
    """Also handles deques, tests of a value's class, overflow and recursion."""

    def expression(self, value: ir.Expr, kind: NumbaType) -> None:
        statement, op = self.statement, op_of(value)
        if op == "unary" and value.fn is operator.invert:
            identity.check_inversion(self, self.operand(value.value))
        if isinstance(kind, Library):
            statement.value, self.changed = ir.Const(None, statement.loc), True
        elif op == "getattr" and isinstance(non_optional(self.operand(value.value).kind), Deque):
            if value.attr == "maxlen":
                self.replace(Call(lists.maxlen_or_none, self.operand(value.value)))
            elif value.attr.startswith("append") or isinstance(kind, Method):
                statement.value, self.changed = value.value, True
        else:
            super().expression(value, kind)

    def call(self, call: ir.Expr, callee: NumbaType) -> None:
        if isinstance(callee, types.BoundFunction) and isinstance(callee.this, Deque):
            method, args = self.definition(call.func).attr, map(self.operand, call.args)
            if method.startswith("append"):
                self.replace(Call(vars(lists)[method], Operand(callee.this, call.func), *args))
        elif operation(callee) is None:
            self.call_users_function(callee)
        else:
            super().call(call, callee)

    def call_users_function(self, callee: NumbaType) -> None:
        # numba works out an array expression only at its last operator, but the call may change
        # the arrays in it. A part that passes through a second variable is worked out in its place.
        for earlier in [each for each in self.body if op_of(getattr(each, "value", None))]:
            target = earlier.target
            if target.is_temp and isinstance(self.state.typemap.get(target.name), types.Array):
                earlier.target = self.variable()
                self.body.insert(
                    self.body.index(earlier) + 1, ir.Assign(earlier.target, target, target.loc)
                )
                self.changed = True
        if isinstance(callee, types.RecursiveCall):
            self.emit(Call(descend, 1))
            self.body.append(self.statement)
            self.emit(Call(descend, -1))
            self.kept = False

    def implement(
        self, name: str, args: list[Operand], named: dict[str, Operand]
    ) -> Operand | None:
        if name in identity.CLASS_TESTS:
            return identity.class_test(self, name, *args)
        found = super().implement(name, args, named)
        if found is None or isinstance(found, fusion.Loop):
            return found
        return overflow_checked(found, self.has_numpy_scalar(args))

    def has_numpy_scalar(self, args: list[Operand]) -> bool:
        numbers = (each for each in args if each.isa(NUMBER) and each.variable is not None)
        return any(identity.is_numpy_scalar(self, each.variable) for each in numbers)


@register_pass(mutates_CFG=True, analysis_only=False)
class _UserInference(Inference):
    _name = "gym_bandits_user_inference"

    def run_pass(self, state: StateDict) -> bool:
        typing = UserTyping(state.func_id.func.exact)
        identity.prune_none_tests(Editor(state))
        prepare(state)
        if {"isinstance", "hasattr"} & set(state.func_id.code.co_names):
            self.infer(state, typing, partly=True)
            identity.prune(Editor(state))
        self.infer_until_stable(state, typing, lists.Widener)
        UserOperationReplacer(state).run(typing)
        self.infer(state, NumbaTyping())
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class _CheckLocals(FunctionPass):
    _name = "gym_bandits_check_locals"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: StateDict) -> bool:
        check_locals(state)
        return True


class UserPipeline(Pipeline):
    """Compiles code that is not trusted."""

    checks_bounds = True
    inference = _UserInference

    def add_passes(self, passes: PassManager) -> None:
        passes.add_pass_after(_CheckLocals, IRProcessing)


# Edits that come before type inference.


@helper
def _bound(assigned: bool) -> None:
    if not assigned:
        raise UnboundLocalError("a local variable is read before it is assigned")


def _call_of(editor: Editor, function: Any, argument: Any) -> Any:
    where = editor.statement.loc
    callee = editor.assign(ir.Global("function", function, where))
    return ir.Expr.call(callee, [argument], [], where)


def check_locals(state: StateDict) -> None:
    """numba reads a local variable that was never assigned as 0. Keep a flag for it instead."""
    code, blocks = state.func_id.code, state.func_ir.blocks
    names = {*code.co_varnames, *code.co_cellvars}
    if sys.version_info >= (3, 12):  # which also reads the variables that a comprehension hides
        doubtful = {step.argval for step in instructions(code) if step.opname == "LOAD_FAST_CHECK"}
        names &= doubtful | set(code.co_cellvars)

    def assigned(statement: ir.Stmt) -> set[str]:
        return {statement.target.unversioned_name} if isinstance(statement, ir.Assign) else set()

    # What is surely assigned when each block starts.
    sure: dict[int, set[str]] = {label: set(names) for label in blocks} | {min(blocks): set()}
    work = list(blocks)
    while work:
        block = blocks[label := work.pop()]
        after = sure[label].union(*map(assigned, block.body))
        for following in block.terminator.get_targets():
            if not sure[following] <= after:
                sure[following] &= after
                work.append(following)
    doubts: dict[int, set[str]] = {}
    for label, block in blocks.items():
        for statement in block.body:
            read = {variable.unversioned_name for variable in variables_read(statement)}
            doubts[id(statement)] = (read & names) - sure[label]
            sure[label] |= assigned(statement)

    entry, editor = blocks[min(blocks)], Editor(state)
    flags = {
        name: entry.scope.redefine(f"has_{name}", entry.loc, rename=True)
        for name in sorted(set().union(*doubts.values()))
    }
    for statement in editor.statements():
        for name in sorted(doubts[id(statement)]):
            editor.assign(_call_of(editor, _bound, flags[name]))
        for name in assigned(statement) & flags.keys():
            editor.assign(ir.Const(True, statement.loc, use_literal_type=False), flags[name])
    entry.body[:0] = [ir.Assign(ir.Const(False, f.loc, False), f, f.loc) for f in flags.values()]


def prepare(state: StateDict) -> None:
    """Make `2 ** -k` a float, and give a `[]` that is only passed on the narrowest item type."""
    editor, otherwise = Editor(state), set()
    for statement in editor.statements():
        value: Any = getattr(statement, "value", None)
        if isinstance(statement, (*STORES, ir.SetAttr)):
            otherwise.add(statement.target.name)
        elif op_of(value) not in ("call", "build_list"):
            otherwise.update(variable.name for variable in variables_read(statement))
    for statement in editor.statements():
        value, where = getattr(statement, "value", None), statement.loc
        if op_of(value) == "build_list" and not value.items:
            if statement.target.name not in otherwise:
                unbounded = editor.assign(ir.Const(-1, where))
                statement.value = _call_of(editor, empty(types.List(types.boolean)), unbounded)
        elif op_of(value) == "binop" and value.fn is operator.pow:
            exponent = editor.definition(value.rhs)
            if op_of(exponent) == "unary" and exponent.fn is operator.neg:
                one = editor.assign(ir.Const(1.0, where))
                value.lhs = editor.assign(ir.Expr.binop(operator.mul, value.lhs, one, where))
