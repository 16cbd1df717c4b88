import ase.build
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from campaign import Library
from oracles import Properties, Task
from oracles.molecules.species import Species
from oracles.molecules.structure import Structure
from oracles.optimize.symmetry import symmetry_number
from oracles.optimize.thermochemistry import thermal
from oracles.units import ANGSTROM

AXES = np.array([[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]])
COMPLEXES = {
    "PtCl4": ase.Atoms("PtCl4", 2.3 * AXES[:5]),
    "trans-PtCl2F2": ase.Atoms("PtCl2F2", AXES[:5] * [2.3, 2.0, 0]),
    "SF6": ase.Atoms("SF6", 1.56 * AXES),
    "elongated MnF6": ase.Atoms("MnF6", AXES * [1.85, 1.85, 2.0]),
}
# Shimanouchi's fundamentals, in cm^-1.
BENZENE = [3062, 992, 1326, 673, 3068, 1010, 995, 703, 1310, 1150]
BENZENE += 2 * [849, 3063, 1486, 1038, 3047, 1596, 1178, 606, 975, 410]


def roughly(name):
    """Turned, shifted and shaken, as an optimiser might leave it."""
    atoms = COMPLEXES.get(name) or ase.build.molecule(name)
    shaken = atoms.positions + np.random.default_rng(0).uniform(-0.005, 0.005, atoms.positions.shape)
    return Species(tuple(atoms.numbers.tolist())), (Rotation.random(rng=0).apply(shaken) + 1) * ANGSTROM


SYMMETRY_NUMBERS = {"H2": 2, "HCl": 1, "CO2": 2, "N2O": 1, "C2H2": 2, "H2O": 2, "NH3": 3, "CH4": 12, "C6H6": 12}
SYMMETRY_NUMBERS |= {"CH3OH": 1, "H2O2": 2, "C2H6": 6, "C3H4_D2d": 4, "BF3": 6, "C60": 60}
SYMMETRY_NUMBERS |= {"PtCl4": 8, "trans-PtCl2F2": 4, "SF6": 24, "elongated MnF6": 8}


@pytest.mark.parametrize(("name", "expected"), SYMMETRY_NUMBERS.items())
def test_symmetry_numbers_are_the_textbook_s(name, expected):
    species, positions = roughly(name)
    assert symmetry_number(species.numbers, positions) == expected


def test_a_torsion_that_is_some_degrees_off_keeps_the_symmetry():
    ethane = ase.build.molecule("C2H6")
    ethane.rotate_dihedral(2, 0, 1, 5, 8, indices=[5, 6, 7])
    assert symmetry_number(ethane.numbers, ethane.positions * ANGSTROM) == 6


@pytest.mark.parametrize(
    ("name", "wavenumbers", "joules"),
    [("H2", [4401], 130.68), ("H2O", [1595, 3657, 3756], 188.84), ("C6H6", BENZENE, 269.2)],
)
def test_entropies_are_the_tabulated_ones(name, wavenumbers, joules):
    assert thermal(*roughly(name), np.array(wavenumbers))["entropy"] == pytest.approx(joules / 4.184, abs=0.2)


@pytest.mark.parametrize("level", ["xtb", "pbe/6-31g*"])
def test_a_linear_molecule_keeps_both_its_bends(level, tmp_path):
    candidate = Library([Structure("CO2", *roughly("CO2"))]).at([0])
    entropy = Properties(["entropy"], level)(Task(candidate, tmp_path)).properties["entropy"]
    assert len(np.loadtxt(tmp_path / "wavenumbers.txt")) == 4
    assert entropy == pytest.approx(213.79 / 4.184, abs=0.4)
