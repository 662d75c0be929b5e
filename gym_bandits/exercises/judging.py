"""Load a student's file, run its check, and put whatever goes wrong into words."""

import dataclasses
import linecache
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import FrameType, ModuleType
from typing import Protocol

from gym_bandits.agents.base import ResetNeeded

from . import reader
from .answer import Answer
from .catalogue import EXERCISES, Exercise
from .checks import instructor
from .checks.submission import Mistake, Submission
from .checks.trial import NOT_CALLED, indexes_by_obs
from .reader import PYTHON
from .verdict import FAILED, NOT_STARTED, PASSED, Verdict, short

WHILE_LOADING = "This happened in a definition that the exercise needs. Nothing else is run."
BY_OBS = "update uses `obs`, which is always 0 here, where it needs the pulled arm, `action`."
FUNCTION = r"'(\w*function_or_method|[\w.]*\.cython_\w+|method|function)'"
STANDARD_MODULE = f"(from|module) '({'|'.join(sorted(sys.stdlib_module_names))})'"
# Classes that the checks hand to a student's code, whose names would mean nothing to the student.
OUR_ENV = r"'(RecordingEnv|TimeLimit|OrderEnforcing|PassiveEnvChecker)' object"
OUR_AGENT = r"'(ScriptedAgent|InnerAgent)' object"
NOTEBOOK_ONLY = "This line works only in a running notebook. Remove it."
SANDBOXED = "Marked code can read only its own folder, and has no network and no subprocesses."
UNSET = r"no attribute '(\w+)'.*\bself\.\1\b"

# An error is explained by the first row whose type fits, and whose pattern is in its message
# followed by the student's line. A hint must hold for all code that fits its row.
HINTS: list[tuple[type[BaseException], str, str]] = [
    (SystemExit, "", "Your code exits Python, which ends the check too. Remove that call."),
    (EOFError, "", "Nobody can answer input() during a check. Use the arguments instead."),
    (MemoryError, "", "Your code ran out of memory. Does something grow without end?"),
    (RecursionError, "", "A function calls itself without end."),
    (PermissionError, "", SANDBOXED),
    (NameError, "'get_ipython'", NOTEBOOK_ONLY),
    (NameError, "", "Check the spelling, a missing `self.` and a missing import."),
    (ModuleNotFoundError, "", "Import only what is installed, or is in the same folder."),
    (ImportError, STANDARD_MODULE, f"Check the spelling, and that {PYTHON} has this name."),
    (AttributeError, STANDARD_MODULE, f"Check the spelling, and that {PYTHON} has this name."),
    (TypeError, FUNCTION, NOT_CALLED),
    (AttributeError, FUNCTION, NOT_CALLED),
    (IndexError, "only integers|must be of integer", "An index must be an int, not a float."),
    (IndexError, "out of (range|bounds)", "Indices run from 0 to size - 1, on each axis."),
    (TypeError, "bitwise_xor|for \\^", "In Python, a power is ** and not ^."),
    (Exception, "interpreted as an integer|to be an integer", "A size must be an int. Use int()."),
    (ValueError, "n_arms=.* contradicts", "A task's n_arms and action_space must agree. Set both."),
    (
        ValueError,
        r"unpack.*\.(reset|step)\(",
        "env.reset returns two values, and env.step returns five.",
    ),
    (ValueError, "contain NaN", "A NaN comes from 0 / 0, or from an exp that overflowed."),
    (ValueError, r"(domain|positive input).*`.*\blog\(", "A log needs a number above 0."),
    (ValueError, "truth value", "A whole array stands where one number must. Pick one entry."),
    (
        AttributeError,
        UNSET,
        "Check the spelling, and that this attribute is set before it is used.",
    ),
]
# These hold only for the twelve exercises, where they come first.
OUR_HINTS: list[tuple[type[BaseException], str, str]] = [
    (ZeroDivisionError, "", "You divide by 0. Treat that case apart, or count the pull first."),
    (OverflowError, r"\bexp\(", "exp overflows. Subtract the largest preference from all of them."),
    (
        AttributeError,
        "^the env has no attribute",
        "Wrappers hide the bandit's own attributes. Use env.unwrapped, as in env.unwrapped.means.",
    ),
    (AttributeError, UNSET, "Check the spelling, and that reset makes this attribute."),
    (ValueError, "`raise ", "Your own code refuses a valid case. Check that line's condition."),
    (
        ValueError,
        r"(domain|positive input).*log\((self\.)?t\)",
        "A log needs a number above 0. The first t is 1.",
    ),
    (ValueError, "[ab] <= 0", "A Beta's a and b must be above 0. Start them at the prior."),
]


class Examination(Protocol):
    """An exercise, or a tournament."""

    @property
    def stem(self) -> str: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def check(self) -> Callable[[Submission], None]: ...
    def answer_in(self, program: reader.Program) -> Answer: ...


def judge(exercise: Examination, work: Submission) -> Verdict:
    """The verdict on a student's work, which runs in this process without limits."""
    check = exercise.check
    try:
        if work.path:
            answer = exercise.answer_in(reader.read(work.path, work.cells))
            _load(exercise.stem, work.path, answer, work)
        check(work)
        return Verdict(PASSED)
    except Mistake as mistake:
        verdict = Verdict(FAILED, work.case, *mistake.args)
        by_obs = indexes_by_obs(check, work)
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) and work.path is None:
            raise  # the notebook's stop button
        # The replay runs the student's code again, so it comes before the limit is lifted.
        may_be_obs = isinstance(error, Exception) and not isinstance(error, MemoryError)
        by_obs = may_be_obs and indexes_by_obs(check, work)
        work.lift_memory_limit()
        while isinstance(error, NameError) and error.name in work.failed:
            error, work.case = work.failed.pop(error.name), ""
        verdict = _explain(error, work, exercise)
    if verdict.status == FAILED and by_obs:
        verdict = dataclasses.replace(verdict, hint=BY_OBS)
    return dataclasses.replace(verdict, note=" ".join([verdict.note, *work.notes]).strip())


def _load(
    stem: str, path: Path, answer: Answer, work: Submission, others: Sequence[Exercise] = EXERCISES
) -> None:
    """Run an answer as the module `stem`. Of an exercise that it imports, run what it mentions."""
    others = [each for each in others if each.stem != stem]
    wanted = answer.optional.union(*(each.mentions for each in answer.needed))
    for other in others:
        if other.stem in wanted and (file := path.with_name(other.filename)).is_file():
            part = Answer(reader.read(file), other.names, other.number, other.source, wanted)
            _load(other.stem, file, part, work, others)
    module = sys.modules[stem] = ModuleType(stem)  # where imports and dataclasses look
    module.__file__, work.names = str(path), vars(module)
    answer.run(work.names, work.notes, work.failed)


def own_frames(
    frames: Iterable[tuple[FrameType, int]], work: Submission
) -> list[tuple[FrameType, int]]:
    """The student's frames, with their lines."""
    return [pair for pair in frames if work.owns(pair[0])]


def place(filename: str, line: int | None) -> str:
    """Describe a line of code, as in "ex06_ucb.py, line 31: `return 1 / n`"."""
    text = short(linecache.getline(filename, line or 0))
    running = re.search(r"ipykernel_\d+|ipython-input-", filename)
    name = "your cell" if running else os.path.basename(filename)
    return name + (f", line {line}" if line else "") + (f": `{text}`" if text else "")


def _explain(error: BaseException, work: Submission, exercise: Examination) -> Verdict:
    stack = list(traceback.walk_tb(error.__traceback__))
    frames, name = own_frames(stack, work), type(error).__name__
    if isinstance(error, SyntaxError):
        got = f"{name} ({error.msg}) at {place(error.filename or str(work.path), error.lineno)}"
        hint = (
            "Look for a slip in this line or the one before it, such as a missing bracket, colon "
            f"or value. If the same code does run for you, it may be too new for {PYTHON}, "
            "which runs this check."
        )
        if "f-string" in error.msg and sys.version_info < (3, 12):
            hint += " Before 3.12, an f-string cannot hold a backslash or its own kind of quote."
        if "U+" in error.msg:
            hint = "Pasted text can hold characters that only look right. Type this line again."
        return Verdict(FAILED, got=got, hint=hint)
    where = ""
    tests = [pair for pair in stack if pair[0].f_globals.get("__name__") == instructor.MODULE]
    if isinstance(error, RecursionError):  # the last call may not have reached its first line
        frames = frames[:-1] or frames
    if frames or tests:
        frame, line = (frames or tests)[-1]
        if isinstance(error, NotImplementedError) and frames and work.case:
            note = f"`{frame.f_code.co_name}` still raises NotImplementedError, on line {line}."
            return Verdict(NOT_STARTED, note=note)
        where = f" at {place(frame.f_code.co_filename, line)}"
    text = re.sub(OUR_AGENT, "the agent", re.sub(OUR_ENV, "the env", short(str(error))))
    if isinstance(error, ResetNeeded):  # the rest of its message is for those who call an agent
        name, text = "AttributeError", text.partition(". ")[0]
    elif isinstance(error, MemoryError):
        name = "MemoryError"
    rows = OUR_HINTS + HINTS if isinstance(exercise, Exercise) and not exercise.stub else HINTS
    hints = (h for kind, row, h in rows if isinstance(error, kind) and re.search(row, text + where))
    hint = next(hints, "") if frames or isinstance(error, MemoryError) else ""
    if (
        not frames
        and exercise.names
        and re.search(r"argument|'(?!NoneType)\w+' .*no attribute", text)
    ):
        hint = "Keep the names and arguments that the exercise came with."
    elif frames and not work.case:
        hint = f"{hint} {WHILE_LOADING}".strip()
    return Verdict(FAILED, work.case, got=(f"{name} ({text})" if text else name) + where, hint=hint)
