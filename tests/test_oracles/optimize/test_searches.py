from contextlib import nullcontext

import ase.build
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigh
from scipy.spatial.transform import Rotation

from oracles.engines.dft import Dft
from oracles.engines.level import Level
from oracles.engines.xtb import Xtb
from oracles.molecules.bonding import bonded
from oracles.molecules.species import Species
from oracles.optimize.coordinates import CurvilinearCoordinates
from oracles.optimize.delta_model import DeltaModel
from oracles.optimize.force_field import ForceField
from oracles.optimize.internals import Distances, Internals, internal_basis
from oracles.optimize.journal import Journal
from oracles.optimize.model_hessian import model_hessian
from oracles.optimize.search import Search
from oracles.optimize.stationary import WrongPointError
from oracles.optimize.steps import ts_bfgs_update
from oracles.optimize.thermochemistry import thermal
from oracles.units import ANGSTROM, KCAL

ETHANE_BONDS = [(0, 1), (0, 2), (0, 3), (0, 4), (1, 5), (1, 6), (1, 7)]


def prepared(name, bonds, folder, level=None):
    atoms = ase.build.molecule(name)
    species = Species(atoms.numbers.tolist())
    internals = Internals(species.numbers, bonds)
    delta_model = DeltaModel(internals, ForceField(internals, [(symbol, symbol) for symbol in atoms.symbols]))
    target_level = Dft(Level.parse(level), species) if level else Xtb(species)
    search = Search(target_level, Xtb(species), delta_model, Journal(folder / "journal"), lambda positions: None)
    return search, atoms.positions * ANGSTROM


def eclipsed(positions):
    positions[5:] = Rotation.from_euler("z", 60, degrees=True).apply(positions[5:])
    return positions


@given(st.integers(0, 1000))
def test_the_delta_model_fits_its_points_and_has_a_true_gradient(tmp_path_factory, seed):
    search, positions = prepared("C2H6", ETHANE_BONDS, tmp_path_factory.mktemp("unused"))
    random, delta_model = np.random.default_rng(seed), search.delta_model
    spring = Distances([(0, 1, 0.01), (2, 5, -0.003)])
    points = positions + random.normal(0, 0.05, (3, *positions.shape))
    for point in points:
        delta_model.add(point, *spring(point))
    assert delta_model(points[0])[1] == pytest.approx(spring(points[0])[1], abs=1e-4)
    step = random.normal(0, 1e-4, positions.shape)
    slope = (delta_model(positions + step)[0] - delta_model(positions - step)[0]) / 2
    assert np.vdot(delta_model(positions)[1], step) == pytest.approx(slope, abs=1e-9)


def test_the_hessian_update_meets_the_secant_condition_and_stays_symmetric():
    step, gradient_change = np.random.default_rng(0).normal(size=(2, 4))
    updated = ts_bfgs_update(np.diag([-0.1, 0.01, 0.5, 1.0]), step, gradient_change)
    assert updated @ step == pytest.approx(gradient_change)
    assert updated == pytest.approx(updated.T)


def test_too_long_a_step_is_shortened_and_the_caller_s_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("oracles.optimize.coordinates.NEWTON_ITERATIONS", 2)
    search, positions = prepared("C2H6", ETHANE_BONDS, tmp_path)
    coordinates = CurvilinearCoordinates(search.delta_model.internals, positions)
    asked = np.random.default_rng(0).normal(0, 0.3, positions.size)
    before = asked.copy()
    move = coordinates.move(asked)
    assert (asked == before).all()
    assert np.linalg.norm(move.step) < np.linalg.norm(asked)
    assert coordinates.move(move.step).positions == pytest.approx(move.positions)


def test_a_methyl_rotor_s_saddle_is_not_taken_for_the_reaction_s(tmp_path):
    search, positions = prepared("C2H6", ETHANE_BONDS, tmp_path)
    optimiser = search.optimiser(eclipsed(positions))
    optimiser.optimise(tolerance=1e-8)
    optimiser.compute_hessian()
    assert optimiser.modes()[0][0] < -200
    with pytest.raises(WrongPointError, match="no imaginary mode along the reaction"):
        search.saddle("ts", lambda: optimiser.positions, Distances([(0, 1, 1.0)]))


def test_a_minimum_search_leaves_a_rotor_s_saddle(tmp_path):
    search, positions = prepared("C2H6", ETHANE_BONDS, tmp_path)
    found = search.minimum("minimum", lambda: eclipsed(positions))
    assert found.wavenumber > 200
    assert (search.journal.points("minimum")[0].energy - found.point.energy) / KCAL > 2


@pytest.mark.parametrize(("square", "cube", "saddle"), [(-0.0004, 0, True), (0, 0.001, False), (0.0004, 0, False)])
def test_a_top_far_flatter_than_expected_counts_only_if_dft_falls_on_both_sides(tmp_path, square, cube, saddle):
    search, positions = prepared("H2O", [(0, 1), (0, 2)], tmp_path)
    sides = stretch, *_ = [Distances([(*pair, 1.0)]) for pair in [(0, 1), (0, 2), (1, 2)]]

    def surface(square, cube):
        def engine(at):
            x, y, z = (side(at)[0] - side(positions)[0] for side in sides)
            slopes = [2 * square * x + 3 * cube * x**2, y / 50, z / 50]
            gradient = sum(slope * side(at)[1] for slope, side in zip(slopes, sides, strict=True))
            return square * x**2 + cube * x**3 + (y**2 + z**2) / 100, gradient

        return engine

    search.baseline, search.target_level = surface(-0.0015, 0), surface(square, cube)
    with nullcontext() if saddle else pytest.raises(WrongPointError):
        assert search.saddle("ts", lambda: positions, stretch).wavenumber < 0
        assert len(search.journal) == 4


def test_the_model_hessian_knows_that_a_ring_is_stiff_out_of_its_plane():
    atoms = ase.build.molecule("C6H6")
    numbers, positions = atoms.numbers.tolist(), atoms.positions * ANGSTROM
    internals, basis = Internals(numbers, bonded(numbers, positions).tolist()), internal_basis(positions)
    pair = (
        CurvilinearCoordinates(internals, positions).hessian(Xtb(Species(numbers)), True),
        model_hessian(internals, positions),
    )
    ratios = eigh(*(basis.T @ hessian @ basis for hessian in pair), eigvals_only=True)
    assert 0.5 < ratios.min() < np.median(ratios) < 1.5 < ratios.max() < 15


def test_a_full_hessian_gives_water_s_frequencies_and_free_energy(tmp_path):
    search, positions = prepared("H2O", [(0, 1), (0, 2)], tmp_path, "pbe/def2-svp")
    point = search.minimum("minimum", lambda: positions).point
    wavenumbers = search.full_hessian("hessian", point).modes()[0]
    assert wavenumbers == pytest.approx([1608, 3690, 3790], abs=15)
    calls = len(search.journal)
    search.full_hessian("hessian", point)
    assert len(search.journal) == calls
    # Zero point 13.0, heat 2.4, entropy -13.5, which is with water's symmetry number of 2.
    assert thermal(Species((8, 1, 1)), point.positions, wavenumbers)["free_energy"] / KCAL == pytest.approx(
        1.9, abs=0.2
    )


def test_a_journal_cut_in_the_middle_of_a_line_keeps_the_rest(tmp_path):
    journal = Journal(tmp_path / "journal")
    for _ in range(2):
        journal.compute("stage", lambda positions: (1.0, positions), np.ones((1, 3)))
    (tmp_path / "journal").write_bytes((tmp_path / "journal").read_bytes()[:-9])
    Journal(tmp_path / "journal").compute("stage", lambda positions: (2.0, positions), np.ones((1, 3)))
    assert [point.energy for point in Journal(tmp_path / "journal").points("stage")] == [1.0, 2.0]
