"""What the cells of a column stand for: missing values, numbers, dates or categories."""

import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from gym_bandits.introspection import warn

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"]
FEW = 20  # so many distinct values are believable as classes in a table of any length
AS_CATEGORIES = "pass a DataFrame in which it has dtype 'category'"


def _number(decimal: str, thousands: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}  # by decimal mark


def normalised(value: Any) -> str:
    """A value as text in Unicode NFC, with single spaces and none at either end."""
    return " ".join(unicodedata.normalize("NFC", str(value)).split())


def name_key(value: Any) -> str:
    """A value as text that ignores letter case and spacing, for comparing names."""
    return normalised(value).casefold()


def listed(values: Sequence[Any], most: int = 40) -> str:
    """Quote at most `most` values for a message, and count the rest."""
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(repr(str(value)[:60]) for value in values[:most]) + more


def is_missing(texts: pd.Series) -> pd.Series:
    return texts.str.lower().isin([word.lower() for word in MISSING])


def is_number(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch("|".join(f"(?:{pattern})" for pattern in NUMBER.values()))


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that some numbers need and none contradicts.

    >>> decimal_mark(["1.234", "2,5"]), decimal_mark(["1.234", "2"])
    (',', None)
    """
    fits = {tuple(mark for mark in NUMBER if re.fullmatch(NUMBER[mark], text)) for text in texts}
    needed = [marks[0] for marks in fits if len(marks) == 1]
    return needed[0] if len(needed) == 1 else None


def lookalikes(texts: Iterable[str], decimal: str = ".") -> list[str]:
    """Texts that are equal as numbers but have other digits, as versions and codes may.

    A sign, thousands separators and a fraction of zeros, which programs add, make no difference.

    >>> lookalikes(["1.1", "1.10", "007", "7", "1e3", "1000", "2", "+2.0", ".5", "0.5", "x"])
    ['1.1', '1.10', '007', '7', '1e3', '1000']
    """
    spellings: defaultdict[float, dict[str, str]] = defaultdict(dict)
    plain, number = _plain(decimal), re.compile(NUMBER[decimal])
    for text in filter(number.fullmatch, texts):
        written = text.translate(plain).lower()
        digits = re.sub(r"^0(?=\.|$)|\.0*$", "", written.lstrip("+-"))
        spellings[float(written)].setdefault(digits, text)
    return [text for same in spellings.values() if len(same) > 1 for text in same.values()]


@dataclass
class Cells:
    """A column's distinct values as text, so that each is interpreted only once."""

    column: pd.Series
    codes: np.ndarray  # for each row, a position in `texts`
    texts: pd.Series

    @classmethod
    def of(cls, column: pd.Series) -> "Cells":
        try:
            codes, values = pd.factorize(column)
        except (TypeError, NotImplementedError) as error:
            raise ValueError(
                f"Column {column.name!r} holds lists or other collections ({error}). "
                "Give each of their entries a column of its own."
            ) from error
        if values.dtype.kind == "f":
            values = values.to_numpy()  # pandas would print a float32 0.1 as 0.10000000149
        # A missing value has the code -1, and so is the blank at the end.
        texts = pd.Series([*map(normalised, values.astype(str).tolist()), ""], dtype=object)
        return cls(column, codes % len(texts), texts)

    def quote(self, wrong: pd.Series) -> str:
        """Name the column, and the first of the values that `wrong` marks, with its place."""
        return describe_cell(self.column, (self.codes == wrong.idxmax()).argmax())

    def spread(self, values: pd.Series) -> np.ndarray:
        """From a number for some of the distinct values to a number, or NaN, for each row."""
        return values.reindex(self.texts.index).to_numpy(float)[self.codes]

    def numbers(
        self, texts: pd.Series, decimal: str | None, exact: bool = False
    ) -> tuple[pd.Series, str | None]:
        """Some of the distinct values as numbers, and their one decimal mark if it matters.

        Unless they must be `exact`, a factor that they all share is left in doubt, since it does
        not survive standardising.
        """
        fits = {mark: texts.str.fullmatch(NUMBER[mark]) for mark in (decimal or ".", *NUMBER)}
        marks = [mark for mark in fits if fits[mark].all()]
        readings = [_floats(texts, mark) for mark in marks]
        if exact and not any(fit.any() for fit in fits.values()):
            raise ValueError(f"{self.quote(~fits['.'])}, which is not a number. Nor is any other.")
        if not readings:
            raise ValueError(
                f"{self.quote(~max(fits.values(), key=sum))}, which is not a number like the "
                "others. Correct it, or leave the cell empty if the value is missing."
                + ("" if exact else f" If the column holds categories, {AS_CATEGORIES}.")
            )
        one, other = readings[0], readings[-1]
        factors = (1,) if exact else (1, 1e3, 1e-3)
        alike = any(np.allclose(one * factor, other, atol=0) for factor in factors)
        if decimal is None and not alike:
            raise ValueError(
                f"{self.quote(one != other)}, whose mark may separate decimals or thousands. "
                "Save the numbers without thousands separators, or pass "
                "pandas.read_csv(path, sep=..., decimal=..., thousands=...) as data."
            )
        return one, marks[0] if len(marks) == 1 or (one != other).any() else decimal

    def places(self, names: Sequence[str]) -> np.ndarray:
        """Each distinct value's position among the names, or -1. The same spelling comes first."""
        exact = {normalised(name): i for i, name in enumerate(names)}
        keys = Counter(map(_key, names))
        loose = {_key(name): i for i, name in enumerate(names) if keys[_key(name)] == 1}
        places = np.array([exact.get(text, loose.get(_key(text), -1)) for text in self.texts])
        for text in lookalikes(self.texts[places >= 0]):
            if text not in exact:
                places[self.texts == text] = -1
        return places

    def categories(self, present: pd.Series) -> tuple[np.ndarray, list[str]]:
        """Each row's category, or -1, and the sorted names. The commonest spelling names each."""
        counts = np.bincount(self.codes, minlength=len(self.texts))
        texts = self.texts[present]
        spellings = pd.Series(counts[present], texts).groupby(level=0).sum()
        ranked = spellings.sort_values(ascending=False, kind="stable").index
        names = {text.casefold(): text for text in reversed(ranked)}
        merged = [text for text in ranked if text != names[text.casefold()]]
        if merged:
            warn(
                f"Column {self.column.name!r} has values that differ only in letter case, and "
                f"{merged[0]!r} is read as {names[merged[0].casefold()]!r}. "
                f"To keep them apart, {AS_CATEGORIES}."
            )
        keys = pd.Index(sorted(names), dtype=object)
        codes = np.where(present, keys.get_indexer(self.texts.map(str.casefold)), -1)
        return codes[self.codes], [names[key] for key in keys]


def _key(text: str) -> str | Decimal:
    """What is the same for `Pro` and `pro`, and for `1` and `1.0`."""
    plain = re.fullmatch("[+-]?[0-9]+([.,][0-9]*)?", text)
    return Decimal(text.replace(",", ".")) if plain else name_key(text)


def _floats(texts: pd.Series, decimal: str) -> pd.Series:
    return texts.str.translate(_plain(decimal)).astype(float)


def _plain(decimal: str) -> dict[int, int | None]:
    """The translation that spells a number as Python does."""
    return str.maketrans(decimal, ".", ("," if decimal == "." else ".") + " '’")


def describe_cell(column: pd.Series, row: int | np.integer) -> str:
    """Start a message about a cell, as in "Column 'x' has '5' in line 3"."""
    place, value = f"{column.index.name or 'row'} {column.index[row]}", column.iloc[row]
    shown = "no value" if pd.isna(value) is True else listed([normalised(value)])
    return f"Column {column.name!r} has {shown} in {place}"


def is_declared(column: pd.Series | None) -> bool:
    """Whether a column has the dtype `category`, by which users vouch for its values."""
    return column is not None and isinstance(column.dtype, pd.CategoricalDtype)


def declared_categories(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """The codes and names of a categorical column's used categories, in its own order."""
    used = column.cat.remove_unused_categories().cat
    return used.codes.to_numpy(np.int64), [str(name) for name in used.categories]


MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = (
    r"(?i)(?:[a-z]+,? )?(?:\d{4}[-/.] ?\d\d?[-/.] ?\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d\d(?:\d\d)?"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[- /]?{MONTH},?[- /]?\d{{2,4}}"
    rf"|{MONTH}[- /]\d\d?(?:st|nd|rd|th)?,?[- /]\d{{2,4}})(?:[ T,].*)?|\d{{8}}T\d{{4}}.*"
)
AS_ISO = "Write dates as 2024-12-31, or convert the column with pandas.to_datetime(format=...)."


def read_dates(cells: Cells, texts: pd.Series) -> pd.Series:
    """Some of the distinct values as times. They must all be in one format."""
    readings = [_parse(texts, "ISO8601")]
    if readings[0].isna().any() and not texts.iloc[0][:4].isdigit():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Parsing dates in")  # that only one order fits
            # One value may not show the format: May is both a full name and a short one.
            samples = texts.iloc[:: len(texts) // 12 + 1]
            formats = {guess_datetime_format(x, first) for x in samples for first in (False, True)}
        readings += [_parse(texts, format) for format in sorted(formats - {None})]
    complete = [dates for dates in readings if dates.notna().all()]
    if not complete:
        wrong = max(readings, key=pd.Series.count).isna()
        raise ValueError(f"{cells.quote(wrong)}, which cannot be read as a date. {AS_ISO}")
    for other in complete[1:]:
        if (other != complete[0]).any():
            raise ValueError(
                f"{cells.quote(other != complete[0])}, a date whose day or month may come first. "
                + AS_ISO
            )
    return complete[0]


def compact_dates(values: np.ndarray) -> pd.Series | None:
    """The times, if every number is a date such as 20241231."""
    known = values[~np.isnan(values)]
    if not (known.size and known.min() > 19e6 and known.max() < 21e6 and (known % 1 == 0).all()):
        return None
    codes, distinct = pd.factorize(values)
    dates = _parse(pd.Series(distinct.astype(int).astype(str)), "%Y%m%d")
    return None if dates.isna().any() else dates.reindex(codes)


def _parse(texts: pd.Series, format: str) -> pd.Series:
    return pd.to_datetime(texts, format=format, errors="coerce", utc=True)


NO_NUMBER = ["none", "?", "-", "--", "–", "—", "."]  # missing among numbers, values among words
TRUTHS = {"true": 1.0, "false": 0.0}
SYMBOL = "[$€£¥₹%]"
# Wider than what is read, so that a number in an odd spelling is refused and not made a category.
NUMBER_LIKE = r"(?i)[-+−(<>$€£¥₹ ]*(?:[.,]?\d[\d.,'’ ]*(?:e[-+]?\d+)?|inf(?:inity)?)[-)%$€£¥₹ ]*"
DATES, DURATIONS = "dates", "durations"


class Quantities(NamedTuple):
    """A number or NaN for each row. Times are seconds from `origin`, which is the least of them."""

    values: np.ndarray
    unit: str = ""  # DATES, DURATIONS, or the symbol that all values had
    origin: float = 0.0
    decimal: str | None = None  # the mark that they were read with

    def with_compact_dates(self) -> "Quantities":
        """As times, if every number is a date such as 20241231."""
        dates = compact_dates(self.values)
        return self if dates is None else _times(dates)


def read_quantities(
    column: pd.Series, decimal: str | None, exact: bool = False
) -> Quantities | None:
    """None if fewer than half of the distinct values are numbers or dates.

    `exact` is for a column that must hold numbers, and whose scale matters.
    """
    column = column.infer_objects()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "c":
        raise ValueError(f"Column {column.name!r} is complex. Give each part a column of its own.")
    if column.dtype.kind in "mM":
        return _times(column)
    read: Quantities | None
    if column.dtype.kind in "biuf":
        read = Quantities(column.to_numpy(float, na_value=np.nan), decimal=decimal)
    else:
        read = _of_text(Cells.of(column), decimal, exact)
    if read and np.isinf(read.values).any():
        cell = describe_cell(column, np.isinf(read.values).argmax())
        raise ValueError(f"{cell}. Make it a finite number, or a missing value.")
    return read


def exact_quantities(column: pd.Series, decimal: str | None) -> Quantities:
    return read_quantities(column, decimal, exact=True) or Quantities(np.full(len(column), np.nan))


def _times(times: pd.Series) -> Quantities:
    least, dates = times.min(), times.dtype.kind == "M"
    origin = 0.0 if pd.isna(least) else least.timestamp() if dates else least.total_seconds()
    seconds = (times - least).dt.total_seconds().to_numpy(float, na_value=np.nan)
    return Quantities(seconds, DATES if dates else DURATIONS, origin)


def _of_text(cells: Cells, decimal: str | None, exact: bool) -> Quantities | None:
    lower = cells.texts.str.lower()
    given = ~is_missing(cells.texts) & ~lower.isin(NO_NUMBER)
    texts, lower = cells.texts[given], lower[given]
    if texts.empty:
        return None
    truths = TRUTHS | {"yes": 1.0, "no": 0.0, "1": 1.0, "0": 0.0} if exact else TRUTHS
    if exact:  # a row of totals counts the rows that say yes
        total = np.nansum(cells.spread(lower.map(truths)))
        truths = truths | {f"{total:.0f}": total}
    if (known := lower.isin(truths)).all():
        return Quantities(cells.spread(lower.map(truths)))
    if exact and lower.isin(["yes", "no", *TRUTHS]).mean() >= 0.5:
        raise ValueError(f"{cells.quote(~known)}, which is neither yes nor no. Correct it.")
    if texts.str.fullmatch(DATE).mean() >= 0.5:
        times = _times(read_dates(cells, texts))
        return times._replace(values=cells.spread(pd.Series(times.values, texts.index)))
    if not exact and texts.str.fullmatch(NUMBER_LIKE).mean() < 0.5:
        return None
    unit = symbol[0] if (symbol := re.search(SYMBOL, texts.iloc[0])) else ""
    if unit:
        without = ~texts.str.contains(unit, regex=False)
        if without.any():
            raise ValueError(
                f"{cells.quote(without)}, and other values in {unit}. "
                "Give all the same unit, and leave a cell empty if its value is missing."
            )
        texts = texts.str.replace(f" ?[{unit}] ?", "", regex=True)
    numbers, decimal = cells.numbers(texts.str.replace("−", "-"), decimal, exact)
    return Quantities(cells.spread(numbers), unit, decimal=decimal)
