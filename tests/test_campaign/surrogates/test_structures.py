"""Libraries of structures, their descriptors, and couplings."""

import gzip

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli, query, table
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from campaign import Campaign, Library, describe, representations
from oracles import Coupling, SetupError, Table, Task
from oracles.descriptors.bob import bob
from oracles.descriptors.moda import GUESSES, ORBITALS, Moda
from oracles.descriptors.soap import soap
from oracles.molecules.species import Species
from oracles.molecules.structure import Structure, read_structures
from oracles.units import ANGSTROM

DIMERS = read_structures(ROOT / "campaigns/radical-dimers/dimers.xyz")
WATER = "3\nname=007 charge=0\nO 0 0 0\nH 0.96 0 0\nH -0.24 0.93 0\n"
PLATINUM = Structure(
    "PtCl4",
    Species((78, 17, 17, 17, 17), -2),
    np.array([[0, 0, 0], [4.4, 0, 0], [0, 4.4, 0], [-4.4, 0, 0], [0, -4.4, 0]]),
)
DESCRIPTORS = [bob, soap, *(Moda(guess=each) for each in GUESSES), *(Moda(orbitals=each) for each in ORBITALS)]


def hydrogens(apart):
    return Structure(f"H2 {apart}", Species((1, 1), 0, 3), np.array([[0, 0, 0], [0, 0, apart * ANGSTROM]]))


def with_values(folder):
    """The dimers, with a made-up coupling that follows the overlap of their radical centres."""
    lines = []
    for at, each in enumerate(DIMERS):
        apart = (each.positions[4] - each.positions[0]) / ANGSTROM
        lines += ["8", f"name={each.name} multiplicity=3 run={at % 3} y={-1e5 * np.exp(-2 * np.linalg.norm(apart))}"]
        lines += [
            " ".join(map(str, [z, *place])) for z, place in zip(each.numbers, each.positions / ANGSTROM, strict=True)
        ]
    (folder / "d.xyz").write_text("\n".join(lines))
    return folder / "d.xyz"


@settings(max_examples=40)
@given(st.sampled_from(DESCRIPTORS), st.integers(0, 999), st.booleans())
def test_no_descriptor_depends_on_rotation_translation_or_order(descriptor, seed, metal):
    own = PLATINUM if metal and getattr(descriptor, "guess", "") != "potentials" else DIMERS[seed % len(DIMERS)]
    order = (random := np.random.default_rng(seed)).permutation(len(own.numbers))
    moved = Rotation.random(rng=random).apply(own.positions[order]) + random.normal(0, 5, 3)
    species = Species(tuple(np.take(own.numbers, order).tolist()), own.charge, own.species.multiplicity)
    before, after = descriptor(own.species, own.positions), descriptor(species, moved)
    assert before.keys() == after.keys() and any(each.any() for each in before.values())
    assert all(np.allclose(before[name], after[name], rtol=1e-5, atol=1e-7) for name in before)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WATER + WATER[:-15], r"frame 2 \(007\), from line 6: it ends after 2 of its 3 atoms"),
        (WATER + WATER.replace("0.96", "x"), r"frame 2 .* line 9 is not an element"),
        (WATER.replace("3", "2", 1) + WATER, r"frame 2.* must begin with its number of atoms"),
        (WATER.replace("=0", "=half"), r"frame 1 .* its charge is 'half'"),
        (WATER + WATER.replace("0.96", "0.97"), r"two different structures are named '007'"),
        ("", "holds no structure"),
    ],
)
def test_a_broken_file_is_named_by_frame(tmp_path, text, cause):
    (tmp_path / "a.xyz").write_text(text)
    with pytest.raises(SetupError, match=cause):
        Library(tmp_path / "a.xyz")


def test_a_file_as_people_save_it_is_the_same_structure(tmp_path):
    (tmp_path / "a.xyz").write_text(WATER)
    odd = '\ufeff 3 \r\nName = "007", Properties=species:S:1:q:R:1:pos:R:3\r\n'
    odd += "o 1 0 0 0\r\n1\t1\t0,96 0 0\r\nh 1 -0.24 0.93 0\r\n\r\n"
    (tmp_path / "b.xyz.gz").write_bytes(gzip.compress(odd.encode()))
    (one,), (other,) = read_structures(tmp_path / "a.xyz"), read_structures(tmp_path / "b.xyz.gz")
    assert (one, one.name) == (other, other.name)


@pytest.mark.parametrize(
    "model",
    [
        {"features": "moda"},
        {"features": ["soap", "bob"], "kernel": "laplacian"},
        {"features": "soap-rematch"},
        {"features": "moda", "surrogate": "kernel-ridge", "groups": "run"},
    ],
    ids=str,
)
def test_a_library_is_learned(tmp_path, model):
    path, parts = (
        with_values(tmp_path),
        {"objective": {"learn": "y"}, "budget": {"evaluations": 30}, "loop": {"batch": 10}},
    )
    each = Campaign(tmp_path, space=Library(path), oracle=Table(path), model=model, **parts)
    each.run()
    truth = pd.Series([float(it.info["y"]) for it in read_structures(path)])
    assert abs(each.predict().y_mean - truth).mean() < 0.25 * abs(truth - truth.median()).mean()
    assert query(tmp_path, "SELECT count(*) FROM overheads") == [(1,)]


def test_a_library_s_report_comparison_and_changes(tmp_path):
    path = with_values(tmp_path)
    toml = '[space]\nstructures = "d.xyz"\n[oracle]\nkind = "table"\npath = "d.xyz"\n[objective]\nminimize = "y"\n'
    (tmp_path / "campaign.toml").write_text(toml + "[budget]\nevaluations = 14\n[loop]\nbatch = 4")
    each = Campaign.open(tmp_path)
    best = each.run().label
    assert best in each.report().read_text()
    each.compare(models=["gp:bob"], seeds=1)
    assert "bob rebuilt from soap" in (tmp_path / "compare.html").read_text()
    path.write_text("\n".join(path.read_text().splitlines()[:20]))
    with pytest.raises(SetupError, match="put it back"):
        Campaign.open(tmp_path).predict()


def test_describe_writes_a_row_for_each_structure(tmp_path):
    cli("describe", ROOT / "campaigns/radical-dimers/dimers.xyz", "--with", "moda", "--with", "BoB", "--out", tmp_path)
    rows = table((tmp_path / "moda.csv").read_text())
    assert [row["name"] for row in rows] == [each.name for each in DIMERS]
    assert {"intra C2p-C2p", "inter C2p-C2p"} <= rows[0].keys() and (tmp_path / "bob.csv").exists()


def test_moda_s_clusters_have_the_symmetry_of_the_orbitals(reference):
    own = read_structures(reference.parent / "radicals/phyl.xyz.gz")[:61:3]
    moda, by_soap = (representations.clusters(describe(own, name), 4) for name in ("moda", "soap"))
    assert moda.tolist() == moda[::-1].tolist() and by_soap.tolist() != by_soap[::-1].tolist()


def test_a_representation_rebuilds_itself_but_not_noise():
    own = describe(DIMERS, "bob")
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(own), 5)))
    assert (
        representations.reconstruction_error(own, own)[0]
        < 0.2
        < 0.8
        < representations.reconstruction_error(own, noise)[0]
    )


def test_a_coupling_fades_with_distance_and_a_closed_shell_is_no_number(tmp_path):
    def outcome(apart):
        (folder := tmp_path / str(apart)).mkdir()
        return Coupling()(Task(Library([hydrogens(apart)]).at([0]), folder))

    near, far = outcome(2.5).properties, outcome(3.5).properties
    assert -3000 < near["coupling"] < 10 * far["coupling"] < 0
    assert (far["s2_triplet"], far["s2_broken"]) == pytest.approx((2, 1), abs=0.01)
    assert "broken-symmetry state was not reached" in outcome(0.8).reason
