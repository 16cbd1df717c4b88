"""One file that opens offline."""

import base64
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from campaign.report.plots import Plot, with_unit
from campaign.results.formats import formatted
from oracles.files import written_whole
from oracles.quantities import Quantity, quantity_of


def write_page(
    path: Path,
    template: str,
    plots: Sequence[Plot],
    quantities: Mapping[str, Quantity],
    structures: Sequence[Mapping[str, object]] = (),
    **values: object,
) -> Path:
    """Fills a template of `page/` with `values`. `quantities` give the units, and `structures` are for the 3D view."""

    def number(value: float | None, name: str = "") -> str:
        if value is None or math.isnan(value):
            return ""
        return formatted(name, value, quantities).replace("-", "\N{MINUS SIGN}")

    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("campaign.report", "page"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters["with_unit"] = lambda name: with_unit(name, quantity_of(name, quantities))
    pages.filters["number"] = number
    pages.filters["image"] = _image
    data = {"figures": {plot.name: json.loads(plot.figure.to_json()) for plot in plots}, "structures": structures}
    page = pages.get_template(template).render(plots=plots, data=data, plotly=get_plotlyjs() if plots else "", **values)
    with written_whole(path) as draft:
        draft.write_text(page, "utf-8")
    return path


def _image(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
