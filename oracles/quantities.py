"""What a property is: its unit, its physical range and its meaning.

An oracle declares its own properties in `Oracle.quantities`. The table here serves for any name that it does not
declare, so look a property up with `quantity_of(name, oracle.quantities)`. To keep declarations as JSON, write
`as_settings(oracle.quantities)` and read them back with `from_settings`.
"""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any

from oracles.errors import SetupError

LARGEST = 1e30  # in size, of any property; the models square it, and square that again


@dataclass(frozen=True)
class Quantity:
    """The declaration of one property.

    Attributes:
        unit: As tables and axes show it. Columns that are headed with another unit are converted to it.
        low, high: The physical range, in that unit. A value outside it is a mistake, and never a result.
        meaning: A sentence or two for the reader of a report.
        label: What figure titles call it, if not by its name.
        activation: It is the height of a barrier, so a `barrierless` outcome lies below any number of it.
        plot_against: Another property that helps to explain it. The report draws one against the other.
        scatter: More than repeats differ by, even in other conformers, in its unit. Rows of a table that name one
            complex and differ by more are refused.
    """

    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    meaning: str = ""
    _: KW_ONLY
    label: str = ""
    activation: bool = False
    plot_against: str = ""
    scatter: float | None = None

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise SetupError(f"a Quantity's range is {self.low:g} to {self.high:g}; give the lower end first")


_DIPOLE = Quantity("D", 0, 1000, "The dipole moment; of an ion, about its centre of mass.")
_POLARISABILITY = Quantity("bohr³", 0, 1e6, "The isotropic static polarisability.")

# The ranges are wide, since a user's function or table may give the same name to something in other units.
QUANTITIES: Mapping[str, Quantity] = {
    "barrier": Quantity(
        "kcal/mol",
        -200,
        1000,
        "The energy of the transition state above the separated reactants.",
        label="Barrier",
        activation=True,
        plot_against="d_hh",
        scatter=8,
    ),
    "free_barrier": Quantity(
        "kcal/mol",
        -200,
        1000,
        "The Gibbs energy of the transition state above the separated reactants.",
        activation=True,
        scatter=8,
    ),
    "reaction_energy": Quantity(
        "kcal/mol", -1000, 1000, "The energy of the product above the separated reactants.", scatter=8
    ),
    "d_hh": Quantity(
        "Å",
        0.4,
        5,
        "The H-H distance at the transition state. A short one marks an early transition state.",
        label="H-H distance",
        scatter=0.3,
    ),
    "imaginary_wavenumber": Quantity("cm⁻¹", -10_000, 10_000, "The transition state's imaginary mode."),
    "metal_charge": Quantity("e", -10, 10, "The natural charge of the central atom.", scatter=0.5),
    "h2_charge": Quantity("e", -10, 10, "The natural charge of H2 at the transition state.", scatter=0.5),
    "gap": Quantity("eV", -200, 1000, "The energy of the LUMO above the HOMO.", scatter=1.5),
    "homo": Quantity("eV", -1000, 1000, "The energy of the highest occupied orbital.", scatter=1.5),
    "lumo": Quantity("eV", -1000, 1000, "The energy of the lowest unoccupied orbital.", scatter=1.5),
    "dipole": _DIPOLE,
    "dipole_moment": _DIPOLE,
    "polarisability": _POLARISABILITY,
    "polarizability": _POLARISABILITY,
    "energy": Quantity("Hartree", -1e10, 1e10, "The total electronic energy."),
    "enthalpy": Quantity("Hartree", -1e10, 1e10, "The total enthalpy."),
    "free_energy": Quantity("Hartree", -1e10, 1e10, "The total Gibbs energy."),
    "zero_point_energy": Quantity("Hartree", 0, 1e5, "The harmonic zero-point energy."),
    "entropy": Quantity("cal/(mol K)", -1e5, 1e5, "The entropy of the ideal gas."),
    "heat_capacity": Quantity("cal/(mol K)", 0, 1e5, "The heat capacity of the ideal gas."),
    "largest_frequency": Quantity("cm⁻¹", 0, 10_000, "The highest harmonic wavenumber."),
    "coupling": Quantity("cm⁻¹", -1e5, 1e5, "The energy of the broken-symmetry state above the triplet."),
    "s2_triplet": Quantity("", -0.01, 100, "<S²> of the triplet."),
    "s2_broken": Quantity("", -0.01, 100, "<S²> of the broken-symmetry state."),
}
_UNDECLARED = Quantity()


def quantity_of(name: str, declared: Mapping[str, Quantity] = QUANTITIES) -> Quantity:
    """As it is declared, or else built in. Any other property has no unit and no bounds."""
    return declared.get(name) or QUANTITIES.get(name, _UNDECLARED)


def check_range(name: str, value: float, declared: Mapping[str, Quantity] = QUANTITIES) -> None:
    """Raises `SetupError` unless the property can have this value. Pass the oracle's `quantities` as `declared`."""
    if not math.isfinite(value):
        raise SetupError(f"{name} is {value}")
    quantity = quantity_of(name, declared)
    if not quantity.low <= value <= quantity.high:
        bounds = f"{quantity.low:g} to {quantity.high:g} {quantity.unit}".strip()
        raise SetupError(f"{name} is {value:g}, outside its physical range of {bounds}; check the number and its unit")
    if abs(value) > LARGEST:
        raise SetupError(f"{name} is {value:g}, and the models take sizes up to {LARGEST:g}; give its logarithm")


def as_settings(declared: Mapping[str, Quantity]) -> dict[str, dict[str, Any]]:
    """The declarations as JSON, less those that are built in. So it is empty for most oracles."""
    defaults = asdict(_UNDECLARED)  # left out, since JSON has no infinity
    return {
        name: {key: value for key, value in asdict(quantity).items() if value != defaults[key]}
        for name, quantity in declared.items()
        if quantity != QUANTITIES.get(name)
    }


def from_settings(stored: Mapping[str, Mapping[str, Any]]) -> dict[str, Quantity]:
    """What `as_settings` wrote, on top of the whole built-in table."""
    return {**QUANTITIES, **{name: Quantity(**fields) for name, fields in stored.items()}}
