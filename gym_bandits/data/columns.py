"""Column names: finding those that were asked for, and tidying the rest."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from gym_bandits.data.cells import listed, name_key, normalised

Wanted = list[tuple[str, Any]]  # an argument, and the name of a column that it was given

NO_HEADER = "If the file has no header, pass header=False, and count its columns from 0."
MAX_EXPLAINED = 8
ID = r"(?i:(.*[ _.-])?id)|.*[a-z]I[dD]"
WORDS_IN_ID = r"(?i).*(paid|acid|valid|solid|liquid|fluid|lipid|humid|rapid|grid|hybrid|covid|bid)"
PROPENSITY = r"(.*[ _.-])?(propensity(.?score)?|propensities|p.?score|probability|prob)([ _.-].*)?"
LISTS = ("context", "reward_column")  # the arguments that take several names


class ColumnErrors:
    """Collects each column's error, so that one message lists all that must be corrected."""

    def __init__(self) -> None:
        self.errors: list[tuple[Any, ValueError]] = []

    @contextlib.contextmanager
    def of(self, name: Any) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.errors.append((name, error))

    def check(self, remedy: str = "") -> None:
        if not self.errors:
            return
        names, errors = zip(*self.errors, strict=True)
        if len(errors) == 1:
            raise ValueError(f"{errors[0]} {remedy}".strip()) from errors[0].__cause__
        lines = [f"{len(names):,} columns are at fault: {listed(names, len(names))}."]
        lines += [f"- {error}" for error in errors[:MAX_EXPLAINED]]
        raise ValueError("\n".join([*lines, remedy]).strip())


def wanted_columns(argument: str, names: Any) -> Wanted:
    """Pair an argument with each column that it names: none, one or a list."""
    if isinstance(names, set | frozenset):
        names = sorted(names, key=str)
    listing = names if pd.api.types.is_list_like(names) else [] if names is None else [names]
    return [(argument, name) for name in listing]


def matching_columns(names: list[Any], name: Any) -> list[int]:
    """The positions of the columns with this name.

    Letter case and spacing count only if they tell two columns apart.
    """
    close = [i for i, each in enumerate(names) if name_key(each) == name_key(name)]
    return [i for i in close if str(names[i]) == str(name)] or close


def named_like(pattern: str, names: Iterable[Any]) -> list[str]:
    """The names that fit a pattern, in any letter case.

    >>> named_like(PROPENSITY, ["PropensityScore", "action_prob", "pscore", "problem", "probe"])
    ['PropensityScore', 'action_prob', 'pscore']
    """
    return [name for name in names if re.fullmatch(pattern, name_key(name))]


def find_columns(names: list[Any], wanted: Wanted, remedy: str = "") -> list[int]:
    """The position of each wanted column."""
    errors, found = ColumnErrors(), dict[int, str]()
    for argument, name in wanted:
        with errors.of(name):
            if name is None:
                raise ValueError(f"The table needs {argument}, the name of one of its columns.")
            if not (matches := matching_columns(names, name)):
                parts = [part.strip() for part in str(name).split(",")]
                joined = argument in LISTS and all(matching_columns(names, part) for part in parts)
                raise ValueError(
                    f"{argument} must be the name of a column, got {name!r}."
                    + (f" For several, pass {argument}={parts}." if joined else "")
                )
            if len(matches) > 1:
                same = listed([names[i] for i in matches])
                raise ValueError(
                    f"{argument}={name!r} fits several columns: {same}. Rename all but one."
                )
            if matches[0] in found:
                raise ValueError(f"{argument} names {name!r}, as {found[matches[0]]} already does.")
            found[matches[0]] = argument
    if len(names) == 1:
        remedy = "There is only one: separate columns by commas, semicolons, tabs or spaces."
    errors.check(f"The columns are {listed(names)}. {remedy}")
    return list(found)


def with_clean_names(frame: pd.DataFrame) -> pd.DataFrame:
    names = [normalised(name) or f"Unnamed: {i}" for i, name in enumerate(frame.columns)]
    return frame.set_axis(names, axis=1)


def usable_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """All the columns, which need distinct names, but for the row numbers of pandas or R."""
    if repeated := frame.columns[frame.columns.duplicated()].unique().tolist():
        raise ValueError(
            f"Several columns are named {listed(repeated)}. Rename or remove them. {NO_HEADER}"
        )
    saved = [name for name in frame.columns if name.partition(".")[0] == "Unnamed: 0"]
    return frame.drop(columns=[name for name in saved if _is_index(frame[name])])


def _is_index(column: pd.Series) -> bool:
    return column.dtype.kind != "f" or bool((column.dropna() % 1 == 0).all())


def is_named_as_id(name: str, values: np.ndarray) -> bool:
    """With nothing to set "id" apart, it may end a word, and then the numbers must be whole.

    >>> [is_named_as_id(name, np.arange(3)) for name in ("user_id", "userid", "USERID", "unpaid")]
    [True, True, True, False]
    """
    if re.fullmatch(ID, name):
        return True
    joined = name.lower().endswith("id") and not re.fullmatch(WORDS_IN_ID, name)
    return joined and bool((values % 1 == 0).all())


def name_words(name: str) -> str:
    """The words of a name, however they were joined.

    >>> [name_words(name) for name in ("nVisitors", "TOTAL_VISITORS", "Cost ($)", "loss2", "-loss")]
    ['n visitors', 'total visitors', 'cost', 'loss', 'minus loss']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"^(1 ?)?[-−]", "minus ", name))
    return " ".join(re.findall(r"[^\W\d_]+", spaced.casefold()))
