"""Rewrite the syntax that numba cannot read into syntax that it can."""

import __future__

import ast
import dis
import inspect
import linecache
import sys
from types import CodeType, FunctionType
from typing import Any

from gym_bandits.compiler.refusals import Refusal
from gym_bandits.introspection import codes, enclosed

# Calls that use up a generator expression at once, so that a list serves as well.
EAGER_CALLS = "sum max min list sorted set fsum prod mean fmean extend".split()  # noqa: SIM905
HANDLING = "PUSH_EXC_INFO", "SETUP_FINALLY", "SETUP_WITH"  # the last two are Python 3.10's
EMPTY_HANDLER = b"\x80\0\0\0"  # covers no instruction. numba expects a generator to have one.


def needs_source(code: CodeType) -> bool:
    """Whether a function may use `super()`, `key=`, a generator expression or `np.errstate`."""
    inner = codes(code)
    names = {name for each in inner for name in each.co_names}
    keyed = any(isinstance(c, tuple) and "key" in c for each in inner for c in each.co_consts)
    generators = any(each.co_flags & inspect.CO_GENERATOR for each in inner[1:])
    return keyed or generators or "__class__" in code.co_freevars or "errstate" in names


def without_handlers(code: CodeType) -> CodeType:
    """Refuse `try`, and remove the exception handlers that Python adds by itself.

    Compiled code cannot catch an error properly: it would leak whatever the failed operation held,
    and it does not raise just where Python does, as for `1 / 0`. From Python 3.12 on, each
    comprehension has a handler that only restores a variable. numba takes some of those for a `try`
    that never ends, and then ignores all later errors.
    """
    for step in dis.get_instructions(code):
        if step.opname in HANDLING:
            line = next(line for _, end, line in code.co_lines() if line and end > step.offset)
            raise Refusal("replace `try` or `with` by an `if`", code.co_filename, line)
    inner = (without_handlers(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    table: Any = {"co_exceptiontable": EMPTY_HANDLER} if sys.version_info >= (3, 12) else {}
    return code.replace(co_consts=tuple(inner), **table)


def rewritten(function: FunctionType, cls: type) -> FunctionType:
    """An equivalent function, as a method of `cls`, with no syntax that numba rejects."""
    code = function.__code__
    if not needs_source(code):
        return function
    scope = function.__globals__ | enclosed(function)
    definition, home = _definition(code)
    # Inside a class of the same name, private names are mangled as they were.
    module = ast.parse(f"class {home}: pass")
    vars(module.body[0])["body"] = [_Rewriter(code, scope, cls).visit(definition)]
    compiled = compile(ast.fix_missing_locations(module), code.co_filename, "exec")
    body = next(each for each in codes(compiled)[2:] if each.co_name == code.co_name)
    if body.co_freevars:
        raise Refusal("super() can only call a method", code.co_filename, body.co_firstlineno)
    return FunctionType(body, scope)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, code: CodeType, scope: dict[str, Any], cls: type) -> None:
        self.code, self.scope, self.cls = code, scope, cls

    def call(self, function: Any, *args: ast.expr) -> ast.Call:
        name = f"{function.__name__} {len(self.scope)}"
        self.scope[name] = function
        return ast.Call(ast.Name(name, ast.Load()), list(args), [])

    def visit_With(self, node: ast.With) -> Any:
        """Compiled code never warns, so it has nothing to silence."""
        self.generic_visit(node)
        for item in node.items:
            match item.context_expr:
                case ast.Call(function, [], keywords) if ast.unparse(function).endswith("errstate"):
                    if all(ast.unparse(k.value) in ("'ignore'", "'warn'") for k in keywords):
                        continue
            raise Refusal("only a silencing np.errstate can be used", *self.at(node))
        return node.body

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> Any:
        raise Refusal("a generator expression cannot be used here: write [...]", *self.at(node))

    def visit_Call(self, node: ast.Call) -> Any:
        name = ast.unparse(node.func)
        if node.args and isinstance(lazy := node.args[0], ast.GeneratorExp):
            node.args[0] = eager = ast.copy_location(ast.ListComp(lazy.elt, lazy.generators), lazy)
            if name in ("any", "all", "next") and name not in self.scope:
                return self.visit(
                    ast.copy_location(self.stopping(name, eager, node.args[1:]), node)
                )
            if name.rpartition(".")[2] not in (
                ("fromiter",) if name.startswith(("np.", "numpy.")) else EAGER_CALLS
            ):
                node.args[0] = lazy
        self.generic_visit(node)
        named = {keyword.arg: keyword.value for keyword in node.keywords}
        match node:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super"), args), method)):
                after = self.scope[ast.unparse(args[0]) if args else "__class__"]
                node.func = self.call(getattr(super(after, self.cls), method)).func
                node.args.insert(0, ast.Name(self.code.co_varnames[0], ast.Load()))
            case ast.Call(ast.Name("max" | "min"), args) if set(named) == {"key"}:
                items = args[0] if len(args) == 1 else ast.List(args, ast.Load())
                pairs = self.pairs(items, named["key"])
                return self.call(_extreme, pairs, ast.Constant(name == "max"))
            case ast.Call(ast.Name("sorted"), [items]) | ast.Call(ast.Attribute(items, "sort"), []):
                if "key" in named:
                    reverse = named.get("reverse", ast.Constant(False))
                    ordered = self.call(_ordered, self.pairs(items, named["key"]), reverse)
                    return ordered if name == "sorted" else self.call(_refill, items, ordered)
        return node

    def pairs(self, items: ast.expr, key: ast.expr) -> ast.expr:
        """`[(key(item), item) for item in items]`."""
        name = key.args.args[0].arg if isinstance(key, ast.Lambda) else "each item"
        item = ast.Name(name, ast.Load())
        match key:
            case ast.Lambda(ast.arguments([], [_]), value):
                pass
            case ast.Attribute(owner, "__getitem__"):
                value = ast.Subscript(owner, item, ast.Load())
            case _:
                value = ast.Call(key, [item], [])
        loop = ast.comprehension(ast.Name(name, ast.Store()), items, [], 0)
        return ast.ListComp(ast.Tuple([value, item], ast.Load()), [loop])

    def stopping(self, name: str, found: ast.ListComp, default: list[ast.expr]) -> ast.expr:
        """Rewrite `any`, `all` or `next` as a comprehension that stops at the deciding item."""
        done = ast.Name("done yet", ast.Load())
        if name != "next":
            test = found.elt if name == "any" else ast.UnaryOp(ast.Not(), found.elt)
            found.generators[-1].ifs.append(test)
            found.elt = ast.Constant(name == "any")
            default = [ast.Constant(name == "all")]
        for loop in found.generators:
            loop.ifs.insert(0, self.call(_waiting, done))
        flags = ast.List([ast.List([ast.Constant(False)], ast.Load())], ast.Load())
        found.generators.insert(0, ast.comprehension(ast.Name(done.id, ast.Store()), flags, [], 0))
        found.elt = self.call(_taken, done, found.elt)
        return self.call(_first_or if default else _first, found, *default)

    def at(self, node: Any) -> tuple[str, int]:
        return self.code.co_filename, node.lineno


# What the rewritten code calls. It is compiled as a user's is.


def _extreme(pairs: list[Any], largest: bool) -> Any:
    if len(pairs) == 0:
        raise ValueError("max() or min() of an empty sequence")
    top, best = pairs[0]
    for key, item in pairs:
        if key > top if largest else key < top:
            top, best = key, item
    return best


def _ordered(pairs: list[Any], reverse: bool) -> list[Any]:
    keys = [(pairs[i][0], -i if reverse else i) for i in range(len(pairs))]
    return [pairs[abs(key[1])][1] for key in sorted(keys, reverse=reverse)]


def _refill(items: list[Any], others: list[Any]) -> None:
    for i in range(len(items)):
        items[i] = others[i]


def _waiting(done: list[bool]) -> bool:
    return not done[0]


def _taken(done: list[bool], item: Any) -> Any:
    done[0] = True
    return item


def _first(items: list[Any]) -> Any:
    if len(items) == 0:
        raise StopIteration
    return items[0]


def _first_or(items: list[Any], default: Any) -> Any:
    return items[0] if len(items) else default


def _definition(code: CodeType) -> tuple[ast.FunctionDef, str]:
    """A function's source and its class's name, provided that it is what Python compiled."""
    file, first = code.co_filename, code.co_firstlineno
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:  # the file has changed, which is reported below
        tree = ast.Module([], [])
    # A notebook compiles each statement on its own, which gives slightly other bytecode.
    alone = [each for each in tree.body if each.lineno <= first <= (each.end_lineno or 0)]
    flags = code.co_flags & __future__.annotations.compiler_flag
    versions = (compile(ast.Module(body, []), file, "exec", flags) for body in (alone, tree.body))
    if any(code in codes(version) for version in versions):
        home = "_"
        for node in ast.walk(alone[0]):
            if isinstance(node, ast.ClassDef) and node.lineno <= first <= (node.end_lineno or 0):
                home = node.name
            if isinstance(node, ast.FunctionDef):
                top = node.decorator_list[0].lineno if node.decorator_list else node.lineno
                if top == first:
                    return node, home
    raise Refusal(
        f"the source of {code.co_name} is missing or has changed, and is needed for super(), key= "
        f"and generators: import it again, or write Base.{code.co_name}(self, ...) and loops",
        file,
        first,
    )
