"""The built-in properties' units and physical ranges."""

import math
from dataclasses import dataclass

from oracles.errors import SetupError

LARGEST = 1e30  # in size, of any property; the models square it, and square that again


@dataclass(frozen=True)
class Quantity:
    """The range is wide, since a user's function or table may give the same name to something in other units."""

    unit: str
    low: float
    high: float
    scatter: float | None = None  # more than repeats differ by, even in other conformers


_BARRIER = Quantity("kcal/mol", -200, 1000, scatter=8)
_ORBITAL = Quantity("eV", -1000, 1000, scatter=1.5)
_TOTAL = Quantity("Hartree", -1e10, 1e10)
_CHARGE = Quantity("e", -10, 10, scatter=0.5)
_SPIN = Quantity("", -0.01, 100)

QUANTITIES: dict[str, Quantity] = {
    "barrier": _BARRIER,
    "free_barrier": _BARRIER,
    "reaction_energy": Quantity("kcal/mol", -1000, 1000, scatter=8),
    "d_hh": Quantity("Å", 0.4, 5, scatter=0.3),
    "imaginary_wavenumber": Quantity("cm⁻¹", -10_000, 10_000),
    "metal_charge": _CHARGE,
    "h2_charge": _CHARGE,
    "gap": Quantity("eV", -200, 1000, scatter=1.5),
    "homo": _ORBITAL,
    "lumo": _ORBITAL,
    "dipole": Quantity("D", 0, 1000),
    "dipole_moment": Quantity("D", 0, 1000),
    "polarisability": Quantity("bohr³", 0, 1e6),
    "polarizability": Quantity("bohr³", 0, 1e6),
    "energy": _TOTAL,
    "enthalpy": _TOTAL,
    "free_energy": _TOTAL,
    "zero_point_energy": Quantity("Hartree", 0, 1e5),
    "entropy": Quantity("cal/(mol K)", -1e5, 1e5),
    "heat_capacity": Quantity("cal/(mol K)", 0, 1e5),
    "largest_frequency": Quantity("cm⁻¹", 0, 10_000),
    "coupling": Quantity("cm⁻¹", -1e5, 1e5),
    "s2_triplet": _SPIN,
    "s2_broken": _SPIN,
}


def check_range(name: str, value: float) -> None:
    """Raises `SetupError` unless the property can have this value."""
    if not math.isfinite(value):
        raise SetupError(f"{name} is {value}")
    quantity = QUANTITIES.get(name)
    if quantity and not quantity.low <= value <= quantity.high:
        limits = f"{quantity.low:g} to {quantity.high:g} {quantity.unit}".strip()
        raise SetupError(f"{name} is {value:g}, outside its physical range of {limits}; check the number and its unit")
    if abs(value) > LARGEST:
        raise SetupError(f"{name} is {value:g}, and the models take sizes up to {LARGEST:g}; give its logarithm")
