"""Read a handed-in notebook or .py file into statements, without running any of it."""

import __future__

import ast
import contextlib
import copy
import dis
import functools
import importlib.util
import json
import linecache
import re
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType

from . import check_calls

MAX_FILE_BYTES = 50 * 10**6
MAX_CODE_BYTES = 10**6
PYTHON = "Python {}.{}".format(*sys.version_info)
ALWAYS = "*"  # stands for unknown names, as `import *` binds. Every exercise needs such statements.

DEFS = ast.FunctionDef, ast.ClassDef
# Magics that run their code in the notebook's own namespace. `%%timeit` and `%%script` do not.
RUNS_ITS_CODE = "capture", "debug", "prun", "time"
MAGIC_CALL = re.compile(r"get_ipython\(\)\.(system|getoutput|magic|run_line_magic|run_cell_magic)")
ASSIGNED_MAGIC = re.compile(r"^([ \t]*\w[\w, .]*= *)(%\w+|!)(.*)$(?<!\\)", re.M)
BARE_PIP = re.compile(r"^(?=pip3? install )", re.M)
LEADING_COMMENTS = re.compile(r"(?:[ \t]*(?:#.*)?\n)*")
CELL_MAGIC = re.compile(r"^[ \t]*%%(\w+)", re.M)
EXPORTED_CELL = re.compile(r"^(?=# In\[[ \d]*\]:$)", re.M)  # as Jupyter marks one in a .py file


@dataclass(frozen=True)
class Statement:
    """One statement at the top level, or a whole cell that Python cannot read.

    Attributes:
        cell: The cell's number, counted from 1 with text cells included.
        text: The code in a form that ignores comments and layout.
        code: The compiled statement, or the error that reading the cell raised.
        binds: The global names that it assigns.
        changes: The global names whose objects it changes, as `table.append(1)` does.
        uses: The global names that it reads.
        assigns_when_called: The names that a function assigns through `global`.
        methods: The methods that it writes or adds to a class, such as "MyUCB.act".
        imports: What it imports, by the original names rather than those after `as`.
        mentions: The modules that it imports anywhere, and the names that it may take from one.
        is_def: Whether it is a `def` or a `class`.
        is_block_or_call: Whether it is a loop, an `if` or the like, or a bare call.
    """

    cell: int
    text: str
    code: CodeType | Exception
    binds: frozenset[str]
    changes: frozenset[str] = frozenset()
    uses: frozenset[str] = frozenset()
    assigns_when_called: frozenset[str] = frozenset()
    methods: frozenset[str] = frozenset()
    imports: tuple[str, ...] = ()
    mentions: frozenset[str] = frozenset()
    is_def: bool = True
    is_block_or_call: bool = False

    @property
    def affects(self) -> frozenset[str]:
        return self.binds | self.changes


@dataclass(frozen=True)
class Program:
    """What marking needs from a file. A .py file is one cell, unless Jupyter exported it."""

    cells: list[str]
    statements: list[Statement]  # from the top down
    checks: dict[int, int]  # for each exercise's number, the last cell that checks it
    skipped: list[tuple[int, str, frozenset[str]]]  # a cell, its magic, and the names under that


def is_notebook(path: Path) -> bool:
    return path.suffix.casefold() == ".ipynb"


def defined_in(source: str) -> frozenset[str]:
    """The names after an unindented `def` or `class`, even in code that Python cannot read."""
    return frozenset(re.findall(r"^(?:def|class)\s+(\w+)", source, re.M))


def cells_of(path: Path) -> list[str]:
    """A file's code.

    Raises:
        UnicodeError: If a .py file is not in UTF-8, nor in an encoding that it declares.
        ValueError: If the file is too large, or is a damaged notebook.
    """
    too_large = ValueError(
        f"{path.name} is too large. The limits are {MAX_CODE_BYTES // 10**6} MB of code, and "
        f"{MAX_FILE_BYTES // 10**6} MB for a notebook with its outputs, which you can clear."
    )
    if path.stat().st_size > (MAX_FILE_BYTES if is_notebook(path) else MAX_CODE_BYTES):
        raise too_large
    if not is_notebook(path):
        try:
            return EXPORTED_CELL.split(importlib.util.decode_source(path.read_bytes()), 1000)
        except (SyntaxError, ValueError, LookupError) as error:
            raise UnicodeError(
                f"Python cannot decode {path.name}. Save the file again with the encoding UTF-8."
            ) from error
    try:
        cells = json.loads(path.read_bytes())["cells"]
        sources = ["".join(cell["source"]) if cell["cell_type"] == "code" else "" for cell in cells]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise ValueError(
            f"{path.name} is damaged, or is no notebook. Save it again from Jupyter or Colab."
        ) from error
    if sum(map(len, sources)) > MAX_CODE_BYTES:
        raise too_large
    return [source.replace("\r\n", "\n") for source in sources]


def read(path: Path, cells: list[str] | None = None) -> Program:
    """Split a file into statements. Given its `cells`, the file itself is not opened."""
    program = Program(cells_of(path) if cells is None else cells, [], {}, [])
    lines_above = 0
    for cell, source in enumerate(program.cells, 1):
        filename = f"{path}, cell {cell}" if is_notebook(path) else str(path)
        statements, checked = _read_cell(source, filename, cell, lines_above)
        program.statements.extend(statements)
        program.checks.update(dict.fromkeys(checked, cell))
        magics = [name for name in CELL_MAGIC.findall(source) if name not in RUNS_ITS_CODE]
        if magics and not statements:
            program.skipped.append((cell, magics[0], defined_in(source)))
        if is_notebook(path):
            linecache.cache[filename] = len(source), None, source.split("\n"), filename
        else:
            lines_above += source.count("\n")
    return program


@functools.cache
def in_stub(source: str) -> list[Statement]:
    """The statements in an exercise's stub."""
    return _read_cell(source, "<stub>", 0, 0)[0]


def own_names(stub: str) -> list[str]:
    """The names that a stub defines, without those that it imports."""
    own = (each for each in in_stub(stub) if not each.imports and not each.is_block_or_call)
    return [name for each in own for name in sorted(each.binds)]


def _read_cell(
    source: str, filename: str, cell: int, lines_above: int
) -> tuple[list[Statement], list[int]]:
    """A cell's statements, and the numbers of the exercises that it checks."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as the warning about "\d" in a string
        try:
            tree = _parse("\n" * lines_above + source, filename)
            checked = check_calls.in_tree(tree)
            found = [
                _statement(each, filename, cell) for node in tree.body for each in _split(node)
            ]
            return [each for each in found if each.affects or each.uses], checked
        except Exception as error:  # whatever a file holds, it must not stop the marking
            return [Statement(cell, source, error, defined_in(source))], check_calls.in_text(source)


def _parse(source: str, filename: str) -> ast.Module:
    """The Python code that a cell runs in the notebook's namespace, by IPython's own rules."""
    try:
        tree = ast.parse(source, filename)
    except SyntaxError as error:
        from IPython.core.inputtransformer2 import TransformerManager  # slow, and seldom needed

        # Colab allows comments above a cell magic. Blank lines keep the line numbers.
        code = LEADING_COMMENTS.sub("", source, count=1)
        padding = "\n" * (source.count("\n") - code.count("\n"))
        code = ASSIGNED_MAGIC.sub(_as_call, code)  # which Colab's IPython misses on Python 3.12+
        code = BARE_PIP.sub("!", code)
        try:
            code = TransformerManager().transform_cell(code)
        except SyntaxError:  # from its tokenizer, which does not name the file
            raise error from None
        tree = ast.parse(padding + code, filename)
    return _WithoutMagics(filename).visit(tree)


def _as_call(match: re.Match[str]) -> str:
    target, magic, rest = match.groups()
    return f"{target}get_ipython().run_line_magic({magic[1:]!r}, {rest!r})"


@dataclass
class _WithoutMagics(ast.NodeTransformer):
    """Replace shell commands and magics by `pass`, but keep the code that a magic runs."""

    filename: str

    def visit_Expr(self, node: ast.Expr | ast.Assign) -> ast.AST | list[ast.stmt]:
        call = node.value
        if not (isinstance(call, ast.Call) and MAGIC_CALL.fullmatch(ast.unparse(call.func))):
            return node
        body = []
        match [each.value for each in call.args if isinstance(each, ast.Constant)]:
            case [name, _, str(cell)] if name in RUNS_ITS_CODE:
                body = _parse("\n" * node.lineno + cell, self.filename).body
            case ["time", str(line)]:
                targets = "".join(f"{ast.unparse(t)} = " for t in getattr(node, "targets", []))
                with contextlib.suppress(SyntaxError):  # it times a magic, or nothing
                    body = ast.parse("\n" * (node.lineno - 1) + targets + line.strip()).body
        return body or ast.copy_location(ast.Pass(), node)

    visit_Assign = visit_Expr


def _split(node: ast.stmt) -> Iterator[ast.stmt]:
    """Split `import a, b`, so that one can fail without the other. Drop a script's main block."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            single = copy.copy(node)
            single.names = [alias]
            yield single
    elif isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
        yield from node.orelse
    else:
        yield node


def _statement(node: ast.stmt, filename: str, cell: int) -> Statement:
    flags = __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    code = compile(ast.Module([node], []), filename, "exec", flags, dont_inherit=True)
    binds: set[str] = set()
    uses: set[str] = set()
    assigns_when_called: set[str] = set()
    for step in dis.get_instructions(code):
        if step.opname in ("STORE_NAME", "STORE_GLOBAL"):
            binds.add(step.argval)
        elif step.opname in ("LOAD_NAME", "LOAD_GLOBAL") and step.argval not in binds:
            uses.add(step.argval)
    for step in _nested_steps(code):
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS"):
            uses.add(step.argval)
        elif step.opname == "STORE_GLOBAL":
            assigns_when_called.add(step.argval)
    executed = [node] if isinstance(node, DEFS) else list(check_calls.executed(node))
    imports = tuple(each.name for each in executed if isinstance(each, ast.alias))
    changed = [target for each in executed for target in _changed_by(each)]
    changes = {ALWAYS if each.startswith("sys.path") else each.split(".")[0] for each in changed}
    has_body = hasattr(node, "body") or hasattr(node, "cases")
    methods = frozenset(_methods(node))
    return Statement(
        cell,
        _normalized(node),
        code,
        frozenset(binds - {"__annotations__", "__conditional_annotations__"}),
        frozenset(changes | {ALWAYS}.intersection(imports)),
        frozenset(uses),
        frozenset(assigns_when_called),
        methods,
        imports,
        frozenset(uses.union(_imported_names(node))),
        is_def=isinstance(node, DEFS),
        is_block_or_call=isinstance(node, ast.Expr) or (has_body and not isinstance(node, DEFS)),
    )


def _imported_names(tree: ast.AST) -> Iterator[str]:
    """The names in imports, and the attributes of anything that may be a module."""
    for node in ast.walk(tree):
        match node:
            case ast.alias(name) | ast.ImportFrom(str(name)):
                yield name
            case ast.Attribute(ast.Name(owner), name) if owner != "self":
                yield name


def _nested_steps(code: CodeType) -> Iterator[dis.Instruction]:
    """The instructions of the functions and classes inside `code`."""
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from dis.get_instructions(inner)
            yield from _nested_steps(inner)


def _changed_by(node: ast.AST) -> Iterator[str]:
    """What this node assigns into or calls a method of, as a dotted name such as "MyUCB.act"."""
    match node:
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            yield ast.unparse(node).replace("[", ".")
        case ast.Expr(ast.Call(ast.Attribute() as method)):
            yield ast.unparse(method).replace("[", ".")
        case ast.Expr(ast.Call(ast.Name("setattr"), [owner, name, _])):
            yield f"{ast.unparse(owner)}.{getattr(name, 'value', '')}"
        case ast.FunctionDef(name, decorator_list=[ast.Call(args=[ast.Name(owner)]), *_]):
            yield f"{owner}.{name}"  # as in @add_to_class(MyUCB)


def _methods(node: ast.stmt) -> Iterator[str]:
    """The methods in a class, except for stubs, or what a statement may add to one as a method."""
    match node:
        case ast.ClassDef():
            for each in node.body:
                if isinstance(each, ast.FunctionDef) and "NotImplementedError" not in ast.dump(
                    each
                ):
                    yield f"{node.name}.{each.name}"
        case ast.FunctionDef():
            yield from _changed_by(node)
        case ast.Assign(value=value) | ast.Expr(ast.Call(ast.Name("setattr"), [_, _, value])):
            if re.match(
                r"lambda\b|(staticmethod|classmethod|property)\(|[\w.]+$", ast.unparse(value)
            ):
                targets = (
                    [] if isinstance(value, ast.Constant) else getattr(node, "targets", [node])
                )
                yield from (name for each in targets for name in _changed_by(each))


def _normalized(tree: ast.AST) -> str:
    """Dump `tree` without comments, docstrings or layout. This removes the tree's docstrings."""
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [
                s
                for s in body
                if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))
            ]
    return ast.dump(tree)
