import pandas as pd
import pytest
from browser import complaints, opened
from helpers import VASKA, Instant, campaign, cli, made_up, space

from campaign import Campaign
from oracles import Outcome, Table

SCRIPT = "<script>alert(1)</script>"


def test_the_example_s_page_loads_offline_sorts_and_turns_a_structure(example):
    cli("report", example)
    with opened(example / "report.html") as browser:

        def barriers():
            return [float(each.text) for each in browser.find_elements("css selector", "#computed td:nth-child(2)")]

        assert len(browser.find_elements("css selector", ".plot .svg-container")) >= 20
        ascending = barriers()
        for _ in range(2):
            browser.find_element("css selector", "#computed th:nth-child(2) button").click()
        assert barriers() == sorted(ascending, reverse=True) != ascending
        browser.find_element("xpath", "//button[text()='TS']").click()
        assert "transition state" in browser.find_element("css selector", "dialog[open] strong").text
        canvas = browser.find_element("tag name", "canvas")
        before = canvas.screenshot_as_png
        canvas.send_keys("\ue014")  # the right arrow
        assert canvas.screenshot_as_png != before
        assert complaints(browser) == []


def test_names_stay_text_on_a_narrow_page(tmp_path):
    def outcome(c):
        return (
            Outcome("failed", reason=SCRIPT)
            if c["C"] == "007" and c["B"] == "F"
            else {"y": made_up(c), SCRIPT: len(c["B"])}
        )

    ligands = {
        "A": {SCRIPT: "[PH3:1]", "=1+1": "[NH3:1]", '<a href="//x">%{x}</a>': "[AsH3:1]"},
        "B": {"F": "[F-:1]", "<b>Cl": "[Cl-:1]"},
        "C": {"1": "[C-:1]#[O+]", "007": "[C-:1]#[NH+]"},
    }
    parts = {"objective": {"minimize": "y", "maximize": SCRIPT}, "budget": {"evaluations": 21}}
    each = campaign(tmp_path, space=space(ligands), oracle=Instant(outcome), **parts)
    each.run()
    with opened(each.report(), width=400) as browser:
        ticks = {tick.text for tick in browser.find_elements("css selector", "#why .ytick")}
        assert ticks >= {name for group in ligands.values() for name in group}
        assert (len(browser.find_elements("tag name", "script")), browser.find_elements("css selector", "svg a")) == (
            3,
            [],
        )
        assert "Pareto front" in browser.find_element("id", "progress").text
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 400
        assert complaints(browser) == []


@pytest.mark.parametrize(
    ("function", "count", "says"),
    [
        (made_up, 0, "No result yet"),
        (made_up, 1, "Predictions need"),
        (lambda c: 1 / 0, 9, "ZeroDivision"),
        (lambda c: 1, 12, "Methods"),
    ],
)
def test_it_works_at_any_stage(tmp_path, function, count, says):
    each = campaign(tmp_path, oracle=Instant(function), budget={"evaluations": count or 1})
    if count:
        each.run()
    assert says in each.report().read_text()


def test_it_finds_the_published_chemistry(tmp_path, reference):
    parts = {"objective": {"minimize": "barrier"}, "budget": {"evaluations": 300}, "loop": {"batch": 10}}
    each = Campaign(tmp_path, space=space(VASKA), oracle=Table(reference / "barriers.csv"), **parts)
    each.run()
    effects = each.analysis().ligand_effects.set_index("ligand")
    assert ((effects.effect - effects.sd)[["F", "OH", "NCO", "NCS"]] > 0).all()
    assert (effects.effect + 2 * effects.sd)["CN"] < 0


def test_tables_and_figures_are_there_for_python(tmp_path):
    each = campaign(tmp_path, oracle=Instant(lambda c: made_up(c) + 30 * (dict(c) == odd)), budget={"evaluations": 40})
    odd = dict(each.space.find(["PH3", "F", "PH3", "CO"]))
    each.evaluate(*odd.values())
    each.run()
    analysis = each.analysis()
    assert all(isinstance(table, pd.DataFrame) for table in analysis.tables.values())
    assert analysis.outliers.complex.iloc[0] == "PH3 F PH3 CO"
    with opened(tmp_path):  # skips without a browser
        analysis.figures = {"map": analysis.figures["map"]}
    assert b"<svg" in analysis.save_figures(tmp_path)[0].read_bytes()
    assert analysis.save_figures(tmp_path, "png")[0].read_bytes().startswith(b"\x89PNG")
