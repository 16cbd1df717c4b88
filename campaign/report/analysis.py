"""A campaign's tables and figures, for Python."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from campaign.report.findings import Findings

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Analysis(Findings):
    """The tables of `Findings`, and the figures that are drawn from them. Plotly loads only for the figures."""

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """By names such as `parity-barrier`."""
        from campaign.report.figures import figures

        return {plot.name: plot.figure for plot in figures(self)}

    def save_figures(self, folder: str | Path, kind: str = "svg") -> list[Path]:
        """Writes each as `svg`, `png` or `pdf`, and returns the paths. It needs Chrome or Chromium."""
        from campaign.report.plots import save

        return save(self.figures, Path(folder), kind)
