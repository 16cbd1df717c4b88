"""Every example in the README and the docs runs as written. Only those of `make` are left to CI itself."""

import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from helpers import ROOT

from campaign.cli import app
from campaign.config import Config

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# `campaign` as installed, but a campaign made by `init` gets one evaluation, and `refine` its cheapest form.
SHIM = f"""
campaign() {{
    [ "$1" != refine ] || set -- refine "$2" --level pbe-d3/def2-svp --top 1
    {sys.executable} -m campaign "$@"
    [ "$1" != init ] || [ "$2" != mine ] || sed -i 's/evaluations = 14/evaluations = 1/' mine/campaign.toml
}}
source() {{ :; }}
"""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [each for each in PAGES if blocks(each, "(?:sh|python)")], ids=lambda page: page.name)
def test_its_examples_run(tmp_path, page):
    shutil.copytree(ROOT / "campaigns", tmp_path / "campaigns")
    script = "".join(each for each in blocks(page, "sh") if not each.startswith("make "))
    for command in [["bash", "-ec", SHIM + script], *([sys.executable, "-c", each] for each in blocks(page, "python"))]:
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=os.environ)
        assert (done.returncode, "Traceback" in done.stderr, "model failed" in done.stderr) == (0, False, False), (
            done.stderr
        )


def test_every_setting_shown_is_valid():
    template = tomllib.loads((ROOT / "campaign/template/campaign.toml").read_text())
    shown = [Config.model_validate(template | tomllib.loads(each)) for page in PAGES for each in blocks(page, "toml")]
    assert len(shown) >= 4


def test_every_command_and_key_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    sections = [each.annotation for name, each in Config.model_fields.items() if name != "seed"]
    assert [key for each in sections for key in each.model_fields if not re.search(rf"[`\]] ?{key}\b", text)] == []
    assert [each for each in app.registered_commands if f"`campaign {each.callback.__name__} " not in text] == []


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", page.read_text())):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles], (page, anchor)
