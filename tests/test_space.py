from unittest import mock

import numpy as np
import pytest
from helpers import VASKA, space
from hypothesis import given
from hypothesis import strategies as st

from campaign import Space
from oracles import SetupError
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
