"""What the model and the results say of each ligand and each feature.

Effects and interactions are the model's partial dependence on one and on two sites: its prediction, averaged over the
ligands on the other sites. See J. H. Friedman, Ann. Statist. 29, 1189 (2001), doi:10.1214/aos/1013203451, the section
"Partial dependence plots".
"""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from campaign.picking.index import LigandIndex
from campaign.picking.strategy import Strategy
from campaign.picking.surrogates import Picks
from campaign.space.space import Space
from campaign.surrogates import Data, Model, in_chunks

# Ligands of a set that are shown alone and in pairs: those in the most results. More crowd a figure.
SHOWN, SHOWN_IN_PAIRS = 30, 15
# Complexes that one ligand, and a pair, is averaged over. More lower the sampling error, and each costs a prediction.
BACKGROUNDS, PAIR_BACKGROUNDS = 80, 16
MOST_BOOSTED = 1000  # the latest results; more take longer to fit
FEATURES_SHOWN = 12


@dataclass(frozen=True)
class LigandSets:
    """Tables about the ligands of a space. `picks` are the results of one property, and `model` is its model."""

    space: Space
    index: LigandIndex

    def effects(self, picks: Picks, model: Model) -> pd.DataFrame:
        """The change from putting a ligand on one site, against its set's average, averaged over the other sites.

        An effect is a weighted sum w.m of posterior means m, so its variance is w.C.w, with C their covariance.
        """
        space, records = self.space, []
        for set_name, ligands in self._most_frequent(picks, SHOWN).items():
            if len(ligands) < 2:
                continue
            rows = np.tile(self._backgrounds(BACKGROUNDS), (len(ligands), 1))
            rows[:, space.sites.index(set_name)] = np.repeat(ligands, BACKGROUNDS)
            prediction = model.predict(rows)
            every_row = np.arange(len(rows))
            weights = np.repeat(np.eye(len(ligands)) - 1 / len(ligands), BACKGROUNDS, 1) / BACKGROUNDS
            sds = np.sqrt(((weights @ prediction.covariance(every_row, every_row)) * weights).sum(1).clip(0))
            picked = self.index.rows_of(picks)
            for ligand, effect, sd in zip(ligands, weights @ prediction.mean, sds, strict=True):
                count = int(self._holds(picked, set_name, ligand).sum())
                records.append((set_name, space.ligands[ligand].name, effect, sd, count))
        table = pd.DataFrame(records, columns=["set", "ligand", "effect", "sd", "results"])
        return table.sort_values(["set", "effect"], ignore_index=True)

    def interactions(self, picks: Picks, model: Model) -> pd.DataFrame:
        """What two ligands do together beyond the sum of their effects, for each distinct pair of sites."""
        space, records = self.space, []
        shown = self._most_frequent(picks, SHOWN_IN_PAIRS)
        for site, other_site in self._distinct_pairs_of_sites():
            ligands, other_ligands = shown[space.sites[site]], shown[space.sites[other_site]]
            if min(len(ligands), len(other_ligands)) < 2:
                continue
            pairs = list(product(ligands, other_ligands))
            rows = np.tile(self._backgrounds(PAIR_BACKGROUNDS), (len(pairs), 1))
            rows[:, [site, other_site]] = np.repeat(pairs, PAIR_BACKGROUNDS, 0)
            means = in_chunks(model, rows).mean.reshape(len(ligands), len(other_ligands), -1).mean(2)
            interactions = means - means.mean(0) - means.mean(1, keepdims=True) + means.mean()
            for (ligand, other_ligand), value in zip(pairs, interactions.ravel(), strict=True):
                names = space.ligands[ligand].name, space.ligands[other_ligand].name
                records.append((space.columns[site], space.columns[other_site], *names, value))
        return pd.DataFrame(records, columns=["site", "other_site", "ligand", "other_ligand", "interaction"])

    def with_and_without(self, picks: Picks, name: str) -> pd.DataFrame:
        """Every result once for each ligand shown, with whether it holds that ligand."""
        rows = self.index.rows_of(picks)
        values = [pick.properties[name] for pick in picks]
        parts = []
        for set_name, ligands in self._most_frequent(picks, SHOWN_IN_PAIRS).items():
            for ligand in ligands:
                holds = self._holds(rows, set_name, ligand)
                if holds.any() and not holds.all():
                    label = self.space.ligands[ligand].name
                    parts.append(pd.DataFrame({"set": set_name, "ligand": label, "holds": holds, "value": values}))
        return pd.concat(parts) if parts else pd.DataFrame()

    def _most_frequent(self, picks: Picks, count: int) -> dict[str, list[int]]:
        """For each set, the indices of the ligands to show."""
        seen = Counter(self.index.rows_of(picks).ravel().tolist())
        return {
            set_name: sorted(members.tolist(), key=lambda ligand: -seen[ligand])[:count]
            for set_name, members in zip(self.space.sites, self.space.members, strict=True)
        }

    def _backgrounds(self, count: int) -> NDArray:
        """(count, sites) rows, which hold each ligand of a set about equally often."""
        random = np.random.default_rng(0)
        return np.transpose(
            [random.permutation(np.resize(random.permutation(members), count)) for members in self.space.members]
        )

    def _holds(self, rows: NDArray, set_name: str, ligand: int) -> NDArray:
        """Whether each row has this ligand on a site of that set."""
        return (rows[:, np.array(self.space.sites) == set_name] == ligand).any(1)

    def _distinct_pairs_of_sites(self) -> list[tuple[int, ...]]:
        """Of the pairs that a rotation takes to each other, only the first."""
        firsts = set()
        for one, other in combinations(range(len(self.space.sites)), 2):
            firsts.add(min(tuple(sorted((turn[one], turn[other]))) for turn in self.space.symmetries))
        return sorted(firsts)


def importances(strategy: Strategy, picks: Picks, name: str, representation: str) -> pd.DataFrame:
    """The columns that gradient boosting leans on most, each with its sign and a result that has much of it."""
    from campaign.surrogates.ensembles import boosted
    from campaign.surrogates.vectors import Inputs

    picks = picks[-MOST_BOOSTED:]
    values = np.array([pick.properties[name] for pick in picks])
    data = Data(strategy.index.rows_of(picks), values, np.zeros(len(picks)))
    inputs = Inputs(strategy.features, data, [representation])
    table = inputs(data.rows)
    shares = boosted(table, data.standardised, np.ones(len(table))).feature_importances_
    top = [column for column in np.argsort(-shares, kind="stable")[:FEATURES_SHOWN] if shares[column] > 0]
    return pd.DataFrame(
        {
            "column": inputs.columns[top],
            "importance": shares[top],
            "goes_with": np.where(data.standardised @ table[:, top] > 0, "higher", "lower"),
            "example": [picks[row] for row in table[:, top].argmax(0)],
        }
    )
