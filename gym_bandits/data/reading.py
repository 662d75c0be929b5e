"""Open a user's table: take a DataFrame, or find the table in a file and parse it."""

import contextlib
import csv
import io
import os
import re
import reprlib
import statistics
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from gym_bandits.data import dataset
from gym_bandits.data.cells import (
    FEW,
    MISSING,
    NO_NUMBER,
    SYMBOL,
    Cells,
    decimal_mark,
    is_missing,
    is_number,
    listed,
    lookalikes,
    name_key,
)
from gym_bandits.data.columns import (
    NO_HEADER,
    Wanted,
    find_columns,
    matching_columns,
    with_clean_names,
)
from gym_bandits.data.totals import TOTAL
from gym_bandits.introspection import warn

FORMS = "the path of a CSV, TSV, .xlsx or .parquet file, or a pandas DataFrame"
SEPARATORS = "\t;|,"  # the first wins a tie, since commas also occur within numbers and names
HEAD = 200  # the lines that show a file's layout
SAMPLE = 50_000  # the cells of those lines that show its decimal mark
WORKBOOKS, OTHER_WORKBOOKS = (".xlsx", ".xlsm"), (".xls", ".xlsb", ".ods", ".numbers")
SAVE = "Save it as 'CSV UTF-8', or read it with pandas and pass the DataFrame."
MIXED = r' If any run of tabs or spaces is one separator, use pandas.read_csv(path, sep=r"\s+").'
AS_TEXT = ("label", "arm_column", "action")  # in such a column, NA may be a name


class Table(NamedTuple):
    frame: pd.DataFrame
    places: list[int]  # of the wanted columns
    decimal: str | None  # the decimal mark, if the numbers show which that is


def open_table(data: Any, wanted: Wanted, header: bool | None, expected: str) -> Table:
    """Read a file or take a DataFrame, and find the wanted columns in it.

    Args:
        data: What the user gave.
        wanted: The columns to find, each with the argument that named it.
        header: Whether a file has a header. None assumes so, unless it is all numbers.
        expected: How the error begins if `data` is neither a path nor a DataFrame.
    """
    if isinstance(data, str | os.PathLike):
        return read_file(data, wanted, header)
    if not isinstance(data, pd.DataFrame):
        raise ValueError(f"{expected}, got the {type(data).__name__} {reprlib.repr(data)}.")
    check_in_memory(data, header)
    # A named index is a column if it is asked for. Otherwise it is how users set an ID aside.
    for level in filter(None, data.index.names):
        asked = any(name_key(level) == name_key(name) for _, name in wanted)
        if asked and not matching_columns(list(data.columns), level):
            data = data.assign(**{str(level): data.index.get_level_values(level)})
    return Table(with_clean_names(data), find_columns(list(data.columns), wanted), None)


def check_in_memory(frame: pd.DataFrame, header: bool | None) -> None:
    if header not in (None, True):
        raise ValueError(f"header={header!r} is only for text or a workbook. Leave it out.")
    if len(frame) == 0:
        raise ValueError("The table has no rows. Give it one row for each example.")
    dataset.check_shape(*frame.shape)


def warn_of_dropped_rows(present: np.ndarray, what: str) -> np.ndarray:
    if not present.all():
        warn(f"Dropped {np.sum(~present):,} of {len(present):,} rows, which have no {what}.")
    return present


def read_file(file: str | os.PathLike[str], wanted: Wanted, header: bool | None) -> Table:
    """Read a file as its suffix says. Text and workbooks are indexed by line number."""
    if header is not None and not isinstance(header, bool | np.bool_):
        raise ValueError(f"header must be True, False or None, got {header!r}.")
    path = Path(os.path.expanduser(file))
    if "://" in str(file):
        raise ValueError(f"A table must be a local file, got the URL {file!r}. Download it first.")
    if not os.path.isfile(path):
        raise FileNotFoundError(f"There is no file at {path.absolute()}.")
    if path.suffix.lower() in OTHER_WORKBOOKS:
        raise ValueError(f"{path} is a kind of workbook that is not read. Save it as .xlsx.")
    try:
        with contextlib.ExitStack() as stack:
            content = _opened(path, stack)
            if isinstance(content, pd.DataFrame):
                return open_table(content, wanted, header, FORMS)
            table = _read(content, path, wanted, header is None or bool(header))
    except UnicodeDecodeError as error:
        byte = error.object[error.start]
        raise ValueError(f"{path} is not UTF-8 text: it has the byte {byte:#x}. {SAVE}") from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"{path} is not valid CSV: {error}. Is a quote left open?") from error
    except ValueError as error:
        if path.suffix.lower() in WORKBOOKS:
            raise ValueError(f"{error} Only a workbook's first sheet is read.") from error
        raise
    if header is None:
        _check_header(table, wanted, path)
    return table


def _opened(path: Path, stack: contextlib.ExitStack) -> TextIO | pd.DataFrame:
    """A Parquet file's table, or else the text. A sheet becomes text, to follow the same rules."""
    try:
        raw = stack.enter_context(get_handle(path, "rb", compression="infer", is_text=False)).handle
        raw.seek(dataset.MAX_BYTES)  # which counts the bytes after decompression
        if not raw.read(1):
            raw.seek(0)
            if path.suffix.lower() == ".parquet":
                return pd.read_parquet(raw, engine="pyarrow")
            if path.suffix.lower() not in WORKBOOKS:
                return stack.enter_context(io.TextIOWrapper(raw, "utf-8-sig"))
            rows = pd.read_excel(raw, header=None, dtype=object, na_filter=False, engine="openpyxl")
            return io.StringIO(rows.map(_as_text).to_csv(header=False, index=False), newline=None)
    except (ImportError, PermissionError, MemoryError):
        raise
    except Exception as error:  # each format's library has its own kinds
        raise ValueError(f"{path} is damaged, or is not what its suffix says: {error}") from error
    raise ValueError(
        f"{path} has too many bytes: the limit is {dataset.MAX_BYTES:,}. Use a sample of the rows."
    )


def _as_text(cell: Any) -> str:
    """Write the number 1.234 as 1.2340, since the text 1.234 may mean over a thousand."""
    padded = isinstance(cell, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", str(cell))
    return f"{cell}0" if padded else str(cell)


def _read(text: TextIO, path: Path, wanted: Wanted, header: bool) -> Table:
    head = list(islice(filter(str.strip, text), HEAD))
    if "\0" in "".join(head):
        raise ValueError(f"{path} is not UTF-8 text: it has the byte 0x0. {SAVE}")
    label, sheet = wanted[0][1] if wanted and header else None, path.suffix.lower() in WORKBOOKS
    separator = "," if sheet else _separator(head, label)
    numbered = ((i, row) for i, row in enumerate(_records(text, separator)) if _extent(row))
    top = dict(islice(numbered, HEAD))
    if not top:
        raise ValueError(f"{path} is empty. It needs a row for each example.")
    names, start = _below_header(top, label, head) if header else _without_header(top)
    dataset.check_shape(1, len(names))
    remedy = NO_HEADER if header else f"They are counted from 0, so the last is {names[-1]}."
    spacing = "".join(head) if separator.isspace() else ""
    mixed = MIXED if "\t" in spacing and re.search("\t\t| ", spacing) else ""
    places = find_columns(names, wanted, remedy + mixed)
    texts = [at for at, (argument, _) in zip(places, wanted, strict=True) if argument in AS_TEXT]
    lines = _line_numbers(_records(text, separator, start), len(names), str(path), header, mixed)
    if not lines.any():
        raise ValueError(f"{path} has no rows below its header. Add one for each example.")

    sample = islice((cell for i in top if i >= start for cell in top[i]), SAMPLE)
    # A sheet's numbers have no mark of their own, so its cells of text must each show theirs.
    decimal = None if sheet else decimal_mark({re.sub(SYMBOL, "", c).strip() for c in sample})
    # 1.234 may be a thousand in a file that is not comma-separated, so its text must be kept.
    undecided = decimal is None and (sheet or separator != ",")
    columns = range(len(names))
    # So must that of versions such as 1.1 and 1.10, though one may come only far down the file.
    first = islice((top[i] for i in top if i >= start), SAMPLE // len(names))
    coded = [
        i
        for i, cells in zip(columns, map(set, zip(*first, strict=False)), strict=False)
        if lookalikes(cells, decimal or ".")
        or (decimal and len(cells) <= FEW and any(decimal in cell for cell in cells))
    ]
    _records(text, separator, start)
    frame = pd.read_csv(
        text,
        sep=separator,
        decimal=decimal or ".",
        names=columns,
        usecols=columns,
        index_col=False,
        dtype=object if undecided else dict.fromkeys(texts + coded, object),
        keep_default_na=False,
        na_values={i: [""] if i in texts else MISSING for i in columns},
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
    )
    frame.columns, frame.index = names, pd.Index(lines, name="line")
    frame = frame if lines.all() else frame.iloc[lines > 0]
    return Table(with_clean_names(frame), places, decimal)


def _check_header(table: Table, wanted: Wanted, path: Path) -> None:
    """Refuse a first row of numbers, unless it counts the columns or the user gave its names."""
    frame = table.frame.loc[:, ~table.frame.columns.str.startswith("Unnamed: ")]
    names = pd.Series(frame.columns, dtype=str)
    given = ~is_missing(names) & ~names.isin(NO_NUMBER)
    positions = set(map(str, range(table.frame.shape[1])))
    if not is_number(names[given]).all() or any(str(n) not in positions for _, n in wanted):
        return
    counts = names.tolist() in ([str(i + first) for i in range(len(names))] for first in (0, 1))
    if not counts or all((Cells.of(c).places([n]) == 0).any() for n, c in frame.items()):
        raise ValueError(
            f"The first row of {path} is all numbers ({listed(names.tolist(), 5)}), so it may be "
            f"data. {NO_HEADER} If these are the columns' names, pass header=True."
        )


def _separator(head: list[str], label: Any) -> str:
    """Spaces separate columns only if they split most lines alike, and nothing else does."""
    best = max(SEPARATORS, key=lambda separator: _fit(head, separator, label))
    has_label, lines = _fit(head, best, label)
    _, by_spaces = _fit([" ".join(line.split()) for line in head], " ", None)
    return " " if not has_label and lines < len(head) / 2 <= by_spaces else best


def _fit(head: list[str], separator: str, label: Any) -> tuple[bool, int]:
    """Whether a separator sets the label's name apart, and how many lines it splits alike."""
    counts = Counter(re.sub('"[^"]*"', "", line).count(separator) for line in head)
    del counts[0]
    cells = {cell for line in head if separator in line for cell in line.split(separator)}
    found = label is not None and name_key(label) in {name_key(c.replace('"', "")) for c in cells}
    return found, max(counts.values(), default=0)


def _records(text: TextIO, separator: str, start: int = 0) -> Any:
    """Rewind the file to the start of a row, and return a reader there."""
    text.seek(0)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    next(islice(reader, start, start), None)
    return reader


def _extent(row: list[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    extent = len(row)
    while extent and not row[extent - 1].strip():
        extent -= 1
    return extent


def _below_header(rows: dict[int, list[str]], label: Any, head: list[str]) -> tuple[list[str], int]:
    """The columns' names, and the row after them.

    They are the first row as wide as the table, unless that is a long title and another has the
    label. R's `write.table` leaves them one short, since its row names get no name.
    """
    extents = {i: _extent(row) for i, row in rows.items()}
    width = statistics.mode([extent for extent in extents.values() if extent > 1] or [1])
    top = next(i for i in rows if extents[i] >= width)
    found = [i for i in rows if label is not None and name_key(label) in map(name_key, rows[i])]
    # A row with numbers is an example whose class was given in place of the column's name.
    if len(found) == 1 and not is_number(pd.Series(rows[found[0]])).any():
        top = found[0]
    for short in top, top - 1:
        if extents.get(short) == width - 1 > 1 and (label is None or short in found):
            quoted = all(line.startswith('"') for line in head[-2:])
            if _are_row_names([rows[i][0] for i in rows if i > short], quoted):
                return ["", *rows[short][: width - 1]], short + 1
    return rows[top][: extents[top]], top + 1


def _are_row_names(cells: list[str], quoted: bool) -> bool:
    """Row names never repeat. They are words, or row numbers that rise or are in quotes."""
    if len(cells) < 2 or len(set(cells)) < len(cells):
        return False
    if all(map(str.isdecimal, cells)):
        return quoted or cells == sorted(cells, key=float)
    return not is_number(pd.Series(cells)).any()


def _without_header(rows: dict[int, list[str]]) -> tuple[list[str], int]:
    """The columns' numbers, and the first row. Only a line of one cell can be told for a title."""
    rows = {i: row for i, row in rows.items() if row != ["sep=", ""]} or rows  # Excel's line
    width = statistics.mode([len(row) for row in rows.values() if len(row) > 1] or [1])
    start = next(i for i, row in rows.items() if len(row) >= min(width, 2))
    width = min(width, max(_extent(row) for i, row in rows.items() if i >= start))
    return [str(i) for i in range(width)], start


def _line_numbers(reader: Any, width: int, name: str, header: bool, hint: str) -> np.ndarray:
    """Each row's line, or 0 if it is empty. pandas would pad a short row without a word."""
    lines: list[int] = []
    most, others = dataset.MAX_CELLS // width, "the header has" if header else "most have"
    for row in reader:
        extent = _extent(row)
        if extent == width + 1 and re.fullmatch(TOTAL, row[width]):
            extent = 0  # Google Analytics labels its totals in a cell of their own
        if extent > width or (extent and len(row) < width):
            raise ValueError(
                f"Line {reader.line_num:,} of {name} has {len(row)} cells, and {others} "
                f"{width}: {row[:8]}. Give each row a cell for each column, remove notes, and put "
                f"quotes around a value that holds the separator.{hint}"
            )
        lines.append(reader.line_num if extent else 0)
        if len(lines) > most:
            dataset.check_shape(len(lines), width)
    return np.array(lines)
