"""The two ways for H2 to add to a square plane: along one trans pair of ligands, or along the other."""

from collections.abc import Sequence

AXES = (1, 3), (0, 2)  # the sites that bend away from H2; Friederich et al.'s come first


def channel_names(sites: Sequence[str]) -> list[str]:
    """For the columns A1, B, A2, C they are B-C and A1-A2."""
    return [f"{sites[one]}-{sites[other]}" for one, other in AXES]


def axes_are_told_apart(symmetries: Sequence[Sequence[int]]) -> bool:
    """False if a rotation of the space, as on ML4, takes one trans pair to the other."""
    return all(rotation[0] in AXES[1] for rotation in symmetries)
