"""The tables `results`, `measurements`, `estimates`, `channels` and `retractions`."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from campaign.store.records import CHANNEL, MIXED, RETRACTED, UNNAMED, Evaluation, Failure
from campaign.store.session import now
from campaign.store.settings import SettingTables
from oracles.task import LOWEST, Outcome


class ResultTables(SettingTables):
    """The part of `Store` that says what was found. A `pick: int` is a pick's id."""

    def counts(self) -> Counter[str]:
        """Of results by status."""
        return Counter(dict(self._rows("SELECT status, count(*) FROM results GROUP BY 1")))

    def numbers(self, names: Sequence[str]) -> dict[int, dict[str, float]]:
        """These properties, by pick."""
        found: dict[int, dict[str, float]] = {}
        query = "SELECT * FROM measurements WHERE property IN (SELECT value FROM json_each(?)) ORDER BY pick"
        for pick, name, value in self._rows(query, json.dumps(names)):
            found.setdefault(pick, {})[name] = value
        return found

    def provenance(self) -> dict[int, tuple[str | None, str | None, str]]:
        """By pick, the host, the libraries' versions as JSON, and the time of its result."""
        query = "SELECT results.pick, host, versions, recorded FROM results LEFT JOIN attempts ON attempt = id"
        return {pick: (host, versions, recorded) for pick, host, versions, recorded in self._rows(query)}

    def channels(self, pick: int) -> dict[str, Outcome]:
        """What became of each channel that was weighed."""
        query = "SELECT channel, status, properties, reason, estimates FROM channels WHERE pick = ? ORDER BY rowid"
        return {
            name: Outcome(status, json.loads(properties), reason, estimates=json.loads(estimates), channel=name)
            for name, status, properties, reason, estimates in self._rows(query, pick)
        }

    def reopened(self) -> list[int]:
        """The picks that wait for their other channels."""
        return [pick for (pick,) in self._rows("SELECT pick FROM channels EXCEPT SELECT pick FROM results")]

    def retractions(self, pick: int) -> list[Outcome]:
        """The pick's results that were taken back, the earliest first."""
        query = "SELECT status, properties, reason, channel FROM retractions WHERE pick = ?"
        return [
            Outcome(status, json.loads(properties), reason, channel=channel)
            for status, properties, reason, channel in self._rows(query, pick)
        ]

    def add_result(self, pick: int, outcome: Outcome, attempt: int | None, failure: Failure = "chemistry") -> bool:
        """False, and nothing is written, if the pick has a result already.

        `attempt` is None for one that was told. `failure` is its kind, if the outcome is a failure.
        """
        if self._one("SELECT count(*) FROM results WHERE pick = ?", pick):
            return False
        channel = outcome.channel
        if not channel and outcome.status in ("ok", "barrierless") and self.channel() not in (LOWEST, MIXED):
            channel = self.channel()
        self._insert(
            "results",
            pick=pick,
            status=outcome.status,
            reason=outcome.reason,
            channel=channel,
            failure=failure if outcome.status == "failed" else None,
            attempt=attempt,
            recorded=now(),
        )
        if outcome.channels:
            self.add_channels(pick, outcome.channels)
        elif channel:
            self.add_channels(pick, {channel: outcome})
        self._write("UPDATE picks SET owner = 'user' WHERE id = ? AND owner = 'shelf'", [pick])
        self.add_measurements(pick, outcome.properties)
        for name, (mean, sd) in outcome.estimates.items():
            self._insert("estimates", pick=pick, property=name, mean=mean, sd=sd)
        return True

    def add_channels(self, pick: int, channels: Mapping[str, Outcome]) -> None:
        """Each takes the place of what was known of that channel."""
        for name, outcome in channels.items():
            properties = json.dumps(dict(outcome.properties))
            estimates = json.dumps(dict(outcome.estimates))
            row = [pick, name, outcome.status, outcome.reason, properties, estimates]
            self._write("INSERT OR REPLACE INTO channels VALUES (?, ?, ?, ?, ?, ?)", row)

    def add_measurements(self, pick: int, properties: Mapping[str, float]) -> None:
        """Gives the pick's result properties that it does not have yet."""
        self._mark_changed(pick)
        for name, value in properties.items():
            self._insert("measurements", pick=pick, property=name, value=value)

    def complete(self, pick: Evaluation, outcome: Outcome) -> None:
        """Adds the numbers that a finished pick and its channels lack. Those that they have stay as they are."""
        missing = {name: value for name, value in outcome.properties.items() if name not in pick.properties}
        self.add_measurements(pick.id, missing)
        stored = self.channels(pick.id)
        for name, found in {pick.channel: outcome, **outcome.channels}.items():
            if name in stored and stored[name].status == "ok":
                merged = {**found.properties, **stored[name].properties}
                self.add_channels(pick.id, {name: replace(stored[name], properties=merged)})
            elif name not in stored and name != pick.channel:
                self.add_channels(pick.id, {name: found})
        if missing and outcome.reason not in (pick.reason or ""):  # what is in doubt is said once
            reason = "; ".join(filter(None, [pick.reason, outcome.reason]))
            self._write("UPDATE results SET reason = ? WHERE pick = ?", [reason, pick.id])

    def reopen(self, pick: int) -> None:
        """Makes a pick without numbers pending again, as a new try unless it was only stopped.

        Its attempts keep what happened.
        """
        self._mark_changed(pick)
        status = self._one("SELECT max(status) FROM results WHERE pick = ?", pick)
        if status in (None, "ok"):
            return
        self._delete(pick, "results", "estimates", "channels")
        if status != "stopped":
            self._write("UPDATE picks SET try = try + 1 WHERE id = ?", [pick])

    def reopen_for_other_channels(self, pick: Evaluation) -> None:
        """Makes a finished pick pending again, in the same try. Its numbers stay, as those of one channel."""
        self._mark_changed(pick.id)
        if pick.status in ("ok", "barrierless"):
            outcome = Outcome("ok" if pick.properties else "barrierless", pick.properties, pick.reason or "")
            self.add_channels(pick.id, {pick.channel or UNNAMED: outcome})
        self._delete(pick.id, "measurements", "estimates", "results")

    def retract(self, pick: Evaluation, why: str) -> None:
        """Its result is kept among the retractions, and it stands as failed."""
        self._insert(
            "retractions",
            pick=pick.id,
            retracted=now(),
            status=pick.status,
            reason=pick.reason,
            properties=json.dumps(pick.properties),
            channel=pick.channel,
            failure=pick.failure,
        )
        reason = f"{RETRACTED}: {why}" if why else RETRACTED
        self._replace(pick.id, Outcome("failed", reason=reason), "retracted")

    def retracted_before_widening(self, pick: int) -> bool:
        """Whether the campaign's channel has changed since the pick's last retraction."""
        changes = self._rows("SELECT changed FROM settings WHERE key = ? ORDER BY id", CHANNEL)[1:]
        ((retracted,),) = self._rows("SELECT max(retracted) FROM retractions WHERE pick = ?", pick)
        return any(changed >= retracted for (changed,) in changes)

    def restore(self, pick: int) -> None:
        """Undoes the last retraction."""
        last, failure = self._rows("SELECT id, failure FROM retractions WHERE pick = ? ORDER BY id", pick)[-1]
        self._replace(pick, self.retractions(pick)[-1], failure)
        self._write("DELETE FROM retractions WHERE id = ?", [last])

    def _replace(self, pick: int, outcome: Outcome, failure: Failure | None) -> None:
        self._delete(pick, "measurements", "estimates")
        self._write(
            "UPDATE results SET status = ?, reason = ?, channel = ?, failure = ? WHERE pick = ?",
            [outcome.status, outcome.reason, outcome.channel, failure, pick],
        )
        self.add_measurements(pick, outcome.properties)

    def _delete(self, pick: int, *tables: str) -> None:
        for table in tables:
            self._write(f"DELETE FROM {table} WHERE pick = ?", [pick])
