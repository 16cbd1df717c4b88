"""One file that opens offline."""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from campaign.commands.display import formatted
from campaign.report.plots import Plot, with_unit
from oracles.files import written_whole


def write_page(path: Path, template: str, plots: list[Plot], data: Any = None, **values: Any) -> Path:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("campaign.report", "page"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters |= {"with_unit": with_unit, "image": _image, "number": _number}
    figures = {each.name: json.loads(each.figure.to_json()) for each in plots}
    page = pages.get_template(template).render(
        plots=plots, data={"figures": figures, "structures": data}, plotly=get_plotlyjs() if plots else "", **values
    )
    with written_whole(path) as draft:
        draft.write_text(page, "utf-8")
    return path


def _image(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _number(value: float | None, name: str = "") -> str:
    return "" if value is None or value != value else formatted(name, value).replace("-", "\N{MINUS SIGN}")
