"""The tables `settings` and `ligands`."""

import json
from typing import Any

from campaign.store.records import CHANNEL
from campaign.store.session import Session, now
from oracles.quantities import Quantity, from_settings


class SettingTables(Session):
    """The part of `Store` that says how the campaign is set up."""

    def settings(self) -> dict[str, Any]:
        """The latest value of each, as JSON gives it."""
        return {key: json.loads(value) for key, value in self._rows("SELECT key, value FROM settings ORDER BY id")}

    def quantities(self) -> dict[str, Quantity]:
        """Each property's unit, range and meaning, as the oracle declared them, or else from the built-in table."""
        return from_settings(self.settings().get("quantities", {}))

    def channel(self) -> str:
        """That its results stand for: a name, `LOWEST`, `MIXED`, or nothing if the oracle has no channels."""
        rows = self._rows("SELECT value FROM settings WHERE key = ? ORDER BY id DESC LIMIT 1", CHANNEL)
        return json.loads(rows[0][0]) if rows else ""

    def set(self, key: str, value: object) -> None:
        """Changes a setting to a value that JSON can hold. Its earlier values are kept."""
        query = "INSERT INTO settings (changed, key, value) VALUES (?, ?, ?)"
        self._connection.execute(query, [now(), key, json.dumps(value)])

    def ligands(self) -> dict[str, str]:
        """The SMILES of every ligand name that the space has ever had."""
        return dict(self._rows("SELECT name, smiles FROM ligands"))

    def name_ligand(self, name: str, smiles: str) -> None:
        """Adds a name, or gives it another meaning."""
        self._connection.execute("INSERT OR REPLACE INTO ligands VALUES (?, ?, ?)", [name, smiles, now()])
