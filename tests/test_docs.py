"""Every example in the README and the docs runs as written. Only those of `make` are left to CI itself."""

import inspect
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from helpers import ROOT, cli, query, table, write_folder

import oracles
from campaign import Campaign
from campaign.cli import app
from campaign.config import Config
from oracles import SetupError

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


def test_one_file_swaps_the_oracle_the_features_the_model_and_the_rule(tmp_path):
    page, shared = ROOT / "docs/extending.md", (write_folder(tmp_path) / "campaign.toml").read_text()
    (tmp_path / "mine.py").write_text(blocks(page, "python")[0])
    text = f"{shared.split('[oracle]')[0]}[budget]\nevaluations = 5\n{blocks(page, 'toml')[0]}initial = 3\nbatch = 2\n"
    (tmp_path / "campaign.toml").write_text(text)
    assert "model failed" not in cli("run", tmp_path).stderr
    assert query(tmp_path, "SELECT method FROM rounds") == [("farthest point",), ("own rule",)]
    assert table(cli("evaluate", tmp_path, "PH3", "Cl", "PH3", "CO").stdout)[0]["mass"] == "288.0"
    for old, new, cause in [
        ("scale = 2", "scale = 3", "scale was 2, and is now 3"),
        ("scale = 2", "scael = 2", "unknown key 'scael' in [oracle]; did you mean 'scale'"),
        ("scale = 2", 'scale = "two"', "[oracle] scale = 'two'"),
        (":Mass", ":sizes", "no subclass of Oracle"),
        (":Nearest", ":Farthest", "cannot load mine.py:Farthest"),
    ]:
        (tmp_path / "campaign.toml").write_text(text.replace(old, new))
        with pytest.raises(SetupError, match=re.escape(cause)):
            Campaign.open(tmp_path)


def test_every_command_and_key_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    sections = [each.annotation for name, each in Config.model_fields.items() if name != "seed"]
    keys = {key for each in sections for key in each.model_fields}
    keys |= {key for name in oracles.KINDS.values() for key in inspect.signature(getattr(oracles, name)).parameters}
    assert [key for key in keys - {"wanted"} if not re.search(rf"[`\]] ?{key}\b", text)] == []
    assert [each for each in app.registered_commands if f"`campaign {each.callback.__name__} " not in text] == []


def test_every_benchmark_loads(reference):
    names = ", ".join(each.stem for each in sorted(ROOT.glob("benchmarks/*.py")))
    done = subprocess.run([sys.executable, "-c", f"import {names}"], cwd=ROOT / "benchmarks", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", page.read_text())):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles], (page, anchor)
