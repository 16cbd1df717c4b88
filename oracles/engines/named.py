"""The engine that a level's name stands for. Each loads on use, since xTB needs nothing of PySCF."""

from typing import TYPE_CHECKING

from oracles.molecules.species import Species

if TYPE_CHECKING:
    from oracles.engines.dft import Dft
    from oracles.engines.xtb import Xtb


def is_xtb(level: str) -> bool:
    """Whether a level is one of the spellings of GFN2-xTB."""
    return level.strip().lower() in ("xtb", "gfn2-xtb", "gfn2")


def engine_at(level: str, species: Species, memory_mb: float = 4000, device: str = "cpu") -> Dft | Xtb:
    """The engine for "xtb", or for a level such as "pbe-d3/def2-svp". Only DFT heeds the memory and the device."""
    if is_xtb(level):
        from oracles.engines.xtb import Xtb

        return Xtb(species)
    from oracles.engines.dft import Dft
    from oracles.engines.level import Level

    return Dft(Level.parse(level), species, memory_mb, gpu=device == "gpu")
