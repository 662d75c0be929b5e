"""Files as people save them give the clean file's env, or a message that names the cause."""

import gzip
import io
import sys

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from gym_bandits.data import dataset

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = """\
size,city,plan
1.5,Zürich,None
3.5,Oslo,NA
,Oslo,pro
1.5,Oslo,pro
3.5,Zürich,None
"""
LINES = CLEAN.splitlines()
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SPACED = CLEAN.replace("\n,", "\n?,").replace(",", " ")
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": SEMICOLONS,
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("3.5", '"3,5"'),
    "thousands": SEMICOLONS.replace("1,5", "999,5").replace("3,5", "1.001,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "one space": SPACED,
    "runs of spaces": "".join(
        f"  {line.replace(' ', '    ')} \n \n" for line in SPACED.splitlines()
    ),
    "title with a comma over spaces": "Our customers by plan, in 2024\n"
    + SPACED.replace("plan", "PLAN"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n  \n"),
    "empty rows": ",,\n" + CLEAN.replace("\n", "\n,,\n,,,,\n"),
    "many empty rows": CLEAN.replace("plan\n", "plan" + "\n" * 500),
    "title": "Customers\n\n" + CLEAN,
    "padded title": "Customers,,\nExported,2024-01-31,\n,,\n" + CLEAN,
    "title with commas": "Customers, by plan, 2024\n" + CLEAN,
    "title with commas over semicolons": "Customers, by plan, 2024\n" + SEMICOLONS,
    "title that is the label": "Plan\n" + CLEAN,
    "title of two lines": '"Customers\nby plan",,\n' + CLEAN,
    "excel's sep line": "\ufeffsep=;\n" + SEMICOLONS,
    "label's case and spaces": CLEAN.replace("plan", " PLAN "),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in LINES),
    "NA": CLEAN.replace("\n,", "\nNA,"),
    "question mark": SEMICOLONS.replace("\n;", "\n?;"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": LINES[0] + "\n" + ",\n".join(LINES[1:]),
    "empty first column": "".join(f",{line}\n" for line in LINES),
    "saved index": "".join(f"{i or ''},{line}\n" for i, line in enumerate(LINES)),
}


@pytest.fixture
def make(tmp_path):
    def make(content, label="plan", name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return gym.make("Contextual-v0", data=path, label=label).unwrapped

    return make


def table(values, separator=";"):
    return f"x{separator}plan\n" + "".join(f"{x}{separator}{i % 2}\n" for i, x in enumerate(values))


def scores(values):
    return (values - np.mean(values)) / np.std(values)


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms(make, form):
    env = make(SAVED[form])
    assert env.feature_names == ["size", "city=Oslo", "city=Zürich", "constant"]
    assert env.arm_names == ["NA", "None", "pro"]
    assert env._problem.labels.tolist() == [1, 0, 2, 2, 1]
    expected = [[-1, 0, 1, 1], [1, 1, 0, 1], [0, 1, 0, 1], [-1, 1, 0, 1], [1, 0, 1, 1]]
    np.testing.assert_allclose(env._problem.features, expected, atol=1e-6)


def test_numeric_labels_and_their_gaps(make):
    with pytest.warns(UserWarning, match="Dropped 2 of 6 rows, which have no label in 'plan'"):
        env = make("x,plan\n1,1\n2,1.0\n3,NA\n,\n4,\n5,10\n6,2\n")
    assert (env.arm_names, env._problem.labels.tolist()) == (["1", "2", "10"], [0, 0, 2, 1])


def test_a_class_may_share_the_labels_name(make):
    assert make(",x,spam\n0,1,spam\n1,2,ham\n2,4,ham\n", "spam").arm_names == ["ham", "spam"]


def test_only_a_first_column_is_a_saved_index(make):
    assert make("plan,,x\na,1,1\nb,2,2\na,3,4\n").feature_names == ["Unnamed: 1", "x", "constant"]


@pytest.mark.parametrize(
    ("other", "values"), [("0,5", [1234, 987, 5]), ("0.5", [1.234, 987, 5])], ids=["comma", "point"]
)
def test_another_column_settles_the_decimal_mark(make, other, values):
    env = make(f"x;z;plan\n1.234;{other};a\n987;1;b\n5;2;a\n")
    np.testing.assert_allclose(env._problem.features[:, 0], scores(values), rtol=1e-6)


@pytest.mark.parametrize("other", ["5,5%", "5,50 €"])
def test_a_number_with_a_unit_settles_the_decimal_mark(make, other):
    env = make(f"x;z;plan\n1.234;{other};a\n987;{other};b\n5;{other};a\n")
    np.testing.assert_allclose(env._problem.features[:, 0], scores([1234, 987, 5]), rtol=1e-6)


@pytest.mark.parametrize("separator", ",;")
def test_decimals_that_begin_far_down_the_file(make, separator):
    env = make(table([*range(500), '"2,5"'], separator))
    np.testing.assert_allclose(env._problem.features[:, 0], scores([*range(500), 2.5]), atol=1e-6)


@pytest.mark.parametrize(
    "spelling",
    [
        *["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y-%m-%dT%H:%M:%SZ", "%Y.%m.%d"],
        *["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%Y %H:%M"],
        *["%d %b %Y", "%B %d, %Y", "%d-%b-%Y", "%A, %d %B %Y"],
    ],
)
def test_dates_are_times_in_any_spelling(make, spelling):
    days = [0, 25, 40, 300, 301]
    dates = pd.Timestamp("2023-05-02") + pd.to_timedelta(days, "D")
    env = make(table(dates.strftime(spelling)))
    assert env.feature_names == ["x", "constant"]
    np.testing.assert_allclose(env._problem.features[:, 0], scores(days), atol=1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8 text: it has the byte 0xfc.*CSV UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (table(range(4)).encode("utf-16-le"), "not UTF-8"),
        (table(range(9000)).encode() + b"\xe9;1\n", "not UTF-8"),
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("x,plan\n\n", "no rows below its header"),
        ("Title\n" + CLEAN.replace("plan", "tier"), "The columns are 'size', 'city', 'tier'"),
        (SEMICOLONS.replace("plan", "tier"), "The columns are 'size', 'city', 'tier'"),
        ("x,tier\n1,a\n2,plan\n3,a\n", "The columns are 'x', 'tier'"),
        (CLEAN.replace(",", ":"), "There is only one: separate columns by"),
        (CLEAN.replace(",", " "), "Line 4 of .* has 2 cells, and the header has 3"),
        (CLEAN.replace("city", "size"), "Several columns are named 'size'"),
        (CLEAN.replace("city", "plan"), "fits several columns"),
        (CLEAN + "1.5,pro\n", "Line 7 of .* has 2 cells, and the header has 3"),
        (CLEAN + "1,5,Oslo,pro\n", "Line 7 of .* has 4 cells, and the header has 3"),
        (CLEAN + '1.5,Oslo,"pro\n', "quote left open"),
        ("Title\n\n" + CLEAN + "\nbig,Oslo,pro\n", "'size' has 'big' in line 10"),
        (table([987, "1.234", 5]), "'1.234' in line 3, whose mark may separate decimals or thou"),
        (table([987, '"1,234"', 5], ","), "'1,234' in line 3, whose mark"),
        (table([*range(500), "1.234"]), "'1.234' in line 502, whose mark"),
        (table(["01/02/2024", "03/02/2024", "05/06/2024"]), "day or month may come first"),
        (table(["13/02/24", "14/02/24", "05/06/24"]), "cannot be read as a date.*2024-12-31"),
        (table([1.5, "inf", 2]), "'inf' in line 3"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_unusable_files(make, content, message):
    with pytest.raises(ValueError, match=message):
        make(content)


def test_a_file_without_label_lists_its_columns(make):
    with pytest.raises(ValueError, match=r"needs label.*'size', 'city', 'plan'"):
        make("Title\n" + SEMICOLONS, label=None)


@pytest.mark.parametrize("suffix", ["csv.gz", "tsv.bz2", "CSV.XZ", "zip"])
def test_compressed_text(tmp_path, make, suffix):
    path = tmp_path / f"saved.{suffix}"
    pd.read_csv(io.StringIO(CLEAN), keep_default_na=False).to_csv(path, sep=";")
    env = make(path.read_bytes(), name=path.name)
    np.testing.assert_array_equal(env._problem.features, make(CLEAN)._problem.features)


def test_the_limit_counts_bytes_after_decompression(make, monkeypatch):
    monkeypatch.setattr(dataset, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="the limit is 1,000"):
        make(gzip.compress((CLEAN + "\n" * 1000).encode()), name="table.csv.gz")


@pytest.mark.parametrize("suffix", ["XLSX", "parquet"])
def test_workbooks_and_parquet_files(tmp_path, make, suffix):
    frame = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values="")
    saved = io.BytesIO()
    if suffix == "parquet":
        frame.set_index("plan").to_parquet(saved)
    else:
        with pd.ExcelWriter(saved, engine="openpyxl") as book:
            frame.to_excel(book, startrow=3, startcol=1, index=False)
            book.sheets["Sheet1"]["A1"] = "Customers; by plan"
            frame[:2].to_excel(book, sheet_name="Notes")
    env = make(saved.getvalue(), name=f"table.{suffix}")
    assert env.arm_names == ["NA", "None", "pro"]
    np.testing.assert_array_equal(env._problem.features, make(CLEAN)._problem.features)


def test_a_sheets_numbers_do_not_take_the_decimal_mark_of_its_text(tmp_path):
    pd.DataFrame({"a": [1.125, 2.125], "b": ["0,5", "1,5"]}).to_excel(tmp_path / "t.xlsx")
    assert gym.make("KArmed-v0", data=tmp_path / "t.xlsx").unwrapped.means.tolist() == [1.625, 1]
    pd.DataFrame({"a": ["1.125", "987"], "b": 1}).to_excel(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="may separate decimals or thousands"):
        gym.make("KArmed-v0", data=tmp_path / "t.xlsx")


def test_a_table_on_a_later_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, index=False)
        pd.read_csv(io.StringIO(CLEAN)).to_excel(book, sheet_name="Data")
    with pytest.raises(ValueError, match="first sheet"):
        gym.make("Contextual-v0", data=tmp_path / "t.xlsx", label="plan")


def test_parquet_without_pyarrow(make, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match="pyarrow"):
        make(b"PAR1", name="table.parquet")


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "csv.gz", "csv.xz", "zip", "ods"])
def test_a_file_that_is_not_what_its_suffix_says(make, suffix):
    with pytest.raises(ValueError, match=r"not what its suffix says|Save it as \.xlsx"):
        make(CLEAN, name=f"table.{suffix}")


def test_a_version_that_first_appears_far_down_the_file(make):
    with pytest.raises(ValueError, match=r"both '1\.1' and '1\.10'.*dtype 'category'"):
        make(table(["1.1", "1.2"] * 150 + ["1.10"] * 9, ","))


def test_only_local_files_are_opened(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(CLEAN, encoding="utf-8")
    with pytest.raises(ValueError, match="local file, got the URL"):
        gym.make("Contextual-v0", data=path.as_uri(), label="plan")
    for wrong in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(FileNotFoundError, match="There is no file at"):
            gym.make("Contextual-v0", data=wrong, label="plan")


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_BYTES", 50), ("MAX_CELLS", 10), ("MAX_COLUMNS", 2)]
)
def test_limits_are_checked_before_pandas_parses(make, monkeypatch, limit, value):
    monkeypatch.setattr(dataset, limit, value)
    monkeypatch.delattr(pd, "read_csv")
    with pytest.raises(ValueError, match=f"the limit is {value}"):
        make(CLEAN)
