"""The tables `rounds`, `picks`, `predictions`, `outlooks` and `requests`, and the view `evaluations`."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from campaign.store.records import Evaluation, Owner
from campaign.store.session import Session, now

# In the order of the fields of `Evaluation`. The view has kept the columns that it was released with.
EVALUATIONS = """
SELECT id, round, method, ligands, key, owner, try, status, reason, core_seconds, gradient_calls, guesses, folder,
    coalesce((SELECT channel FROM results WHERE pick = evaluations.id), ''),
    (SELECT failure FROM results WHERE pick = evaluations.id)
FROM evaluations
"""

LACKING = """id IN (
    SELECT results.pick FROM results, json_each(?) AS wanted
    WHERE status = 'ok' AND attempt IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM measurements WHERE pick = results.pick AND property = wanted.value)
    AND NOT EXISTS (
        SELECT 1 FROM attempts, json_each(attempts.sought) AS asked
        WHERE pick = results.pick AND attempts.id >= results.attempt
        AND state IN ('ok', 'failed', 'barrierless', 'stopped') AND asked.value = wanted.value
    )
)"""


class PickTables(Session):
    """The part of `Store` that says what was picked. A `pick: int` is a pick's id."""

    def evaluations(self, where: str, *values: object) -> list[Evaluation]:
        """Those that meet an SQL condition on the view `evaluations`, in the order picked. `values` fill its `?`."""
        with self.transaction("DEFERRED"):
            rows = self._rows(f"{EVALUATIONS} WHERE {where} ORDER BY id", *values)
            found = {pick.id: pick for pick in map(_without_numbers, rows)}
            # Not from the view, whose JSON rounds the numbers.
            among = f"pick IN (SELECT id FROM evaluations WHERE {where}) ORDER BY rowid"
            for pick, name, value in self._rows(f"SELECT * FROM measurements WHERE {among}", *values):
                found[pick].properties[name] = value
            for pick, name, mean, sd in self._rows(f"SELECT * FROM estimates WHERE {among}", *values):
                found[pick].estimates[name] = mean, sd
        return list(found.values())

    def everything(self) -> list[Evaluation]:
        """Every pick, in the order picked. Only what has changed is read again."""
        thread = self._thread
        with self.transaction("DEFERRED"):
            version = self.version()
            if thread.cached_at != version:
                thread.cached = {pick.id: pick for pick in self.evaluations("1")}
                thread.cached_at = version
            elif thread.stale:
                changed = self.evaluations("id IN (SELECT value FROM json_each(?))", json.dumps([*thread.stale]))
                thread.cached.update((pick.id, pick) for pick in changed)
        thread.stale.clear()
        return list(thread.cached.values())

    def evaluation(self, pick: int) -> Evaluation:
        """The pick with this id, as it stands now."""
        return self.evaluations("id = ?", pick)[0]

    def find(self, key: str) -> Evaluation | None:
        """The pick of the complex with this key, if it has been picked."""
        return next(iter(self.evaluations("key = ?", key)), None)

    def find_all(self, keys: Iterable[str]) -> list[Evaluation]:
        """The picks of those of these complexes that have been picked, in the keys' order."""
        return [pick for pick in map(self.find, keys) if pick]

    def pending(self) -> list[Evaluation]:
        """The picks without a result, less those on the shelf."""
        return self.evaluations("id IN (SELECT id FROM picks EXCEPT SELECT pick FROM results) AND owner != 'shelf'")

    def cheapest_computed(self) -> Evaluation | None:
        """Of the results with numbers that were not told."""
        computed = "status = 'ok' AND id IN (SELECT pick FROM results WHERE attempt IS NOT NULL)"
        return min(self.evaluations(computed), key=lambda pick: pick.core_seconds, default=None)

    def lacking(self, names: Collection[str]) -> list[Evaluation]:
        """The computed results without one of these properties, for which the oracle has not been asked yet."""
        return self.evaluations(LACKING, json.dumps([*names]))

    def next_round(self) -> int:
        """The number that the next round will have, which is how many there are."""
        return self._one("SELECT coalesce(max(number) + 1, 0) FROM rounds")

    def add_round(self, method: str, seconds: float = 0, note: str = "") -> int:
        """Returns its number. `seconds` is how long it took to pick."""
        number = self.next_round()
        return self._insert("rounds", number=number, started=now(), method=method, seconds=seconds, note=note)

    def add_pick(self, round_: int, ligands: Mapping[str, str], key: str, owner: Owner) -> int:
        """Returns its id. `ligands` has the name on each site."""
        names = json.dumps(dict(ligands), ensure_ascii=False)
        pick = self._insert("picks", round=round_, ligands=names, key=key, owner=owner, **{"try": 1})
        self._mark_changed(pick)
        return pick

    def hand_to(self, pick: int, owner: Owner) -> None:
        """Changes who is to evaluate it."""
        self._mark_changed(pick)
        self._write("UPDATE picks SET owner = ? WHERE id = ?", [owner, pick])

    def predictions(self) -> dict[int, dict[str, tuple[float, float]]]:
        """By pick, the mean and sd that were predicted for each property when it was picked."""
        found: dict[int, dict[str, tuple[float, float]]] = {}
        for pick, name, mean, sd in self._rows("SELECT * FROM predictions"):
            found.setdefault(pick, {})[name] = mean, sd
        return found

    def add_prediction(self, pick: int, name: str, mean: float, sd: float) -> None:
        """Of one property, in its unit."""
        self._insert("predictions", pick=pick, property=name, mean=mean, sd=sd)

    def outlooks(self) -> list[tuple[int, float]]:
        """For each time that a model picked: how many results there were, and the chance of a better one."""
        return self._rows("SELECT results, chance FROM outlooks ORDER BY id")

    def add_outlook(self, chance: float) -> None:
        """`chance` is the probability that any candidate left is better than the best."""
        self._insert("outlooks", made=now(), results=self._one("SELECT count(*) FROM results"), chance=chance)

    def requests(self) -> dict[int, list[str]]:
        """By pick, the properties that `evaluate` is waiting to have added to its result."""
        query = "SELECT pick, properties FROM requests JOIN results USING (pick) WHERE status = 'ok'"
        return {pick: json.loads(names) for pick, names in self._rows(query)}

    def request(self, pick: int, names: Collection[str]) -> None:
        """Asks a driver to add these properties to the pick's result."""
        self._write("INSERT OR REPLACE INTO requests VALUES (?, ?)", [pick, json.dumps([*names])])

    def drop_request(self, pick: int) -> None:
        """Forgets the pick's request, if it has one."""
        self._write("DELETE FROM requests WHERE pick = ?", [pick])


def _without_numbers(row: tuple[Any, ...]) -> Evaluation:
    """From a row of `EVALUATIONS`."""
    pick, round_, method, ligands, key, owner, try_, status, reason, *of_attempts, channel, failure = row
    core_seconds, gradient_calls, guesses, folder = of_attempts
    return Evaluation(
        pick,
        round_,
        method,
        json.loads(ligands),
        key,
        owner,
        try_,
        status,
        reason,
        core_seconds,
        gradient_calls,
        json.loads(guesses or "{}"),
        folder,
        channel,
        failure=failure,
    )
