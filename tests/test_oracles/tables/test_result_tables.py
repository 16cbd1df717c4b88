"""Results that are told, looked up in a table, or returned by the user's function."""

import math
import shutil

import pytest
from helpers import Instant, campaign, space, with_function, write_folder

from campaign import Campaign, Space
from campaign.picking.evidence import read_evidence
from oracles import CalculationError, Function, Manual, SetupError, Table, Task

CL, F = "PH3,Cl,PH3,CO", "PH3,F,PH3,CO"
CL_TURNED = "Cl,PH3,CO,PH3"  # its A1-A2 is the other's B-C


def sheet(folder, columns, *rows):
    (folder / "t.csv").write_text("\n".join([f"A1,B,A2,C,{columns}", *rows]))
    return folder / "t.csv"


def by_hand(folder, channel=None, objective="barrier"):
    return campaign(folder, oracle=Manual(channel), objective={"minimize": objective})


def replayed(folder, columns, *rows, channel=None, objective="barrier"):
    return campaign(folder, oracle=Table(sheet(folder, columns, *rows), channel), objective={"minimize": objective})


def barriers(own):
    """Of the first pick: what counts, and each channel's."""
    pick = own.store.everything()[0]
    channels = {name: outcome.properties.get("barrier") for name, outcome in own.store.channels(pick.id).items()}
    return pick.properties.get("barrier"), pick.channel, channels


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("Barrier (kcal/mol),d_hh (Å)", "10,0.9"),
        ("barrier [kJ mol⁻¹],D HH / pm", "41.84,90"),
        ("barrier_eV,d_hh_bohr", "0.433641,1.700753"),
        ("barrier / Hartree,d_hh in nm", "0.01593601,0.09"),
        ("barrier(cm-1),d_hh_A", "3497.551,0.9"),
        ("barrier,barrier_kj_per_mol,d_hh", ",41.84,0.9"),
        ("barrier,d_hh,Entry,year,job_id,JobID,No.,Unnamed: 0,charge", "10,0.9,1,2024,77,77,3,0,0"),
    ],
)
def test_units_are_converted_and_labels_are_not_modelled(tmp_path, columns, cells):
    own = by_hand(tmp_path)
    own.tell(sheet(tmp_path, columns, f"{CL},{cells}"))
    assert own.ranked()[0].properties == pytest.approx({"barrier": 10, "d_hh": 0.9}, rel=1e-5)


def test_another_property_keeps_the_unit_that_it_was_first_told_in(tmp_path):
    own = by_hand(tmp_path, objective="dG")
    own.tell(sheet(tmp_path, "dG (kJ/mol)", f"{CL},10"))
    own.tell(sheet(tmp_path, "dg (kcal/mol)", f"{F},10"))
    assert own.results().dG.tolist() == pytest.approx([10, 41.84])


@pytest.mark.parametrize(
    ("columns", "cells", "cause"),
    [
        ("barier,job_id", "10,1", "did you mean 'barier'"),
        ("barrier (pm)", "10", "cannot be converted to kcal/mol"),
        ("Ea,d_hh", "10,0.9", "no column barrier.*Ea"),
        ("barrier", "-1234.56", "outside its physical range"),
        ("barrier (Hartree)", "12", "outside its physical range"),
        ("barrier,d_hh", "10,93.4", "d_hh is 93.4, outside"),
        ("barrier,rate", "10,1e160", r"rate is 1e\+160"),
    ],
)
def test_a_wrong_header_or_an_absurd_value_is_refused(tmp_path, columns, cells, cause):
    own = by_hand(tmp_path)
    with pytest.raises(SetupError, match=cause):
        own.tell(sheet(tmp_path, columns, f"{CL},{cells}"))
    assert own.store.spend().evaluations == 0
    with pytest.raises(SetupError):
        replayed(tmp_path, columns, f"{CL},{cells}")


def test_a_row_without_the_objective_is_no_result_but_adds_to_one(tmp_path):
    own = by_hand(tmp_path)
    assert own.tell(sheet(tmp_path, "barrier,d_hh,job_id", f"{CL},,0.9,1", f"{F},,0.8,2", f"{CL},10,,3")) == 2
    assert own.tell(sheet(tmp_path, "gap", f"{CL},3")) == 1
    assert [pick.properties for pick in own.store.everything()] == [{"barrier": 10, "d_hh": 0.9, "gap": 3}]


def test_all_bad_rows_are_named_at_once(tmp_path):
    rows = f"{CL},high,", "PH3,Xe,PH3,CO,1,", f"{F},1e9,", "NH3,F,NH3,CO,1,done"
    with pytest.raises(SetupError, match=r"(?s)4 faults.*line 2.*line 3.*line 4.*line 5.*Nothing was recorded"):
        by_hand(tmp_path).tell(sheet(tmp_path, "barrier,status", *rows))


@pytest.mark.parametrize(
    ("columns", "one", "other", "cause"),
    [
        ("barrier,metal", "10,Ir", "11,Rh", "they differ in metal"),
        ("barrier,series", "-32,a", "56,b", "more than repeats differ by"),
        ("y,series", "-32,a", "56,b", "more than repeats differ by"),
    ],
)
def test_rows_that_are_not_repeats_are_not_averaged(tmp_path, columns, one, other, cause):
    with pytest.raises(SetupError, match=rf"lines 2, 3.*{cause}"):
        replayed(tmp_path, columns, f"{CL},{one}", f"{CL},{other}", f"{F},{one}", objective=columns.split(",")[0])


def test_the_published_palladium_table_loads(reference):
    folder = reference.parent / "palladium"
    palladium = Space("Pd", 2, "square-planar", folder / "ligands.csv", ["L"] * 4)
    table = Table(folder / "properties.csv")
    found = table.select(palladium.columns, ["gap", "polarisability"], lambda names: palladium.find(names).complex)
    assert (len(found) > 900, table.properties) == (True, ["gap", "polarisability"])


def test_a_table_s_lowest_channel_counts_unless_it_is_held(tmp_path):
    rows = f"{CL},14,B-C", f"{CL},8.7,a2-a1", f"{CL_TURNED},14.4,A1-A2", f"{F},3,A1-A2"
    own = replayed(tmp_path, "barrier,channel", *rows)
    own.evaluate(*CL.split(","))
    assert barriers(own) == (8.7, "A1-A2", {"B-C": pytest.approx(14.2), "A1-A2": 8.7})
    assert [properties for _, properties in read_evidence(tmp_path / "t.csv", space())] == [
        {"barrier": 8.7},
        {"barrier": 3},
    ]
    (tmp_path / "held").mkdir()
    held = replayed(tmp_path / "held", "barrier,channel", *rows, channel="C-B")
    held.run()
    assert (held.pool.size, *barriers(held)[:2]) == (1, pytest.approx(14.2), "B-C")


def test_told_channels_are_kept_apart_and_the_lowest_counts(tmp_path):
    own = by_hand(tmp_path)
    assert own.tell(sheet(tmp_path, "barrier,channel", f"{CL},14.2,B-C", f"{CL},failed,A1-A2")) == 2
    assert "A1-A2 failed" in own.ranked()[0].reason
    rows = sheet(tmp_path, "barrier,channel", f"{CL},14.2,B-C", f"{CL_TURNED},8.7,B-C")
    assert (own.tell(rows), own.tell(rows), own.tell(own.results()), own.ranked()[0].reason) == (1, 0, 0, "")
    assert barriers(own) == (8.7, "A1-A2", {"B-C": 14.2, "A1-A2": 8.7})
    with pytest.raises(SetupError, match=r"conflicts .* 14\.2 along B-C"):
        own.tell(sheet(tmp_path, "barrier,channel", f"{CL},1,B-C"))
    own.retract(*CL.split(","))
    assert own.tell(sheet(tmp_path, "barrier,channel", f"{CL},14.2,B-C", f"{CL},8.7,A1-A2")) == 0
    own.tell(sheet(tmp_path, "barrier,channel", f"{CL},18.7,A1-A2"))
    assert barriers(own) == (14.2, "B-C", {"B-C": 14.2, "A1-A2": 18.7})


def test_a_channel_is_named_by_the_row_s_own_order(tmp_path):
    ligands = {"L": {"PH3": "[PH3:1]", "Cl": "[Cl-:1]", "CO": "[C-:1]#[O+]"}}
    square = Space("Ir", 1, "square-planar", ligands, ["L"] * 4)
    (path := tmp_path / "t.csv").write_text(f"L1,L2,L3,L4,barrier,channel\n{CL},14,L2-L4\n{CL_TURNED},9,L2-L4")
    parts = {"space": square, "objective": {"minimize": "barrier"}}
    told = campaign(tmp_path / "told", oracle=Manual(), **parts)
    told.tell(path)
    assert barriers(told) == (9, "L1-L3", {"L2-L4": 14, "L1-L3": 9})
    assert campaign(tmp_path, oracle=Table(path), **parts).evaluate(*CL_TURNED.split(",")).channel == "L2-L4"


@pytest.mark.parametrize(("other", "counted"), [(8.7, (8.7, "A1-A2")), (20, (14.2, "B-C"))])
def test_a_held_campaign_refuses_another_channel_until_it_is_widened(tmp_path, other, counted):
    own = by_hand(tmp_path, "b-c")
    own.tell(sheet(tmp_path, "barrier", f"{CL},14.2"))
    with pytest.raises(SetupError, match="held to B-C"):
        own.tell(sheet(tmp_path, "barrier,channel", f"{CL},{other},A1-A2"))
    own.widen()
    own = by_hand(tmp_path)
    assert (own.tell(sheet(tmp_path, "barrier", f"{CL},14.2")), own.status()["pending"]) == (0, 1)
    own.tell(sheet(tmp_path, "barrier,channel", f"{CL},{other},A1-A2"))
    assert barriers(own) == (*counted, {"B-C": 14.2, "A1-A2": other})


def test_printed_results_can_be_told_and_replayed_with_their_doubts(tmp_path):
    columns = "round,status,channel,charge,barrier,core_seconds,gradient_calls,reason"
    row = f"{CL},0,ok,B-C,0,14.2,60,20,a rotamer failed"
    told = by_hand(tmp_path / "told")
    told.tell(sheet(tmp_path, columns, row))
    for pick in told.ranked()[0], replayed(tmp_path, columns, row).run():
        assert (pick.properties, pick.channel, pick.reason) == ({"barrier": 14.2}, "B-C", "a rotamer failed")


def answer(function, wanted=("barrier",)):
    return Function(function, wanted)(Task(space().find(CL.split(",")), None))


def test_a_function_s_notes_and_odd_extras_do_not_cost_its_result():
    given = {"barrier": 5, "note": "fine", "gap": math.nan, "d_hh": 93.4, "forces": [1, 2], "cycles": 12}
    assert answer(lambda _: given).properties == {"barrier": 5, "cycles": 12}


def test_keys_named_like_columns_repeat_no_header_and_can_be_told_again(tmp_path):
    own = campaign(tmp_path, oracle=Instant(lambda _: {"y": 1, "status": 0, "B": 2, "Mass": 3, "gap_ev": 4}))
    own.evaluate(*CL.split(","))
    assert (own.results().columns.is_unique, own.tell(own.results())) == (True, 0)


@pytest.mark.parametrize("given", [None, math.nan, -1234.56, {"barrier": None}, {"error": "no SCF", "cycles": 99}])
def test_what_may_be_one_complex_s_failure_is_taken_as_that(given):
    with pytest.raises(CalculationError):
        answer(lambda _: given)


@pytest.mark.parametrize("given", [{"barier": 1, "note": ""}, {"energy": 1}, [1, 2]])
def test_what_must_be_a_slip_in_the_function_is_no_chemistry(given):
    with pytest.raises(SetupError, match="the function returned"):
        answer(lambda _: given)


def test_a_function_without_a_return_is_a_slip(tmp_path):
    with pytest.raises(SetupError, match="`return`"):
        answer(Campaign.open(with_function(tmp_path, "barrier = len(c)")).oracle.function)
    with pytest.raises(CalculationError):
        answer(lambda candidate: 1 if candidate["B"] == "F" else None)


MINE = """
from oracles import Oracle, Outcome

def one(candidate): return 1
def other(candidate): return 2

class One(Oracle):
    instant = True
    def __init__(self, scale: float = 1.0): self.scale = scale
    def __call__(self, task): return Outcome("ok", {"barrier": self.scale})

class Other(One): pass
"""


@pytest.mark.parametrize(
    ("oracle", "old", "new", "cause"),
    [
        ('kind = "python"\nfunction = "mine.py:one"', ":one", ":other", "function was 'mine.py:one'"),
        ('kind = "python"\nfunction = "mine.py:one"', "mine", "new/mine", "now 'new/mine.py:one'"),
        ('kind = "table"\npath = "t.csv"', "t.csv", "new/t.csv", "path was 't.csv', and is now 'new/t.csv'"),
        ('kind = "mine.py:One"', ":One", ":Other", "class was 'mine.py:One'"),
        ('kind = "mine.py:One"\nscale = 2', "scale = 2", "", "scale was 2, and is now 1.0"),
    ],
)
def test_another_source_of_results_is_refused_but_moving_is_not(tmp_path, monkeypatch, oracle, old, new, cause):
    folder = write_folder(tmp_path / "first", oracle)
    for place in folder, folder / "new":
        place.mkdir(exist_ok=True)
        (place / "mine.py").write_text(MINE)
        sheet(place, "barrier", f"{CL},1")
    Campaign.open(folder).tell(folder / "t.csv")
    monkeypatch.chdir(moved := shutil.move(folder, tmp_path / "moved"))
    assert len(Campaign.open(".").results()) == 1
    write_folder(moved, oracle.replace(old, new))
    with pytest.raises(SetupError, match=cause):
        Campaign.open(moved)
