"""A molecule in, numbers out. Names load on first use, so that a worker imports only what it runs."""

from importlib import import_module
from typing import Any

_HOMES = {
    "CalculationError": "errors",
    "Candidate": "task",
    "H2Activation": "h2_activation.oracle",
    "Ligand": "molecules.ligand",
    "Manual": "function",
    "Oracle": "task",
    "Outcome": "task",
    "PausedError": "errors",
    "SetupError": "errors",
    "Table": "table",
    "Task": "task",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"oracles.{_HOMES[name]}"), name)
