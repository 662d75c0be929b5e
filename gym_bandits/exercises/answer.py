"""Choose the statements of a file that answer an exercise, and run only those.

A file is never run from top to bottom, since its experiments may be slow or broken.
"""

import builtins
import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .check_calls import ANY_EXERCISE
from .reader import ALWAYS, PYTHON, Program, Statement, in_stub
from .verdict import short

# dataclasses looks these up by the text of an annotation, so no code seems to use them.
IN_ANNOTATIONS = "ClassVar", "InitVar", "KW_ONLY", "dataclasses", "typing"


class Answer:
    """A file as it stood at the exercise's last check, or else at its last class or method.

    A check with no answer above it is ignored. Later cells only supply missing names and methods.
    """

    def __init__(
        self,
        program: Program,
        names: Iterable[str],
        number: int = ANY_EXERCISE,
        stub: str = "",
        also_tested: Iterable[str] = (),
    ) -> None:
        self.names = set(names)
        self.optional = {ALWAYS, *IN_ANNOTATIONS, *also_tested}  # run if present, and may fail
        given = {each.text for each in in_stub(stub) if not each.imports}
        statements = list(_with_effects(program.statements))
        self.every = list(_without_rivals(statements, self.names, given))
        own = [each for each in self.every if each.affects & self.names]
        written = [each for each in own if each.text not in given]
        self.end = max(program.checks.get(each, 0) for each in (number, ANY_EXERCISE))
        self.why_it_ends = f"the last exercises.check({number}) is in cell {self.end}"
        if not any(each.cell <= self.end for each in written):
            defs = [each for each in written if each.is_def or each.methods]
            self.end = max((each.cell for each in defs or own), default=len(program.cells))
            self.why_it_ends = f"your answer ends in cell {self.end}"
        self.skipped = [
            f"Cell {cell} does not count, since code under %%{magic} defines nothing in the "
            f"notebook. If that cell is your answer, remove its %%{magic} line."
            for cell, magic, names in program.skipped
            if names & self.names
        ]
        self.is_defined = any(each.binds & self.names for each in own)
        self.needed = self._needed()
        self.is_started = not given.issuperset(self.normalized())

    def _needed(self) -> list[Statement]:
        """The statements that make the exercise's names, and every name that those use in turn."""
        usable = []
        known = set(dir(builtins))
        first_use: dict[str, int] = {}
        for index, each in enumerate(self.every):
            made = each.binds | each.methods
            is_new = bool(made) and known.isdisjoint(made)
            if is_new or each.cell <= self.end:
                is_late = is_new and each.imports and not each.uses  # it moves above its first use
                users = [first_use[name] for name in each.binds if is_late and name in first_use]
                usable.append((min(users, default=index), not users, each))
                first_use |= {name: index for name in each.uses if name not in first_use}
                known |= made
        ordered = [each for *_, each in sorted(usable, key=lambda row: row[:2])]
        uses = defaultdict(list)
        for each in ordered:
            for name in each.affects:
                uses[name].append(each.uses)
        wanted = new = self.names | self.optional
        while new := {used for name in new for each in uses[name] for used in each} - wanted:
            wanted |= new
        return [each for each in ordered if each.affects & wanted]

    def normalized(self) -> list[str]:
        """The answer's code, in a form that ignores comments and layout."""
        return [each.text for each in self.needed if not each.imports or each.binds & self.names]

    def run(self, names: dict[str, Any], notes: list[str], failed: dict[str, Exception]) -> None:
        """Define the answer in `names`, and add to `notes` what may explain a failure.

        Any other name whose statement fails is left undefined, with its error in `failed`, since
        it may serve only a method that the check never calls.
        """
        broken = [each for each in self.every if isinstance(each.code, Exception)]
        needed = self.needed if self.is_defined else broken + self.needed
        notes += self.skipped
        used = self.names.union(*(each.uses for each in needed)) - set(dir(builtins))
        for each in broken:
            if each not in needed and used.intersection(re.findall(r"\w+", each.text)):
                notes.append(f"Cell {each.cell} was left out, since {PYTHON} cannot read it.")
        notes += self._notes_on_rivals()
        for each in needed:
            if isinstance(each.code, Exception):
                raise each.code
            if each.cell > self.end and not each.changes and each.binds <= names.keys():
                continue  # an `import *` has supplied it
            try:
                exec(each.code, names)
            except Exception as error:
                if each.affects & self.names:
                    raise
                for name in each.affects:
                    names.pop(name, None)
                    failed[name] = error
                if ALWAYS in each.imports:  # which may not be needed at all
                    notes.append(f"The `import *` in cell {each.cell} failed: {short(str(error))}.")

    def _notes_on_rivals(self) -> Iterator[str]:
        """Say which cell counts, for each needed name that several cells define differently."""
        cell_of = {name: each.cell for each in self.needed for name in sorted(each.affects)}
        has_later_rival = False
        for name, cell in cell_of.items():
            rivals = [each for each in self.every if name in each.affects]
            *others, last = sorted({each.cell for each in rivals})
            if name != ALWAYS and others and len({each.text for each in rivals}) > 1:
                cells = f"{', '.join(map(str, others))} and {last}"
                yield f"{name} is defined in cells {cells}; cell {cell} counts."
                has_later_rival |= last > max(cell, self.end)
        if has_later_rival:
            yield (
                f"Later cells do not, since {self.why_it_ends}. "
                "To have a correction count, put a check below it."
            )


def _with_effects(statements: Sequence[Statement]) -> Iterator[Statement]:
    """Let a call assign its function's globals. A call such as `plt.show()` changes no name."""
    imported = {name for each in statements if each.imports for name in each.binds}
    assigned_by = {name: each.assigns_when_called for each in statements for name in each.binds}
    for each in statements:
        binds = each.binds.union(*(assigned_by.get(name, ()) for name in each.uses))
        changed = dataclasses.replace(each, binds=binds, changes=each.changes - imported)
        yield changed if each.is_block_or_call else each


def _without_rivals(
    statements: Sequence[Statement], names: set[str], given: set[str]
) -> Iterator[Statement]:
    """Let an experiment or an unreadable cell define a name only if nothing else does.

    An experiment is a statement that uses the answer, perhaps through other names, and is no part
    of it. It changes nothing.
    """
    made_from_answer, is_doubtful = set(names), []
    for each in statements:
        uses_answer = not made_from_answer.isdisjoint(each.uses)
        made_from_answer |= each.binds if uses_answer else set()
        is_part = each.binds & names or (each.changes & names and not each.is_block_or_call)
        is_experiment = uses_answer and not (is_part or each.is_def or each.methods)
        is_doubtful.append(is_experiment or isinstance(each.code, Exception))
    pairs = list(zip(statements, is_doubtful, strict=True))
    written = {
        n for each, doubt in pairs if not doubt and each.text not in given for n in each.binds
    }
    written.update(dir(builtins))
    for each, doubt in pairs:
        binds = each.binds - written
        yield dataclasses.replace(each, binds=binds, changes=frozenset()) if doubt else each
