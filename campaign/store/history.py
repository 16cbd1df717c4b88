"""What a setting was when a round was picked."""

import json
from collections.abc import Iterable
from typing import Any

from campaign.store.connection import Connection
from campaign.store.store import Store


def in_force(store: Store, key: str, rounds: Iterable[int]) -> list[Any]:
    """The values that a setting had in these rounds, the earliest first. Within a second, a round comes first."""
    connection = Connection(store.folder)
    changes = connection.execute("SELECT changed, value FROM settings WHERE key = ? ORDER BY id", [key])
    history = [(changed, json.loads(value)) for changed, value in changes] or [("", store.settings()[key])]
    started = dict(connection.execute("SELECT number, started FROM rounds"))
    values = []
    for number in sorted(set(rounds)):
        earlier = [value for changed, value in history if changed < started[number]] or [history[0][1]]
        if earlier[-1] not in values:
            values.append(earlier[-1])
    return values
