"""Farthest point against random sampling on boiling points, as Liu et al. compare them. Errors are RMSE in K."""

import warnings

from common import reference

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import scale
from sklearn.svm import SVR

from acquisition.sampling import SAMPLERS

SHARES = [0.1, 0.2, 0.4, 0.6]
MODELS = {
    "network": MLPRegressor(hidden_layer_sizes=(64, 32), max_iter=150, random_state=0),
    "SVM": SVR(C=10, gamma=0.02),
    "kernel ridge": KernelRidge(0.05, kernel="rbf", gamma=0.02),
    "nearest neighbours": KNeighborsRegressor(5, weights="uniform"),
    "random forest": RandomForestRegressor(60, max_features=0.5, random_state=0),
    "gradient boosting": HistGradientBoostingRegressor(min_samples_leaf=5, random_state=0),
}


def main() -> None:
    warnings.simplefilter("ignore")
    frame = pd.read_csv(reference("boiling_points.csv", "boiling_points")).dropna()
    table, targets, rows = scale(frame.iloc[:, 1:]), scale(frame.iloc[:, 0]), []
    for fold, (pool, test) in enumerate(KFold(5, shuffle=True, random_state=0).split(table)):
        for sampler in ("farthest-point", "random"):
            order = SAMPLERS[sampler](
                lambda at, own=table[pool]: ((own - own[at]) ** 2).sum(1),
                [],
                np.ones(len(pool)),
                int(max(SHARES) * len(pool)),
                np.random.default_rng(fold),
            )
            for share in SHARES:
                train = pool[order[: int(share * len(pool))]]
                for name, model in MODELS.items():
                    errors = clone(model).fit(table[train], targets[train]).predict(table) - targets
                    seen, unseen = (
                        np.sqrt((errors[each] ** 2).mean()) * frame.iloc[:, 0].std() for each in (train, test)
                    )
                    rows.append(
                        {"model": name, "share": share, "sampler": sampler, "test": unseen, "gap": unseen - seen}
                    )
    print(pd.DataFrame(rows).pivot_table(["test", "gap"], ["model", "share"], "sampler").round(1).to_string())


if __name__ == "__main__":
    main()
