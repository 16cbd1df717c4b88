"""Find catalysts on a DFT budget."""

from oracles.lazy import lazy_names

_HOMES = {
    "Budget": "settings",
    "Campaign": "campaign",
    "Dispatch": "settings",
    "Library": "space.library",
    "Loop": "settings",
    "Model": "settings",
    "Objective": "settings",
    "Round": "loop",
    "SearchSpace": "space.protocol",
    "Space": "space.space",
    "describe": "commands.describing",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
