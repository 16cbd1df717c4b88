import ase.io
import numpy as np
import pytest

from campaign import Space
from oracles import SetupError
from oracles.molecules.structure import read_structures
from oracles.molecules.xyz import read_structure, write_atoms, write_structure
from oracles.units import ANGSTROM

WATER = "O 0 0 0\nH 0.96 0 0\nH -0.24 0.93 0"


def read(folder, comment="", atoms=WATER, **more):
    (folder / "a.xyz").write_text(f"{len(atoms.splitlines())}\n{comment}\n{atoms}\n")
    return read_structures(folder / "a.xyz", **more)[0]


@pytest.mark.parametrize(
    ("comment", "charge", "multiplicity"),
    [
        ("chrg=-2", -2, 1),
        ("charge: -2", -2, 1),
        ("-2 1", -2, 1),
        ("0 3", 0, 3),
        ("charge 1+ mult 2", 1, 2),
        ("Charge = -2 Multiplicity = 3", -2, 3),
        ('{"charge": -2, "multiplicity": 3}', -2, 3),
        ("CSD_code = ABCDEF | q = 2 | S = 2 | MND = 4", 2, 5),
        ("S=1/2 charge=1", 1, 2),
        ("uhf=2", 0, 3),
        ("charge=1 spin=2", 1, 2),
        ("spin=triplet", 0, 3),
        ("spin=3 multiplicity=3", 0, 3),
        ("energy: -76.1 gnorm: 0.0001 xtb: 6.6.1", 0, 1),
        ('title="charge 2 of many" metal_charge=0.3 S=45.1', 0, 1),
        ("frame 12", 0, 1),
    ],
)
def test_charge_and_spin_are_read_as_programs_write_them(tmp_path, comment, charge, multiplicity):
    species = read(tmp_path, comment).species
    assert (species.charge, species.multiplicity) == (charge, multiplicity)


@pytest.mark.parametrize("comment", ["spin=3", "spin: 2", "S=1/2", "1 1", "water -2 1", "a triplet", "the dianion"])
def test_an_ambiguous_comment_is_refused(tmp_path, comment):
    with pytest.raises(SetupError, match=r"frame 1.*charge= and multiplicity="):
        read(tmp_path, comment)


def test_a_given_multiplicity_settles_what_spin_means(tmp_path):
    assert read(tmp_path, "spin=3", multiplicity=3).species.multiplicity == 3


@pytest.mark.parametrize(
    ("comment", "atoms"),
    [
        ("", "Cl 0 0 0 0\nCl 0 2.3 0 0\nCl 0 2.3 0 2"),
        ("", "Cl -1 0.0 0.0 0.0\nCl 0 2.3 0.0 0.0\nCl 0 2.3 0.0 2.0"),
        ("", "Cl -1 0 0 0\nCl 2.3 0 0\nCl 2.3 0 2"),
        ("", "Cl 17.0 0.0 0.0 0.0\nCl 17.0 2.3 0.0 0.0\nCl 17.0 2.3 0.0 2.0"),
        ("", "Cl 0.0 0.0 0.0 -0.1\nCl 2.3 0.0 0.0 0.2\nCl 2.3 0.0 2.0 -0.1"),
        ("units=bohr", "Cl 0 0 0\nCl 4.34637 0 0\nCl 4.34637 0 3.77945"),
    ],
)
def test_coordinates_are_found_among_other_columns(tmp_path, comment, atoms):
    positions = read(tmp_path, comment, atoms).positions / ANGSTROM
    assert positions == pytest.approx(np.array([[0, 0, 0], [2.3, 0, 0], [2.3, 0, 2]]), abs=1e-5)


@pytest.mark.parametrize(
    ("atoms", "cause"),
    [("Cl 0 0 0 0\nCl 0 2.3 0 0", "freeze flag or x"), ("1 17 0 0.0 0.0 0.0\n2 17 0 2.3 0.0 0.0", "numbered")],
)
def test_ambiguous_columns_are_refused(tmp_path, atoms, cause):
    with pytest.raises(SetupError, match=cause):
        read(tmp_path, "", atoms)


def test_a_smiles_keeps_its_backslash(tmp_path):
    space = Space("Ag", 1, "linear", {"L": {"cis": r"C/C=C\[NH2:1]"}}, ["L", "L"])
    complex_ = space.find(["cis", "cis"]).complex
    positions = np.arange(3.0 * len(complex_.species.numbers)).reshape(-1, 3)
    write_structure(tmp_path / "a.xyz", complex_, complex_.species, positions)
    write_atoms(tmp_path / "b.xyz", read_structure(tmp_path / "a.xyz"))
    assert "\\" in complex_.key
    for path in tmp_path.glob("*.xyz"):
        assert ase.io.read(path).info["ligands"] == read_structures(path)[0].info["ligands"] == complex_.key
