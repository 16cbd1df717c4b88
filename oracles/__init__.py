"""A molecule in, numbers out."""

from oracles.lazy import lazy_names

_HOMES = {
    "CalculationError": "errors",
    "Candidate": "task",
    "Coupling": "coupling",
    "H2Activation": "h2_activation.oracle",
    "Ligand": "molecules.ligand",
    "Manual": "function",
    "Oracle": "task",
    "Outcome": "task",
    "PausedError": "errors",
    "Properties": "properties",
    "SetupError": "errors",
    "Table": "table",
    "Task": "task",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
