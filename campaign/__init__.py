"""Find catalysts on a DFT budget. Names load on first use, so that `status` and workers start quickly."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Budget": "budget",
    "Campaign": "campaign",
    "Dispatch": "settings",
    "Loop": "settings",
    "Objective": "settings",
    "Round": "loop",
    "Space": "space.space",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"campaign.{_HOMES[name]}"), name)
