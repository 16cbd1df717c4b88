import csv
import io
import re
import tracemalloc
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracles import SetupError
from oracles.tables.sheets import as_text, read_sheet

NAMES, VALUES = ["CO", "Co", "NA", "None", "1", "=1+1", "é, b"], [14.2, -0.5, 0.938, 3.0, 1e-05, None, 1.005]


@given(
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    comma=st.booleans(),
    title=st.booleans(),
    header=st.sampled_from([["name", "d_hh"], [" Name ", "D_HH"], ["NAME", "d hh"]]),
)
def test_every_way_of_saving_reads_the_same(tmp_path_factory, separator, encoding, ending, comma, title, header):
    cells = ["" if value is None else str(value).replace(".", "," if comma else ".") for value in VALUES]
    rows = [["My results; v2"], []] * title + [[*header, "note"]]
    for name, cell in zip(NAMES, cells, strict=True):
        rows += [[f"{as_text(name)} ", cell, "x"], ["", "", ""]]
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=ending).writerows(rows)
    path = tmp_path_factory.mktemp("sheet") / "table.csv"
    path.write_bytes(text.getvalue().encode(encoding))
    sheet = read_sheet(path, ["name"])
    assert (sheet.text("name"), sheet.numbers("d_hh")) == (NAMES, VALUES)


def test_a_workbook_reads_the_same(tmp_path):
    book = openpyxl.Workbook()
    page = book.create_sheet()
    for row in [["title"], ["name", "d_hh"], *zip(map(as_text, NAMES), VALUES, strict=True)]:
        page.append(row)
    book.save(tmp_path / "table.xlsx")
    sheet = read_sheet(tmp_path / "table.xlsx", ["name"])
    assert (sheet.text("name"), sheet.numbers("d_hh")) == (NAMES, VALUES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nom,y\na,1", "no column name"),
        ("name,y\na,14,2", "line 2: more cells"),
        ('name,y\na,"1,234"', "line 2: .* decimal or thousands"),
        ("name,y\na,1\nb,high", "line 3: y is 'high', not a number"),
        ("name,y\na,inf", "not a finite number"),
        ("name,y,y\na,1,2", "2 columns named 'y'"),
        ("", "no column name"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(SetupError, match=cause):
        read_sheet(tmp_path / "table.csv", ["name"]).numbers("y")


def test_a_workbook_that_understates_its_size_is_read_whole(tmp_path):
    book = openpyxl.Workbook()
    for row in [["name", "note", "y"], *([f"n{at}", "", at] for at in range(10))]:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(tmp_path / "stale.xlsx", "w") as stale:
        for name in whole.namelist():
            stale.writestr(name, re.sub(rb'<dimension ref="[^"]*"', b'<dimension ref="A1:B4"', whole.read(name)))
    assert read_sheet(tmp_path / "stale.xlsx", ["name"]).numbers("y") == list(range(10))


def test_all_bad_cells_are_named_up_to_twenty(tmp_path):
    (tmp_path / "table.csv").write_text("name,y\n" + "a,high\n" * 25)
    with pytest.raises(SetupError, match=r"(?s)25 faults.*line 2: .*line 21: .*and 5 more"):
        read_sheet(tmp_path / "table.csv", ["name"]).numbers("y")


def test_a_sheet_takes_little_more_memory_than_its_file(tmp_path):
    (path := tmp_path / "table.csv").write_text("name,y\n" + "".join(f"name{at},{at}.5\n" for at in range(20_000)))
    tracemalloc.start()
    sheet = read_sheet(path, ["name"])
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(sheet.lines), kept < 3 * path.stat().st_size) == (20_000, True)
