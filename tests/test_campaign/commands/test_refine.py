import json
import time

import ase.io
import pytest
from helpers import campaign, cli, query
from recording import record

from oracles import H2Activation, Outcome, SetupError

LEVEL = "pbe0/sto-3g"


def computed(each, names, barrier, apart, reason=""):
    """With toy structures: the TS is He beside H2, whose atoms are this far apart."""
    folder = record(each, names, Outcome("ok", {"barrier": barrier}, reason))
    info = {"charge": 0, "multiplicity": 1}
    ase.io.write(folder / "reactant.xyz", ase.Atoms("He", info=info))
    ase.io.write(folder / "ts.xyz", ase.Atoms("HeH2", [[4, 0, 0], [0, 0, 0], [0, 0, apart]], info=info))
    return folder


@pytest.fixture
def barriers(tmp_path):
    parts = {"objective": {"minimize": "barrier"}, "dispatch": {"workers": 1}}
    return campaign(tmp_path, oracle=H2Activation(channel="B-C"), **parts)


def test_it_gives_today_s_best_at_today_s_structures(barriers, caplog):
    record(barriers, "PH3 CN PH3 CO", Outcome("barrierless"))
    with pytest.raises(SetupError, match="no transition state"):
        barriers.refine(LEVEL)
    damaged = computed(barriers, "NH3 F NH3 CO", 1.0, 0.8) / "ts.xyz"
    damaged.write_bytes(damaged.read_bytes()[:-9])
    computed(barriers, "PH3 F PH3 CO", 5.0, 0.9, "a rotamer failed")
    (first,) = barriers.refine(LEVEL, 1).itertuples()
    assert (first.A1, first.B, first.channel, first.reason) == ("PH3", "F", "B-C", "a rotamer failed")
    assert f"{damaged} cannot be read" in caplog.text
    assert "barrierless" in caplog.text

    computed(barriers, "PH3 Cl PH3 CO", 3.0, 1.0)
    assert barriers.refine(LEVEL, 1).B.tolist() == ["Cl"]

    barriers.retract("PH3", "F", "PH3", "CO")
    computed(barriers, "PH3 F PH3 CO", 4.0, 1.1)
    again = barriers.refine(LEVEL, 2)
    assert again.B.tolist() == ["Cl", "F"]
    assert first.barrier < again.barrier[0] < again.barrier[1]
    assert query(next((barriers.folder / "levels").iterdir()), "SELECT count(*) FROM attempts") == [(3,)]


class Sleeper(H2Activation):
    def __call__(self, task):
        time.sleep(600)


def test_status_lists_its_jobs_and_cancel_stops_them(barriers):
    parts = {"objective": {"minimize": "barrier"}, "oracle": Sleeper("pbe0/def2-svp")}
    refinement = campaign(barriers.folder / "levels/any", **parts)
    store, candidate = refinement.store, refinement.space.find(["PH3", "F", "PH3", "CO"])
    with store.transaction():
        store.add_pick(store.add_round("requested"), candidate, candidate.complex.key, "request")
    jobs = refinement._jobs()
    try:
        jobs.start_waiting()
        (job,) = json.loads(cli("status", barriers.folder, "--json").stdout)["running"]
        assert (job["refining_at"], job["alive"]) == ("pbe0/def2-svp", True)
        assert "`campaign refine --level pbe0/def2-svp` takes" in cli("status", barriers.folder).stdout
        with pytest.raises(SetupError, match="refine"):
            barriers.widen()
        assert "stopped 1 jobs" in cli("cancel", barriers.folder).stderr
        assert barriers.status()["running"] == []
    finally:
        refinement.cancel()
