"""A level means what its name says, or is refused."""

import numpy as np
import pytest
from dftd3.interface import DispersionModel, RationalDampingParam, ZeroDampingParam
from pyscf import dft, gto

from oracles import SetupError
from oracles.descriptors.moda import Moda
from oracles.engines.basis import atomic_basis
from oracles.engines.dft import Dft
from oracles.engines.level import Level
from oracles.engines.solvents import SOLVENTS, SYNONYMS
from oracles.molecules.species import Species
from oracles.orbitals.atomic import NaturalAtoms


def diatomic(one, other, bohr):
    return Species((one, other)), np.array([[0, 0, 0], [0, 0, bohr]], float)


@pytest.mark.parametrize(
    ("basis", "number", "core"),
    [
        ("def2-mtzvp", 47, 28),
        ("Def2_mTZVPP", 77, 60),
        ("def2-mtzvp", 17, 0),
        ("def2-svp@3s2p1d", 47, 28),
        ("ma-def2-svp", 53, 28),
        ("qavg-vszps", 6, 2),
        ("qavg-vszps", 47, 36),
        ("aug-cc-pvdz-pp", 47, 28),
        ("cc-pwcvtz-pp", 29, 10),
        ("ccecp-cc-pvdz", 17, 10),
        ("ccecp-he-aug-cc-pvdz", 17, 2),
        ("bfd-vdz", 8, 2),
        ("lanl2dz", 17, 10),
        ("6-31g(d,p)", 17, 0),
        ("cc-pcvdz", 17, 0),
        ("3-21g", 47, 0),
    ],
)
def test_a_basis_brings_its_core_potential(basis, number, core):
    molecule = Level.parse(f"pbe/{basis}").molecule(*diatomic(number, number, 5))
    assert molecule.atom_nelec_core(0) == core


@pytest.mark.parametrize(
    ("basis", "number", "cause"),
    [
        ("ma-def2-svp", 58, "leaves out the core of Ce"),
        ("def2-mtzvp", 71, "leaves out the core of Lu"),
        ("pob-tzvp-rev2", 47, "leaves out the core"),
        ("minao", 47, "leaves out the core"),
        ("cc-pvdz-pp-nr", 79, "leaves out the core"),
        ("gth-dzvp", 1, "GTH"),
        ("def2-universal-jfit", 6, "for fitting"),
        ("cc-pvtz-dk", 47, "relativistic"),
        ("aug-cc-pvdz-pp", 17, "no basis 'aug-cc-pvdz-pp' for Cl"),
        ("def2-svp@", 6, "no basis"),
    ],
)
def test_a_basis_that_cannot_describe_an_element_is_refused(basis, number, cause):
    with pytest.raises(SetupError, match=cause):
        Level.parse(f"pbe/{basis}").functions(number)


def test_every_basis_that_pyscf_lists_holds_silver_s_core_or_a_potential_or_is_refused():
    accepted = 0
    for name in [*gto.basis.ALIAS, *gto.basis.GTH_ALIAS]:
        try:
            atom = atomic_basis(name, 47)
        except SetupError:
            continue
        accepted += 1
        tightest = max(row[0] for shell in atom.shells for row in shell[1:] if not isinstance(row, int))
        assert atom.core_electrons or tightest > 47**2, name
    assert accepted > 40


def test_silver_has_the_same_charge_in_def2_mtzvp_as_in_def2_svp():
    silver_chloride = diatomic(47, 17, 4.31)
    engines = (Dft(Level.parse(f"pbe/{basis}"), silver_chloride[0]) for basis in ("def2-svp", "def2-mtzvp"))
    usual, other = (NaturalAtoms.of(engine.wavefunction(silver_chloride[1])).charges[0] for engine in engines)
    assert usual > 0.4 and other == pytest.approx(usual, abs=0.15)


@pytest.mark.parametrize(
    ("basis", "molecule"),
    [
        ("3-21g", (53, 1, 3.05)),
        ("ccecp-cc-pvdz", (9, 1, 1.75)),
        ("bfd-vdz", (9, 1, 1.75)),
        ("qavg-vszps", (9, 1, 1.75)),
    ],
)
def test_fitting_and_core_potentials_agree_with_exact_integrals(basis, molecule):
    level, (species, positions) = Level.parse(f"pbe/{basis}"), diatomic(*molecule)
    exact = dft.RKS(level.molecule(species, positions), "pbe").run()
    energy, gradient = Dft(level, species)(positions)
    assert energy == pytest.approx(exact.e_tot, abs=2e-3)
    assert gradient == pytest.approx(exact.nuc_grad_method().kernel(), abs=1e-3)


def test_moda_counts_only_the_electrons_that_its_basis_holds():
    usual, other = (Moda(basis, orbitals="occupied")(*diatomic(47, 17, 4.31)) for basis in ("def2-svp", "def2-mtzvp"))
    assert sum(map(sum, other.values())) == pytest.approx(sum(map(sum, usual.values())), rel=0.2)
    with pytest.raises(SetupError, match="GTH"):
        Moda("gth-dzvp")


@pytest.mark.parametrize(
    ("name", "libxc", "damping"),
    [
        ("wb97x-d3", "HYB_GGA_XC_WB97X_D3", ZeroDampingParam(s8=1.0, rs6=1.281, rs8=1.094, s9=0)),
        ("ωB97X-D3(BJ)", "HYB_GGA_XC_WB97X_V", RationalDampingParam(s8=0.2641, a1=0.0, a2=5.4959, s9=0)),
        ("wb97m-d3bj", "HYB_MGGA_XC_WB97M_V", RationalDampingParam(s8=0.3908, a1=0.566, a2=3.128, s9=0)),
        ("b97-d3bj", "GGA_XC_B97_D", RationalDampingParam(s8=2.2609, a1=0.5545, a2=3.2297, s9=0)),
        ("b97-d3", "GGA_XC_B97_D", ZeroDampingParam(s8=0.909, rs6=0.892, s9=0)),
        ("lc-wpbe", "HYB_GGA_XC_LC_WPBE", None),
        ("b3lyp", "HYB_GGA_XC_B3LYP", None),
    ],
)
def test_a_functional_is_what_the_literature_means(name, libxc, damping):
    level, (species, positions) = Level.parse(f"{name}/6-31g"), diatomic(3, 1, 3.0)
    expected = dft.RKS(level.molecule(species, positions), libxc).set(nlc=False).density_fit(level.auxiliary_basis)
    dispersion = DispersionModel(np.array([3, 1]), positions).get_dispersion(damping, False)["energy"] if damping else 0
    assert level.dispersion_terms([3, 1], positions)[0] == pytest.approx(dispersion, abs=1e-9)
    assert Dft(level, species).energy(positions) == pytest.approx(expected.kernel() + dispersion, abs=1e-4)
    assert Level.parse(str(level)) == level


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("b97-d b97d wb97x-d wb97xd wb97xd3 wb97x_d3 b973c cf22d scan-rvv10 471", "correction of its own"),
        ("b97-3c r2scan-3c wb97x-3c hf-3c", "composite"),
        ("pbe-d4 wb97x-d4 pbe-d2 pbe-d3bjatm pbe-d3-d3", "write dispersion as"),
        ("b2plyp b2plyp-d3bj pbe0-2 wb97x-2 pbe0-dh pbe-vv10 wb97m wb97m-d3", "no functional"),
        ("wb97x-v-d3bj", "VV10 already"),
        ("lda", "write svwn"),
        ("scanl", "Laplacian"),
        ("m06-d3bj", "no -d3bj parameters"),
    ],
)
def test_a_functional_that_cannot_be_computed_whole_is_refused(names, cause):
    for name in names.split():
        with pytest.raises(SetupError, match=cause):
            Level.parse(f"{name}/def2-svp")


def test_a_level_that_was_right_keeps_its_text():
    for text in ["pbe-d3/def2-svp", "m06-l-d3/def2-tzvp/toluene", "wb97x-v/6-31g*", "lda,vwn/sto-3g", "b97d-d3bj/tzp"]:
        assert str(Level.parse(text.upper())) == text
    assert Level.parse("wb97x-v/def2-svp").method.vv10


def test_solvents_go_by_their_abbreviations():
    permittivities = {"THF": 7.43, "dmso": 46.8, "DCM": 8.93, "MeCN": 35.7, "dmf": 37.2, "MeOH": 32.6, "H2O": 78.4}
    found = {name: SOLVENTS[Level.parse(f"pbe/def2-svp/{name}").solvent] for name in permittivities}
    assert found == pytest.approx(permittivities, rel=0.01)
    assert str(Level.parse("pbe/def2-svp/thf")) == "pbe/def2-svp/tetrahydrofuran"
    assert SYNONYMS.keys() <= SOLVENTS.keys()
    assert [Level.parse(f"pbe/def2-svp/{name}").solvent for name in SOLVENTS] == list(SOLVENTS)
