"""A molecule in, numbers out."""

from oracles.lazy import lazy_names

_HOMES = {
    "CalculationError": "errors",
    "Candidate": "task",
    "Coupling": "coupling",
    "Function": "function",
    "H2Activation": "reactions.h2_activation.oracle",
    "Hint": "task",
    "Ligand": "molecules.ligand",
    "Manual": "function",
    "Oracle": "task",
    "Outcome": "task",
    "PausedError": "errors",
    "Properties": "properties",
    "Quantity": "quantities",
    "SetupError": "errors",
    "Table": "tables.oracle",
    "Task": "task",
}
# What `[oracle] kind` may name.
KINDS = {
    "h2-activation": "H2Activation",
    "properties": "Properties",
    "coupling": "Coupling",
    "table": "Table",
    "python": "Function",
    "manual": "Manual",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
