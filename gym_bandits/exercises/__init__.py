"""Twelve exercises, the checks that explain a mistake, and marking. Only `check` is public."""

import contextlib
import os
import sys
import warnings
from pathlib import Path

from gym_bandits.agents.support.validation import count
from gym_bandits.simulation.streams import globals_kept

from .catalogue import number_ranges, select
from .checks.submission import Submission
from .judging import judge
from .verdict import NOT_STARTED, Verdict

__all__ = ["check"]


def check(number: int, *, extra: str | os.PathLike[str] | None = None) -> None:
    """Check an exercise against the names that this notebook has defined, and print the verdict.

    The cases and hints are those of `gym-bandits check`, but there are no limits on time or memory:
    stop an endless loop by interrupting the kernel.

    This call also decides what `gym-bandits check` and `gym-bandits grade` read from a notebook:

    - They take the notebook as it stood at the exercise's last check. If no check follows the
      answer, they take it at the last `def` or `class` of the exercise's names, or the last method
      that is added to one. Later cells only supply what is missing, such as an import or a method.
    - A check counts inside a `print` or a loop, but not inside a function. If its number is neither
      written out nor taken from a literal list or `range`, it counts for every exercise.
    - Only the exercise's definitions run, with the statements that assign or change the names that
      they use. Experiments that use the answer are left out, as are `%` and `!` lines and the
      block under `if __name__ == "__main__":`.
    - Code under `%time`, `%%time`, `%%capture`, `%%prun` or `%%debug` counts. A cell under any
      other magic does not.
    - A failed import or helper matters only if the check reaches code that uses it. A cell with a
      syntax error counts only if it is the only attempt at a name.
    - Messages count cells from 1, including text cells. A `.py` file is read in the same way, as
      one cell or as the cells that Jupyter exported.

    Args:
        number: The exercise's number.
        extra: The folder of an instructor's own exercises.

    Raises:
        ValueError: If there is no exercise with this number.
    """
    known = select(extra=None if extra is None else Path(extra))
    count("The exercise's number", number, sys.maxsize)
    exercise = next((each for each in known if each.number == number), None)
    if exercise is None:
        raise ValueError(
            f"There is no exercise {number}, only {number_ranges(known)}. "
            "For an instructor's own, name their folder with extra=."
        )
    names = sys._getframe(1).f_globals
    if missing := [name for name in exercise.names if name not in names]:
        verdict = Verdict(NOT_STARTED, note=f"First run the cell that defines {missing[0]}.")
    else:
        with (
            open(os.devnull, "w", encoding="utf-8") as nowhere,
            contextlib.redirect_stdout(nowhere),  # act alone is called thousands of times
            contextlib.redirect_stderr(nowhere),
            warnings.catch_warnings(),
            globals_kept(),
        ):
            warnings.simplefilter("ignore")
            verdict = judge(exercise, Submission(None, names))
    print(f"{number}  {exercise.title}: {verdict.status}", *verdict.paragraph(3, 100), sep="\n")
