"""The findings of Dong, Kunievsky and Evans (arXiv:2606.22797), known to us in words only, beside ours."""

import pandas as pd

from portability.estimation import verdict
from portability.estimation.verdict import ALPHA
from portability.report.comparisons import describe
from portability.report.results import count_games, span


def beside_published(results: pd.DataFrame, reasoning: pd.DataFrame) -> pd.DataFrame:
    """`results` are answer-only rows of `Study.estimate`. `reasoning` compares chain of thought with them."""
    lost = pd.Series([verdict(row).startswith("Not portable") for row in results.to_dict("records")])
    clear = reasoning.loc[reasoning["p_holm"] <= ALPHA, "difference"]
    if clear.empty:
        helps = "not seen here"
    else:
        helps = "agrees" if reasoning["difference"].mean() < 0 and (clear < 0).any() else "differs"
    rows = [
        (
            "Losses are substantial and systematic.",
            f"Behaviour is not portable {count_games(lost)}, with TV of {span(results['tv'])}.",
            "agrees" if lost.mean() > 0.5 else "differs",
        ),
        (
            "Chain of thought helps on average, but not everywhere.",
            describe(reasoning, "chain of thought", "answer-only"),
            helps,
        ),
        (
            "DeepSeek-R1, a reasoning model, is more portable.",
            "No reasoning model is compared.",
            "not tested here",
        ),
    ]
    return pd.DataFrame(rows, columns=["published", "ours", "verdict"])
