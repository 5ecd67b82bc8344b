"""Two studies of the same design, side by side: two promptings, or two models."""

import pandas as pd

from portability import notebook
from portability.estimation import compare
from portability.estimation.verdict import ALPHA
from portability.plots.diagnosis import paired_comparison
from portability.report.results import count_games, listed
from portability.study import Study


def divergences(first: Study, second: Study) -> pd.DataFrame:
    return compare({listed([game]): (first.analysis(game), second.analysis(game)) for game in first.wordings})


def describe(comparison: pd.DataFrame, first: str, second: str) -> str:
    rows = comparison.dropna(subset="difference")
    if rows.empty:
        return f"{first} and {second} cannot be compared. {comparison['note'].iloc[0]}"
    lower, clear = rows["difference"] < 0, rows["p_holm"] <= ALPHA
    return (
        f"The divergence averages {rows['first'].mean():.3f} with {first} and {rows['second'].mean():.3f}"
        f" with {second}. The first is the lower {count_games(lower)}. After Holm's adjustment it is clearly"
        f" lower {count_games(clear & lower)}, and clearly higher {count_games(clear & ~lower)}."
    )


def show(first: Study, second: Study, first_name: str, second_name: str, figure_name: str) -> None:
    """The paired difference in framing divergence, by game."""
    comparison = divergences(first, second)
    caption = (
        f"Framing divergence with {first_name} minus that with {second_name}."
        " Left of zero, the first is the more portable."
    )
    notebook.show(paired_comparison(comparison), figure_name, caption, first.out)
    names = {"comparison": "game", "first": first_name, "second": second_name, "difference": "difference"}
    names |= {"low": "95% from", "high": "to", "p_holm": "adjusted p"}
    notebook.table(comparison[list(names)].rename(columns=names))
    notebook.say(describe(comparison, first_name, second_name))


def responsiveness(results: pd.DataFrame, by: str) -> pd.DataFrame:
    """Means over games of how far payoffs and framing move the action, and of what was lost."""
    names = {
        "payoff_sd": "payoff s.d.",
        "framing_sd": "framing s.d.",
        "usable_share": "usable",
        "cut_short": "cut short",
    }
    return results.groupby(by, sort=False)[list(names)].mean().rename(columns=names).reset_index()


def across_models(source: Study, target: Study) -> pd.DataFrame:
    """By game, TV in the target model's framings: from its own other framings, and from the source's."""
    names = {"own_tv": f"to {target.subject.name}: from itself", "tv": f"from {source.subject.name}"}
    return pd.DataFrame(
        {"game": listed([game])}
        | source.analysis(game).transfer_to(target.analysis(game))[list(names)].mean().rename(names).to_dict()
        for game in target.wordings
    )
