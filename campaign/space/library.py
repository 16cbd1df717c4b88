"""A space of given structures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from campaign.space.space import Space
from oracles.errors import SetupError
from oracles.molecules.structure import Structure, read_structures
from oracles.task import Candidate


class Library(Space):
    """The frames of an xyz file. To the rest of the campaign it is one site, `name`, with a structure for a ligand."""

    of_ligands = False

    def __init__(
        self,
        structures: str | Path | Sequence[Structure],
        multiplicity: int | None = None,
        exclude: Sequence[Sequence[str] | str] = (),
    ) -> None:
        self.metal, self.oxidation_state, self.charges, self.table = "", 0, None, None
        self.sites, self.rotations, self.chelates = ("name",), ((0,),), ()
        given: Any = (
            read_structures(structures, None, multiplicity) if isinstance(structures, str | Path) else structures
        )
        try:
            self._arrange({"name": given}, {}, exclude)
        except SetupError as error:
            raise SetupError(f"{structures}: {error}" if isinstance(structures, str | Path) else error) from None

    def identity(self) -> dict[str, Any]:
        return {"sites": self.sites}

    def candidate(self, ligands: Sequence[Any]) -> Candidate:
        return Candidate(self.columns, ligands[0])

    def outsiders(self, keys: Sequence[str]) -> list[Any]:
        """None: a key does not hold the coordinates."""
        return []
