"""What the model and the results say of each ligand."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from campaign.picking.surrogates import Picks, Surrogates
from campaign.surrogates import Data, Model, in_chunks

SHOWN, PAIRED = 30, 15  # ligands of a set: those in the most results
PARTNERS, PAIR_PARTNERS = 80, 16  # complexes that each is tried in
BOOSTED, IMPORTANT = 1000, 12


def frequent(surrogates: Surrogates, picks: Picks, count: int) -> dict[str, list[int]]:
    """For each set, the ligands to show."""
    space, rows = surrogates.space, surrogates.rows_of(picks)
    seen = Counter(rows.ravel().tolist())
    members = dict(zip(space.sites, space.members, strict=True))
    return {group: sorted(own.tolist(), key=lambda at: -seen[at])[:count] for group, own in members.items()}


def _partners(surrogates: Surrogates, count: int) -> NDArray:
    """Each ligand of a set about equally often."""
    random = np.random.default_rng(0)
    return np.transpose(
        [random.permutation(np.resize(random.permutation(it), count)) for it in surrogates.space.members]
    )


def ligand_effects(surrogates: Surrogates, picks: Picks, model: Model) -> pd.DataFrame:
    """The change from putting a ligand on one site, against its set's average, averaged over the other sites."""
    space, found = surrogates.space, []
    for group, ligands in frequent(surrogates, picks, SHOWN).items():
        rows = np.tile(_partners(surrogates, PARTNERS), (len(ligands), 1))
        rows[:, space.sites.index(group)] = np.repeat(ligands, PARTNERS)
        said, every = model.predict(rows), np.arange(len(rows))
        weights = np.repeat(np.eye(len(ligands)) - 1 / len(ligands), PARTNERS, 1) / PARTNERS
        sds = np.sqrt(((weights @ said.covariance(every, every)) * weights).sum(1).clip(0))
        held = surrogates.rows_of(picks)[:, np.array(space.sites) == group]
        for at, effect, sd in zip(ligands, weights @ said.mean, sds, strict=True) if len(ligands) > 1 else ():
            found.append((group, space.ligands[at].name, effect, sd, int((held == at).any(1).sum())))
    table = pd.DataFrame(found, columns=["set", "ligand", "effect", "sd", "results"])
    return table.sort_values(["set", "effect"], ignore_index=True)


def interactions(surrogates: Surrogates, picks: Picks, model: Model) -> pd.DataFrame:
    """What two ligands do together beyond the sum of their effects, for each pair of sites that no rotation equates."""
    space, shown, found = surrogates.space, frequent(surrogates, picks, PAIRED), []
    pairs = combinations(range(len(space.sites)), 2)
    for one, other in sorted({min(tuple(sorted((it[i], it[j]))) for it in space.symmetries) for i, j in pairs}):
        these, those = shown[space.sites[one]], shown[space.sites[other]]
        if min(len(these), len(those)) < 2:
            continue
        rows = np.tile(_partners(surrogates, PAIR_PARTNERS), (len(these) * len(those), 1))
        rows[:, [one, other]] = np.repeat(list(product(these, those)), PAIR_PARTNERS, 0)
        means = in_chunks(model, rows).mean.reshape(len(these), len(those), -1).mean(2)
        beyond = means - means.mean(0) - means.mean(1, keepdims=True) + means.mean()
        for (i, j), value in zip(product(these, those), beyond.ravel(), strict=True):
            sites = space.columns[one], space.columns[other]
            found.append((*sites, space.ligands[i].name, space.ligands[j].name, value))
    return pd.DataFrame(found, columns=["site", "other_site", "ligand", "other_ligand", "interaction"])


def with_and_without(surrogates: Surrogates, picks: Picks, name: str) -> pd.DataFrame:
    """Every result once for each ligand shown, with whether it holds that ligand."""
    space, rows, values = surrogates.space, surrogates.rows_of(picks), [each.properties[name] for each in picks]
    parts = [
        pd.DataFrame({"set": group, "ligand": space.ligands[at].name, "holds": holds, "value": values})
        for group, ligands in frequent(surrogates, picks, PAIRED).items()
        for at in ligands
        if 0 < (holds := (rows[:, np.array(space.sites) == group] == at).any(1)).sum() < len(rows)
    ]
    return pd.concat(parts) if parts else pd.DataFrame()


def importances(surrogates: Surrogates, picks: Picks, name: str, representation: str) -> pd.DataFrame:
    """The columns that gradient boosting leans on most, each with its sign and a result that has much of it."""
    from campaign.surrogates.ensembles import boosted
    from campaign.surrogates.vectors import Inputs

    picks = picks[-BOOSTED:]
    data = Data(surrogates.rows_of(picks), np.array([it.properties[name] for it in picks]), np.zeros(len(picks)))
    inputs = Inputs(surrogates.features, data, [representation])
    table = inputs(data.rows)
    shares = boosted(table, data.standardised, np.ones(len(table))).feature_importances_
    top = [at for at in np.argsort(-shares, kind="stable")[:IMPORTANT] if shares[at] > 0]
    return pd.DataFrame(
        {
            "column": inputs.columns[top],
            "importance": shares[top],
            "goes_with": np.where(data.standardised @ table[:, top] > 0, "higher", "lower"),
            "example": [picks[at] for at in table[:, top].argmax(0)],
        }
    )
