"""The report's figures, with a module for each of its sections."""

import re
from dataclasses import replace

from campaign.report.figures import failures, model, progress, space_map, why
from campaign.report.findings import Findings
from campaign.report.plots import Plot


def figures(findings: Findings) -> list[Plot]:
    """All that there is enough to draw, named so that each name can be a file's."""
    plots = [plot for section in (progress, model, why, space_map, failures) for plot in section.plots(findings)]
    names = [re.sub(r"\W+", "-", plot.name).strip("-") for plot in plots]
    names = [f"{name}-{index}" if name in names[:index] else name for index, name in enumerate(names)]
    return [replace(plot, name=name) for plot, name in zip(plots, names, strict=True)]
