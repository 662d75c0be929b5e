"""The exercises, and choosing among them with `--only`, `--extra` and `--points`."""

import ast
import functools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import reader
from .answer import Answer
from .checks import borrowing, ex01, ex02_to_05, ex06_to_08, ex09_to_12, instructor
from .checks.submission import Submission

TEMPLATES = Path(__file__).with_name("templates")
CHECKS = {
    1: ex01.check_step_loop,
    2: ex02_to_05.check_sample_averages,
    3: ex02_to_05.check_epsilon_greedy,
    4: ex02_to_05.check_constant_step,
    5: ex02_to_05.check_optimistic,
    6: ex06_to_08.check_ucb,
    7: ex06_to_08.check_gradient,
    8: ex06_to_08.check_associative,
    9: ex09_to_12.check_explore_first,
    10: ex09_to_12.check_elimination,
    11: ex09_to_12.check_discretise,
    12: ex09_to_12.check_thompson,
}


@dataclass(frozen=True)
class Exercise:
    """One of the twelve exercises, or an instructor's own.

    Attributes:
        number: Its place in the course, from 1.
        topic: The end of its file's name, as in ex06_ucb.py.
        title: Its heading in reports.
        stub: For an instructor's exercise, the file to hand out. Its tests lie beside it.
    """

    number: int
    topic: str
    title: str
    stub: Path | None = None

    @property
    def stem(self) -> str:
        return self.stub.stem if self.stub else f"ex{self.number:02}_{self.topic}"

    @property
    def filename(self) -> str:
        return f"{self.stem}.py"

    def template(self) -> bytes:
        return (self.stub or TEMPLATES / self.filename).read_bytes()

    @functools.cached_property
    def source(self) -> str:
        return self.template().decode("utf-8-sig").replace("\r\n", "\n")

    @property
    def names(self) -> list[str]:
        """The names that the stub defines."""
        return reader.own_names(self.source)

    def answer_in(self, program: reader.Program) -> Answer:
        """The part of a student's file that this exercise needs."""
        tested = instructor.names_read(instructor.tests_of(self.stub)) if self.stub else ()
        return Answer(program, self.names, self.number, self.source, tested)

    @functools.cached_property
    def check(self) -> Callable[[Submission], None]:
        """The function that raises `Mistake` at the first fault in a student's work."""
        check = instructor.load_check(self.stub) if self.stub else CHECKS[self.number]
        # An instructor's tests may well run our agents, so only the classes are looked at.
        return borrowing.guarded(check, self.source, self.names, watch_calls=not self.stub)


EXERCISES = (
    Exercise(1, "step_loop", "The step loop and regret"),
    Exercise(2, "sample_averages", "Sample averages, incrementally"),
    Exercise(3, "epsilon_greedy", "Epsilon-greedy with fair ties"),
    Exercise(4, "constant_step", "Constant step sizes under drift"),
    Exercise(5, "optimistic", "Optimistic initial values"),
    Exercise(6, "ucb", "Upper confidence bounds"),
    Exercise(7, "gradient", "The gradient bandit"),
    Exercise(8, "associative", "Associative search"),
    Exercise(9, "explore_first", "Explore-first"),
    Exercise(10, "elimination", "Successive elimination"),
    Exercise(11, "discretise", "Discretising a Lipschitz bandit"),
    Exercise(12, "thompson", "Thompson sampling"),
)


def select(only: str | None = None, extra: Path | None = None) -> list[Exercise]:
    """All exercises, including those in `extra`, or those in a list such as 1-6,9."""
    known = [*EXERCISES, *(_extras(extra) if extra else [])]
    if only is None:
        return known
    numbers = {n for part in only.split(",") for n in _numbers(part, known, f"--only {only}")}
    return [exercise for exercise in known if exercise.number in numbers]


def points_of(text: str | None, exercises: Sequence[Exercise]) -> list[float]:
    """Each exercise's points from a list such as 1-5=0.5,6=2. Any other has 1."""
    given: dict[int, float] = {}
    for part in [] if text is None else text.split(","):
        which, _, worth = part.partition("=")
        if not re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*", worth) or math.isinf(float(worth)):
            raise ValueError(
                f"--points {text}: cannot read {part!r}. Write exercises and their points, "
                "none below 0, as in 1-5=0.5,6=2."
            )
        for number in _numbers(which, exercises, f"--points {text}"):
            if number in given:
                raise ValueError(f"--points {text} gives exercise {number} twice.")
            given[number] = float(worth)
    return [given.get(exercise.number, 1.0) for exercise in exercises]


def number_ranges(exercises: Sequence[Exercise]) -> str:
    """The exercises' numbers in the form that `--only` takes, such as 1-6,9."""
    numbers = [exercise.number for exercise in exercises]
    firsts = [n for n in numbers if n - 1 not in numbers]
    lasts = [n for n in numbers if n + 1 not in numbers]
    return ",".join(f"{a}-{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))


def _numbers(part: str, known: Sequence[Exercise], option: str) -> list[int]:
    match = re.fullmatch(r"\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?", part)
    if not match or int(match[1]) > int(match[2] or match[1]):
        raise ValueError(f"{option}: cannot read {part!r}. Write a number, or a range such as 1-6.")
    first, last = int(match[1]), int(match[2] or match[1])
    numbers = [exercise.number for exercise in known]
    for end in first, last:
        if end not in numbers:
            raise ValueError(
                f"{option}: exercise {end} is not among those that are set, {number_ranges(known)}."
                + " An instructor's own need --extra." * (end > len(EXERCISES) >= numbers[-1])
            )
    return [number for number in numbers if first <= number <= last]


def _extras(folder: Path) -> list[Exercise]:
    layout = "It holds a stub such as ex13_name.py, and beside it test_ex13_name.py."
    if not folder.is_dir():
        raise ValueError(f"--extra {folder} is not a folder. {layout}")
    found = {exercise.number: exercise for exercise in EXERCISES}
    names = (path.name.removeprefix("test_") for path in folder.iterdir())
    for name in sorted({name for name in names if re.fullmatch(r"ex\d.*\.py", name, re.I)}):
        stub = folder.resolve() / name
        if not (match := re.fullmatch(r"ex(\d+)_(\w+)\.py", name)):
            raise ValueError(f"--extra {folder}: rename {name}, or move it away. {layout}")
        number, topic = int(match[1]), match[2]
        if number in found or number == 0:
            taken = f"is that of {found[number].filename}" if number else "is 0"
            raise ValueError(f"The number of {stub} {taken}. Give each its own, from 13 up.")
        for path in stub, instructor.tests_of(stub):
            if not path.is_file():
                raise ValueError(f"--extra {folder} lacks {path.name}. {layout}")
        instructor.names_of_tests(instructor.tests_of(stub))
        heading = (ast.get_docstring(instructor.parsed(stub)) or "").partition("\n")[0]
        title = re.sub(r"^Exercise \d+\W*", "", heading).rstrip(".") or topic.replace("_", " ")
        found[number] = Exercise(number, topic, title[:1].upper() + title[1:], stub)
    if len(found) == len(EXERCISES):
        raise ValueError(f"--extra {folder} has no exercise. {layout}")
    return [found[number] for number in sorted(found) if found[number].stub]
