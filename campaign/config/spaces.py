"""The section `[space]`, with a class for each kind of space. Chemistry loads only when one is built."""

from pathlib import Path
from typing import TYPE_CHECKING

from campaign.settings.references import locate
from campaign.settings.section import Count, Names, Section

if TYPE_CHECKING:
    from campaign.space.protocol import SearchSpace


class SpaceSection(Section):
    """The arguments of `Space`."""

    metal: str
    oxidation_state: int
    geometry: str
    ligands: str
    sites: list[str]
    charges: list[int] | None = None
    multiplicity: Count = 1
    exclude: tuple[Names, ...] = ()

    def build(self, folder: Path) -> SearchSpace:
        """The space, with its ligand table found from the campaign's folder."""
        from campaign.space.space import Space

        return Space(ligands=locate(folder, self.ligands), **self.model_dump(exclude={"ligands"}))


class LibrarySection(Section):
    """The arguments of `Library`."""

    structures: str
    multiplicity: Count | None = None
    exclude: Names = ()

    def build(self, folder: Path) -> SearchSpace:
        """The library, with its xyz file found from the campaign's folder."""
        from campaign.space.library import Library

        return Library(locate(folder, self.structures), self.multiplicity, self.exclude)
