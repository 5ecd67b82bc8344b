"""Transfer from one subject to another: fit on the first, and meet the second's oracle in its framings."""

import numpy as np
import pandas as pd

from portability.errors import PortabilityError
from portability.estimation.dealing import Deals
from portability.estimation.decisions import Decisions
from portability.estimation.draws import MEAN
from portability.estimation.features import design_matrix, read_features
from portability.estimation.measures import Measures
from portability.estimation.models import Groups, Predictor


def check_alike(first: Decisions, second: Decisions) -> None:
    if set(first.roles.features) != set(second.roles.features):
        raise PortabilityError("The two analyses have different features. Compare them in the same game.")


def transfer_between(tables: tuple[Decisions, Decisions], source: Measures, target: Measures) -> pd.DataFrame:
    points = pd.concat([table.point_table for table in tables], ignore_index=True)
    design = design_matrix(read_features(points, tables[1].roles.features))
    first, second = source.transfer.by_framing, target.transfer.by_framing
    both = Groups(
        design,
        np.concatenate([first.point, second.point + len(first.design)]),
        np.concatenate([first.size, second.size]),
        np.concatenate([first.group, second.group + first.count]),
        first.count + second.count,
    )
    # A target's own framing is left out of its sources, as it is within one subject.
    others = np.array([[name != own for name in source.draws.names] for own in target.draws.names])
    weights = np.hstack([others / source.draws.framing_size, np.zeros((second.count, second.count))])
    which = np.concatenate([np.zeros(first.count, dtype=int), np.arange(second.count)])
    predict = both.predictor(target.transfer.model, weights, which[None])

    def carried(deal: Deals, kinds: np.ndarray) -> Predictor:
        actions = deal.totals(kinds)[..., MEAN]
        return lambda own: predict(np.hstack([actions, own]))[:, actions.size :]

    predictors = [carried(source.transfer.observed_deal, kinds) for kinds in source.draws.kinds]
    table = target.by_target(target.transfer.score(predictors))[["framing", "tv", "excess_loss"]]
    own = target.by_target(target.transfer.observed)
    return table.assign(own_tv=own["tv"], own_excess_loss=own["excess_loss"])
