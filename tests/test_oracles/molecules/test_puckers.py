import networkx as nx
import numpy as np
import pytest
from ase import Atoms

from campaign import Space
from oracles.molecules.assembly import conformers, fitted
from oracles.molecules.building import built
from oracles.molecules.integrity import check_bonds, check_isomer
from oracles.molecules.ligand import Ligand
from oracles.molecules.puckers import low_puckers
from oracles.optimize.relaxing import relaxed

CY = "C1CCCCC1"
PCY3 = f"{CY}[P:1]({CY}){CY}"


def complex_of(smiles, trans="[PH3:1]"):
    if ":2]" in smiles:
        space = Space("Pd", 2, "square-planar", {"L": {"L": smiles}, "X": {"Cl": "[Cl-:1]"}}, list("LLXX"))
    else:
        sets = {"L": {"L": smiles}, "X": {"Cl": "[Cl-:1]"}, "T": {"T": trans}, "C": {"CO": "[C-:1]#[O+]"}}
        space = Space("Ir", 1, "square-planar", sets, list("LXTC"))
    return space.at(space.rows[0]).complex


def rings(complex_, positions):
    """Of each saturated six-membered ring: "chair" or "twist", then e or a for each substituent, the metal included."""
    graph, atoms, found = nx.Graph(complex_.bonds), Atoms(complex_.species.numbers, positions), []

    def torsion(*four):
        return (atoms.get_dihedral(*four) + 180) % 360 - 180

    for ring in nx.simple_cycles(graph, 6):
        if len(ring) == 6 and sum(graph.degree[at] == 4 for at in ring) >= 5:
            angles = np.array([torsion(*np.roll(ring, -at)[:4]) for at in range(6)])
            chair = (angles * np.roll(angles, 1) < 0).all() and abs(angles).min() > 25
            sides = [
                "e" if abs(torsion(other, at, ring[place - 1], ring[place - 2])) > 130 else "a"
                for place, at in enumerate(ring)
                for other in graph[at]
                if at != 0 and other not in ring and atoms.numbers[other] > 1
            ]
            found.append(" ".join(["chair" if chair else "twist", *sorted(sides)]))
    return found


@pytest.mark.parametrize(
    ("smiles", "expected"),
    [
        (f"{CY}[As:1]({CY}){CY}", ["chair e"] * 3),
        (f"{CY}N2C=CN({CY})[C:1]2", ["chair e"] * 2),
        ("CC1CC[NH:1]CC1", ["chair e e"]),
        ("C1CC[CH-:1]CC1", ["chair e"]),
        ("C1CC[S:1]CC1", ["chair e"]),
        (f"[C-:1]#[N+]{CY}", ["chair e"]),
        ("CC(C)[C@@H]1CC[C@@H](C)C[C@H]1[P:1](C)C", ["chair e e e"]),
        ("C1CCC2(CC1)COC1=C3OCC4(CCCCC4)N3[C:1]N12", ["chair a e"] * 2),
        (f"{CY}[P:1]({CY})CC[P:2]({CY}){CY}", ["chair e"] * 4),
        ("[NH2:1][C@@H]1CCCC[C@H]1[NH2:2]", ["chair e e"]),
        ("[NH2:1][C@@H]1CCCC[C@@H]1[NH2:2]", ["chair a e"]),
        ("[O-:2]C(=O)C1CCCC[NH:1]1", ["chair e e"]),
        ("[NH2:1]CCC[NH2:2]", ["chair"]),
    ],
)
def test_saturated_rings_are_built_in_their_low_puckers(smiles, expected):
    complex_ = complex_of(smiles)
    positions = built(complex_)
    check_bonds(complex_, positions)
    check_isomer(complex_, positions)
    assert rings(complex_, positions) == expected


def test_donors_are_axial_where_equatorial_ones_could_not_chelate():
    complex_ = complex_of("[NH2:1][C@@H]1CCC[C@@H](C1)[NH2:2]")
    positions = built(complex_)
    check_bonds(complex_, positions)
    assert "chair a a" in rings(complex_, positions)


def test_tricyclohexylphosphine_has_chairs_when_crowded_and_when_relaxed():
    crowded, mixed = complex_of(PCY3, trans=PCY3), complex_of(PCY3)
    positions = built(crowded)
    check_bonds(crowded, positions)
    assert rings(crowded, positions) == ["chair e"] * 6
    assert rings(mixed, relaxed(mixed, 1e-4).positions) == ["chair e"] * 3


@pytest.mark.parametrize("smiles", ["c1cc[n:1]cc1", "CN1CCN(C)[C:1]1", "C1COC=[N:1]1", "C1N2CN3CN1C[P:1](C2)C3"])
def test_flat_rings_and_cages_are_left_alone(smiles):
    assert low_puckers(Ligand("rigid", smiles)) == ()


def test_strain_outweighs_a_little_crowding():
    complex_ = complex_of("CC[P:1](CC)CC")
    positions, shapes = built(complex_), conformers(complex_.ligands[0])
    for wanted in (0, len(shapes) - 1):
        strains = np.where(np.arange(len(shapes)) == wanted, 0.0, 10.0)
        chosen = fitted(complex_, complex_.species.numbers, positions, 0, shapes, strains)
        assert chosen == pytest.approx(fitted(complex_, complex_.species.numbers, positions, 0, shapes[[wanted]]))
