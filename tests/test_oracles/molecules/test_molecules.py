import numpy as np
import pytest
from helpers import VASKA, space
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem
from scipy.spatial.distance import pdist

from campaign import Space
from oracles import CalculationError, Ligand, SetupError
from oracles.molecules.assembly import alike, assemble, check_buildable, conformers
from oracles.molecules.building import built
from oracles.molecules.geometry import SITES, Geometry
from oracles.molecules.integrity import check_bonds, check_isomer
from oracles.reactions.h2_activation.adduct import Adduct
from oracles.units import ANGSTROM

SPACE = space(VASKA)


@given(st.sampled_from(SPACE.ligands), st.integers(1, 1000))
def test_a_ligand_is_its_structure(ligand, seed):
    rewritten = Chem.MolToRandomSmilesVect(ligand.molecule, 1, randomSeed=seed)[0]
    assert Ligand("other name", rewritten) == ligand


def test_the_donor_is_part_of_the_structure_and_may_be_hydrogen():
    assert Ligand("CN", "[C-:1]#N") != Ligand("NC", "[C-]#[N:1]")
    for smiles, atoms in [("[H-:1]", 1), ("[H:1][BH3-]", 5)]:
        ligand = Ligand("hydride", smiles)
        assert (ligand.numbers[ligand.donor], len(ligand.numbers), ligand.charge) == (1, atoms, -1)


@pytest.mark.parametrize(
    ("smiles", "cause"),
    [
        ("C[P:1](C", "not valid"),
        ("C[N:1](C)(C)(C)C", "valence"),
        ("CP(C)C", "no donor mark"),
        ("[NH2:1]CC[NH2:1]", "2 donor atoms"),
        ("[Cl-:1].[Na+]", "more than one molecule"),
    ],
)
def test_a_bad_smiles_is_explained(smiles, cause):
    with pytest.raises(SetupError, match=cause):
        Ligand("L", smiles)


def test_rotation_groups_have_the_right_order():
    assert [len(Geometry(name).rotations) for name in SITES] == [2, 8, 12, 6, 24]


@given(st.integers(0, len(SPACE) - 1))
def test_assembled_complexes_have_their_bonds_and_no_others(index):
    complex_ = SPACE.at(SPACE.rows[index]).complex
    positions = assemble(complex_)
    check_bonds(complex_, positions)
    check_isomer(complex_, positions)
    adduct, other = Adduct.of(complex_)
    assert (adduct.bent, other.bent) == ((1, 3), (0, 2))
    start = adduct.start(0.93 * ANGSTROM)
    adduct.check_cleaving(start)
    assert pdist(start).min() > 0.9 * ANGSTROM


def test_a_ligand_without_a_shape_is_named():
    with pytest.raises(CalculationError, match="'knot' cannot be built"):
        check_buildable(Ligand("knot", "[NH2:1][C@]12CC[C@@](F)(C1)C2"), 77)


def test_a_lost_ligand_and_a_wrong_isomer_are_seen():
    complex_ = SPACE.find(["PMe3", "Cl", "PMe3", "CO"]).complex
    positions = assemble(complex_)
    positions[complex_.donors[1]] *= 2
    with pytest.raises(CalculationError, match="Cl left the metal"):
        check_bonds(complex_, positions)
    positions[complex_.donors[1]] = np.array([0, 0, 4.5])
    with pytest.raises(CalculationError, match="isomer"):
        check_isomer(complex_, positions)


def test_a_propeller_has_two_conformers_which_are_mirror_images():
    left, right = conformers(Ligand("PPh3", "c1ccccc1[P:1](c1ccccc1)c1ccccc1"))
    assert alike(left, right)


def test_a_chelate_is_built_the_same_whatever_rdkit_has_cached_on_its_ligand():
    def positions(cached):
        sets = {"L": {"bipy": "c1cc[n:1]c(c1)-c1cccc[n:2]1"}, "X": {"Cl": "[Cl-:1]"}}
        complex_ = Space("Pd", 2, "square-planar", sets, list("LLXX")).find(["bipy", "bipy", "Cl", "Cl"]).complex
        assert complex_.donors  # finding them leaves the ligand's distances in RDKit's cache
        if not cached:
            for ligand in complex_.ligands:
                ligand.molecule.ClearComputedProps(includeRings=False)
        return built(complex_)

    assert positions(cached=True) == pytest.approx(positions(cached=False), abs=1e-9)
