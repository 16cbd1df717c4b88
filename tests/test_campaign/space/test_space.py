import re
from unittest import mock

import numpy as np
import pytest
from helpers import VASKA, campaign, cli, space, table, write_folder
from hypothesis import given
from hypothesis import strategies as st

from campaign import Campaign, Space
from campaign.space.ligand_table import read_ligands
from oracles import Ligand, SetupError
from oracles.molecules.geometry import SITES

FULL = space(VASKA)


def alkylamines(count):
    return {f"L{n}": "[NH2:1]" + "C" * n for n in range(1, count + 1)}


def test_vaska_s_space():
    assert (len(FULL), FULL.columns) == (2574, ("A1", "B", "A2", "C"))


@pytest.mark.parametrize(
    ("geometry", "sites", "count"),
    [("linear", 2, 6), ("square-planar", 4, 21), ("tetrahedral", 4, 15), ("octahedral", 6, 57)],
)
def test_isomers_are_counted_as_polya_does(geometry, sites, count):
    assert len(Space("Pd", 2, geometry, {"L": alkylamines(3)}, ["L"] * sites)) == count


@given(st.integers(0, 2573), st.sampled_from(FULL.geometry.rotations))
def test_a_complex_is_found_in_any_rotation(index, turn):
    candidate = FULL.at(FULL.rows[index])
    names = list(candidate.values())
    assert FULL.find([names[at] for at in turn]).complex.key == candidate.complex.key


def test_two_names_for_one_ligand_are_one_ligand_and_both_work():
    both = space({"A": {"PH3": "[PH3:1]", "phosphine": "[H][P:1]([H])[H]"}, "B": {"F": "[F-:1]"}, "C": alkylamines(1)})
    assert len(both) == 1
    assert list(both.find(["phosphine", "f", "PH3", "L1"]).values()) == ["PH3", "F", "PH3", "L1"]


def test_charges_filter_the_space():
    ligands = {"L": {"NH3": "[NH3:1]", "Cl": "[Cl-:1]"}}
    assert len(Space("Pt", 2, "square-planar", ligands, ["L"] * 4, charges=[0])) == 2  # cis and trans


def test_a_huge_space_is_counted_and_sampled_but_not_listed():
    huge = Space("Fe", 2, "octahedral", {"L": alkylamines(n := 40)}, ["L"] * 6)
    assert len(huge) == (n**6 + 3 * n**4 + 12 * n**3 + 8 * n**2) // 24  # the colourings of a cube's faces
    assert len(set(huge.codes(huge.sample(500, np.random.default_rng(0))))) == 500
    with pytest.raises(SetupError, match="too many to list"):
        _ = huge.rows


@given(st.sampled_from(sorted(SITES)), st.data())
def test_burnside_s_count_equals_the_listing(geometry, data):
    sites = data.draw(st.lists(st.sampled_from("AB"), min_size=len(SITES[geometry]), max_size=len(SITES[geometry])))
    ligands = {"A": alkylamines(2) | {"Cl": "[Cl-:1]"}, "B": {"PH3": "[PH3:1]", "F": "[F-:1]"}}
    each = Space("Pd", 2, geometry, ligands, sites, charges=data.draw(st.sampled_from([None, [0], [1, 2]])))
    with mock.patch("campaign.space.space.LISTED", 0):
        assert each.size == len({each.at(row).complex.key for row in each.rows}) == len(each.rows)
    around = each.neighbours(each.rows[0])
    assert each.allows(around).all() and set(each.codes(around)) <= set(each.codes(each.rows))


def test_ligands_pairs_and_complexes_can_be_excluded():
    left = space(exclude=["NH3", ["PH3", "PH3"], ["AsH3", "F"], ["PH3", "Cl", "AsH3", "CO"]])
    names = [list(left.at(row).values()) for row in left.rows]
    assert len(names) == 2 * 4 * 2 - 1
    assert not any("NH3" in each or "F" in each or each.count("PH3") == 2 for each in names)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("[Cl:1]", "[Cl-:1]"),
        ("[ClH:1]", "[Cl-:1]"),
        ("[H:1]", "[H-:1]"),
        ("[OH:1]", "[OH-:1]"),
        ("[CH3:1]", "[CH3-:1]"),
        ("[C:1]#N", "N#[C-:1]"),
        ("c1cc[cH:1]cc1", "c1cc[c-:1]cc1"),
        ("C[N:1]", "C[NH2:1]"),
        ("[O:1]", "[OH2:1]"),
        ("[P:1]", "[PH3:1]"),
        ("[C:1]#O", "[O+]#[C-:1]"),
        ("[C:1]#NC", "C[N+]#[C-:1]"),
        ("[N:1]CC[N:2]", "C(C[NH2:2])[NH2:1]"),
    ],
)
def test_a_slip_in_a_smiles_gets_the_likely_one(written, meant):
    with pytest.raises(SetupError, match=re.escape(f"Did you mean {meant}")):
        Space("Pt", 2, "square-planar", {"L": {"slip": written}}, ["L"] * 4)


def test_carbenes_and_declared_radicals_are_taken_and_shown(tmp_path):
    sets = read_ligands(VASKA)
    sets["C"].append(Ligand("NO", "[N:1]=O", as_written=True))
    lines = campaign(tmp_path, space=space(sets)).check()
    assert {"their charges: 0 (3432)", "carbenes: IMe, SIMe", "ligands taken as written: NO"} <= set(lines)
    assert any(line.startswith("ligands of charge -1: Br, CCH, CN, Cl") for line in lines)


@pytest.mark.parametrize(("name", "count"), [("palladium", 50), ("ligand_library", 4500), ("vaska", 26)])
def test_published_ligands_are_all_taken(reference, name, count):
    assert sum(map(len, read_ligands(reference.parent / name / "ligands.csv").values())) == count


def test_every_bad_ligand_is_named_and_stored_results_stay_readable(tmp_path):
    rows = "name,set,smiles,as_written\nPH3,A,[PH3:1],\nCl,B,[Cl:1],{0}\nNO,C,[N:1]=O,{0}\n"
    (write_folder(tmp_path) / "ligands.csv").write_text(rows.format("yes"))
    declared = Campaign.open(tmp_path)
    declared.tell(declared.ask().assign(barrier=5))
    (tmp_path / "ligands.csv").write_text(rows.format("") + "X,C,,\n")
    with pytest.raises(SetupError, match=r"(?s)line 3: .*\[Cl-:1\].*as_written.*line 4: .*line 5: its smiles is empty"):
        Campaign.open(tmp_path)
    assert table(cli("results", tmp_path).stdout)[0]["B"] == "Cl"
