"""An instructor's own exercise, whose tests are functions `test_*(student)` beside its stub."""

import ast
import inspect
import linecache
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from ..verdict import short
from .submission import Mistake, Submission

MODULE = "gym_bandits_extra_tests"


def tests_of(stub: Path) -> Path:
    return stub.with_name(f"test_{stub.name}")


def parsed(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_text("utf-8-sig"), path)
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"{path} is not Python in UTF-8: {error}") from error


def names_of_tests(path: Path) -> list[str]:
    """List a file's tests without running it. Refuse one that would pass or fail everybody."""
    functions = ast.FunctionDef, ast.AsyncFunctionDef
    tests = [
        n for n in parsed(path).body if isinstance(n, functions) and n.name.startswith("test_")
    ]
    if not tests:
        raise ValueError(f"{path} has no test. Write functions such as test_small(student).")
    names = [test.name for test in tests]
    for test in tests:
        if names.count(test.name) > 1:
            raise ValueError(f"{path} has two tests named {test.name}. Rename one.")
        required = len(test.args.posonlyargs + test.args.args) - len(test.args.defaults)
        if required != 1 or isinstance(test, ast.AsyncFunctionDef):
            raise ValueError(
                f"{path}, line {test.lineno}: a test is a plain function of the student's module "
                f"alone. Write def {test.name}(student)."
            )
    return names


def names_read(path: Path) -> set[str]:
    """The names that a file of tests may look up in a student's module."""
    nodes = list(ast.walk(parsed(path)))
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    return texts | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def load_check(stub: Path) -> Callable[[Submission], None]:
    """Load the tests at once, so that an error in their file is not blamed on a student."""
    path, module = tests_of(stub), ModuleType(MODULE)
    module.__file__, sys.modules[MODULE], before = str(path), module, set(sys.modules)
    sys.path.append(str(path.parent))
    try:
        exec(compile(parsed(path), path, "exec", dont_inherit=True, optimize=0), vars(module))
    finally:
        sys.path.remove(str(path.parent))
    for name in set(sys.modules) - before:  # a student may have a helper of the same name
        if Path(getattr(sys.modules[name], "__file__", None) or "").parent == path.parent:
            del sys.modules[name]
    tests = [getattr(module, name) for name in names_of_tests(path)]
    for test in filter(inspect.isgeneratorfunction, tests):
        raise ValueError(f"{path}: {test.__name__} yields, so none of it would run. Use assert.")

    def check(work: Submission) -> None:
        for test in tests:
            work.case = (inspect.getdoc(test) or test.__name__).partition("\n")[0]
            try:
                test(work.module())
            except AssertionError as error:
                stack = list(traceback.walk_tb(error.__traceback__))
                if any(work.owns(frame) for frame, _ in stack):
                    raise  # the student's own assert, whose message is no hint
                line = [n for frame, n in stack if frame.f_globals is vars(module)][-1]
                got = f"a failed assertion at {path.name}, line {line}"
                if not str(error):
                    got += f": `{short(linecache.getline(str(path), line))}`"
                raise Mistake("", got, short(str(error), 1000)) from None

    return check
