"""The database when it is lost, damaged, locked, read-only or used from several threads."""

import os
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from helpers import ROOT, Instant, campaign, cli, query, until

from campaign import Campaign
from campaign.results import summary, tables
from campaign.store import connection
from campaign.store.store import Store
from oracles import Manual, Outcome, SetupError


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_no_sql_is_newer_than_sqlite_3_26():
    newer = re.compile(r"\b(RETURNING|FILTER \(|NULLS (FIRST|LAST)|DROP COLUMN|sqlite_schema|iif\()|->>")
    assert [path.name for path in (ROOT / "campaign").rglob("*.py") if newer.search(path.read_text())] == []


@pytest.mark.parametrize("state", ["missing", "empty"])
def test_a_lost_database_is_named_and_nothing_is_touched(example, state):
    (example / "campaign.db").write_bytes(b"")
    if state == "missing":
        (example / "campaign.db").unlink()
    before = files(example)
    with pytest.raises(SetupError, match=f"campaign.db is {state}, but .*jobs holds"):
        Campaign.open(example).run()
    assert files(example) == before


def test_a_zeroed_page_is_a_message_wherever_it_is(tmp_path):
    campaign(tmp_path, loop={"initial": 12}).run()
    path, [(size,)] = tmp_path / "campaign.db", query(tmp_path, "PRAGMA page_size")
    whole = path.read_bytes()
    for start in range(0, len(whole), size):
        path.write_bytes(damaged := whole[:start] + bytes(size) + whole[start + size :])
        with suppress(SetupError):  # a reader need not meet the page
            assert summary.status(Store(tmp_path))["ok"] == len(tables.results(Store(tmp_path))[1]) == 12
        with pytest.raises(SetupError, match=r"campaign\.db is damaged"):
            campaign(tmp_path, budget={"evaluations": 13}).run()
        assert path.read_bytes() == damaged
    path.write_bytes(whole[: len(whole) // 2])
    assert "is damaged" in cli("status", tmp_path, expect=2).stderr


def test_a_run_waits_for_an_outside_reader_and_status_does_not(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(connection, "QUIET_SECONDS", 0.1)
    waiting = campaign(tmp_path, budget={"evaluations": 3})
    with ThreadPoolExecutor() as threads, closing(sqlite3.connect(tmp_path / "campaign.db")) as browser:
        browser.execute("BEGIN")
        browser.execute("SELECT * FROM settings").fetchall()
        run = threads.submit(waiting.run)
        until(lambda: "waiting for another program" in caplog.text)
        assert threads.submit(waiting.status).result(timeout=60)["evaluations"] == 0
        assert "0 of 3 evaluations" in cli("status", tmp_path).stdout
        assert not run.done()
    assert run.result().status == "ok"
    assert len(waiting.results()) == 3


def test_text_that_is_not_unicode_is_recorded(tmp_path):
    name = os.fsdecode(b"caf\xe9.log")
    odd = campaign(tmp_path / name, oracle=Instant(lambda c: Outcome("failed", reason=f"see {name}")))
    assert odd.evaluate("PH3", "F", "PH3", "CO").reason == r"see caf\udce9.log"


def test_a_read_only_campaign_of_an_older_format_can_be_read(example, monkeypatch):
    before, access = files(example), os.access
    # Permissions do not hold for root.
    monkeypatch.setattr(os, "access", lambda path, mode, **more: mode != os.W_OK and access(path, mode, **more))
    opened = Campaign.open(example)
    assert opened.status()["evaluations"] == len(opened.results()) == 40
    assert {pick.channel for pick in opened.ranked()} == {"B-C"}
    assert opened.geometries("ts")
    with pytest.raises(SetupError, match="read-only; copy the campaign"):
        opened.retract(*opened.ranked()[0].ligands.values())
    assert files(example) == before


def test_a_failure_s_kind_does_not_hang_on_its_text_and_outlasts_a_retraction(tmp_path):
    names = "PH3", "F", "PH3", "CO"
    failing = campaign(tmp_path, oracle=Instant(lambda c: Outcome("failed", reason="retracted: the H atom")))
    pick, store = failing.evaluate(*names), failing.store
    assert (pick.failure, pick.blameless) == ("chemistry", False)
    with store.transaction():
        store.retract(pick, "a typo")
        assert store.evaluation(pick.id).failure == "retracted"
        store.restore(pick.id)
    assert store.evaluation(pick.id) == pick


def test_released_failures_get_their_kinds_from_their_text(tmp_path):
    kinds = {
        "retracted": "retracted",
        "retracted: a typo": "retracted",
        "set aside after 4 lost attempts: the worker died": "set aside",
        "SCF not converged": "chemistry",
    }
    with closing(sqlite3.connect(tmp_path / "campaign.db")) as db, db:
        db.executescript((ROOT / "tests/databases/2.sql").read_text())
        for pick, reason in enumerate(kinds, start=1):
            db.execute("UPDATE results SET status = 'failed', reason = ? WHERE pick = ?", [reason, pick])
            db.execute("DELETE FROM measurements WHERE pick = ?", [pick])
        db.execute("INSERT INTO retractions VALUES (1, 1, '', 'failed', ?, '{}')", [list(kinds)[2]])
    store = Store(tmp_path)
    assert [pick.failure for pick in store.everything()] == [*kinds.values()] + [None] * 5
    with store.transaction():
        store.restore(1)
    assert store.everything()[0].failure == "set aside"


def test_a_write_that_fails_leaves_nothing(tmp_path):
    store = campaign(tmp_path, oracle=Manual()).store
    with pytest.raises(KeyboardInterrupt), store.transaction():
        store.add_pick(store.add_round("told"), {"A": "a"}, "key", "user")
        assert len(store.everything()) == 1
        raise KeyboardInterrupt
    assert store.everything() == []
