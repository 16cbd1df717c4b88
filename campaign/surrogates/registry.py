"""The surrogates by name."""

from collections.abc import Sequence
from importlib import import_module

from campaign.features import GRAPHS, SPLIT, Features, Name
from campaign.surrogates.base import Data, Model, Surrogate
from oracles.errors import SetupError, one_of

# For each name, "module:class or function" in this folder, and the features that it takes by default. They are imported
# on use, since most load torch or scikit-learn.
SURROGATES: dict[str, tuple[str, Sequence[str]]] = {
    "gp": ("vector_gp:VectorGp", ()),  # or the site GP or the split-kernel GP, as its features decide
    "kernel-ridge": ("kernel_ridge:KernelRidge", ("soap",)),
    "network": ("network:network", ("fa5",)),
    "boosting": ("ensembles:boosting", ("one-hot", "interpretable")),
    "linear": ("ensembles:linear", ("one-hot",)),
    "mpnn": ("graphs.ensemble:mpnn", ("u-natqg",)),
    "mpnn-g": ("graphs.ensemble:mpnn_g", ("u-natqg",)),
    "mxmnet": ("graphs.ensemble:mxmnet", ("u-natqg",)),
    "schnet": ("graphs.ensemble:schnet", ("u-natqg",)),
}


def surrogate_for(
    choice: str | Surrogate, features: Sequence[Name], space_features: Sequence[str] = ()
) -> tuple[Surrogate, Sequence[Name]]:
    """The surrogate that `[model]` names, and the features that it will use.

    Those are the `features` that the user names, or else the space's default ones, or else the surrogate's.
    """
    if not isinstance(choice, str):
        return choice, features or space_features
    location, default_features = one_of(SURROGATES, choice, "[model] surrogate")
    if location.startswith("graphs"):
        names = features or default_features
        if len(names) > 1 or names[0] not in GRAPHS:
            raise SetupError(f"[model] surrogate {choice!r} takes one of the features {', '.join(sorted(GRAPHS))}")
    else:
        names = features or space_features or default_features
    if choice == "kernel-ridge" and not set(names) <= SPLIT:
        raise SetupError(f"[model] surrogate {choice!r} takes the features {', '.join(sorted(SPLIT))}")
    if choice == "gp" and set(names) <= SPLIT:
        location = "split_gp:SplitGp" if names else "site_gp:SiteGp"

    def fit(features: Features, data: Data) -> Model:
        module, _, member = location.partition(":")
        return getattr(import_module(f"{__package__}.{module}"), member)(features, data)

    return fit, names
