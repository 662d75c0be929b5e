"""Find the calls of `exercises.check` in a notebook's cell, without running it."""

import ast
import re
from collections.abc import Iterator

ANY_EXERCISE = 0  # stands for a number that only running the notebook would tell
NUMBERS = range(1, 1000)
BARE_CALL = re.compile(r"^(?:[\w.]*exercises\.)?check\( *(?:number *= *)?(\d+) *[,)]", re.M)


def in_text(source: str) -> list[int]:
    """The exercises that a cell with a syntax error would check."""
    return [int(number) for number in BARE_CALL.findall(source)]


def in_tree(cell: ast.AST) -> list[int]:
    """The exercises that a cell checks, also within a `print`, an assignment or a loop."""
    nodes = list(executed(cell))
    loops = [node for node in nodes if isinstance(node, ast.For | ast.comprehension)]
    checked: list[int] = []
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        function = ast.unparse(call.func)
        given = call.args or [each.value for each in call.keywords if each.arg == "number"]
        if function.rpartition(".")[2] != "check" or not given:
            continue
        over = [loop.iter for loop in loops if ast.unparse(loop.target) == ast.unparse(given[0])]
        try:
            checked += [number for each in over or given[:1] for number in _numbers(each)]
        except (ValueError, TypeError):
            if function.endswith("exercises.check"):  # and so not a student's own `check`
                checked.append(ANY_EXERCISE)
    return checked


def executed(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes outside the bodies of functions."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            yield from executed(child)


def _numbers(node: ast.expr) -> list[int]:
    """The numbers in a literal or a `range` of literals. Anything else raises `ValueError`."""
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "range":
        values = range(*map(ast.literal_eval, node.args))
    else:
        values = ast.literal_eval(node)
    several = isinstance(values, range | list | tuple | set)
    return [number for number in NUMBERS if number in (values if several else [values])]
