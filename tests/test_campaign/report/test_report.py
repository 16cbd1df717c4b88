import os
import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from browser import complaints, opened
from helpers import VASKA, Instant, campaign, cli, made_up, space
from recording import record

from campaign import Campaign, Library
from oracles import H2Activation, Manual, Outcome, SetupError, Table

SCRIPT = "<script>alert(1)</script>"


def test_the_example_s_page_loads_offline_sorts_and_turns_a_structure(example):
    cli("report", example)
    with opened(example / "report.html") as browser:

        def barriers():
            return [float(cell.text) for cell in browser.find_elements("css selector", "#computed td:nth-child(2)")]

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
    study = campaign(tmp_path, space=space(ligands), oracle=Instant(outcome), **parts)
    study.run()
    with opened(study.report(), width=400) as browser:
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
        (lambda c: Outcome("failed", reason="no saddle"), 9, "no saddle"),
        (lambda c: 1, 12, "Methods"),
    ],
)
def test_it_works_at_any_stage(tmp_path, function, count, says):
    study = campaign(tmp_path, oracle=Instant(function), budget={"evaluations": count or 1})
    if count:
        study.run()
    assert says in study.report().read_text()


def test_it_finds_the_published_chemistry(tmp_path, reference):
    parts = {"objective": {"minimize": "barrier"}, "budget": {"evaluations": 300}, "loop": {"batch": 10}}
    study = Campaign(tmp_path, space=space(VASKA), oracle=Table(reference / "barriers.csv"), **parts)
    study.run()
    effects = study.analysis().ligand_effects.set_index("ligand")
    assert ((effects.effect - effects.sd)[["F", "OH", "NCO", "NCS"]] > 0).all()
    assert (effects.effect + 2 * effects.sd)["CN"] < 0


def test_tables_and_figures_are_there_for_python(tmp_path):
    study = campaign(tmp_path, oracle=Instant(lambda c: made_up(c) + 30 * (dict(c) == odd)), budget={"evaluations": 40})
    odd = dict(study.space.find(["PH3", "F", "PH3", "CO"]))
    study.evaluate(*odd.values())
    study.run()
    analysis = study.analysis()
    assert all(isinstance(table, pd.DataFrame) for table in analysis.tables.values())
    assert analysis.outliers.complex.iloc[0] == "PH3 F PH3 CO"
    with opened(tmp_path):  # skips without a browser
        analysis.figures = {"map": analysis.figures["map"]}
    assert b"<svg" in analysis.save_figures(tmp_path)[0].read_bytes()
    assert analysis.save_figures(tmp_path, "png")[0].read_bytes().startswith(b"\x89PNG")


def test_it_marks_the_barrierless_the_doubtful_and_the_channel(tmp_path, caplog):
    study = campaign(tmp_path, oracle=H2Activation(), objective={"minimize": "barrier"})
    folder = record(study, "PH3 F PH3 CO", Outcome("ok", {"barrier": -4.0}, "a rotamer failed", channel="A1-A2"))
    (folder / "ts.xyz").write_text("12\nProperties=species:S:1:pos:R:3\nIr 0 0")
    record(study, "PH3 Cl PH3 CO", Outcome("barrierless", channel="B-C"))
    with opened(study.report()) as browser:
        first, second = (
            " ".join(row.text.split()) for row in browser.find_elements("css selector", "#computed tbody tr")
        )
        assert first.startswith("1 barrierless PH3 Cl PH3 CO B-C")
        assert second.endswith("4.00 PH3 F PH3 CO A1-A2 in doubt: a rotamer failed")
        assert browser.find_element("id", "channel").text == "Channel: the lowest of each complex."
        assert "DFT gradients for" not in browser.page_source
    assert f"{folder / 'ts.xyz'} cannot be read" in caplog.text


def test_an_absurd_stored_value_is_named(tmp_path):
    study = campaign(tmp_path)
    study.run()
    with closing(sqlite3.connect(tmp_path / "campaign.db")) as db, db:
        db.execute("UPDATE measurements SET value = 1e160 WHERE pick = 2")
    named = f"{study.store.evaluations('id = 2')[0].label} has the absurd y 1e+160"
    with pytest.raises(SetupError, match=re.escape(named)):
        study.predict()
    assert named in study.report().read_text()


def test_the_page_goes_where_it_is_sent_and_replaces_nothing_else(tmp_path):
    study = campaign(tmp_path / "campaign")
    assert study.report(out=tmp_path) == tmp_path / "report.html"
    assert "Methods" in study.report(out=tmp_path / "new/page.html").read_text()
    assert not (study.folder / "report.html").exists()
    with pytest.raises(SetupError, match="not named like a page"):
        study.report(out=study.folder / "campaign.db")


def test_a_read_only_campaign_is_reported_elsewhere(tmp_path, monkeypatch):
    frames = "".join(f"2\nname=h{at} charge=0 multiplicity=1\nH 0 0 0\nH 0 0 0.{70 + at}\n" for at in range(5))
    (tmp_path / "all.xyz").write_text(frames)
    folder, access = tmp_path / "campaign", os.access
    parts = {"space": Library(tmp_path / "all.xyz"), "oracle": Manual(), "model": {"features": "bob"}}
    campaign(folder, **parts).tell(pd.DataFrame({"name": ["h0", "h1", "h4"], "y": [1.0, 2.0, 4.0]}))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    # Permissions do not hold for root.
    monkeypatch.setattr(os, "access", lambda path, mode: access(path, mode) and (mode, path) != (os.W_OK, folder))
    reader = campaign(folder, **parts)
    with pytest.raises(SetupError, match="--out"):
        reader.report()
    assert 'id="predicted"' in reader.report(out=tmp_path / "page.html").read_text()
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
