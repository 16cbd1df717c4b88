import pytest
from helpers import VASKA, space
from hypothesis import given
from hypothesis import strategies as st

from campaign import Space
from oracles import SetupError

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


def test_too_large_a_space_is_refused():
    with pytest.raises(SetupError, match="the limit is 20,000,000"):
        len(Space("Fe", 2, "octahedral", {"L": alkylamines(20)}, ["L"] * 6))
