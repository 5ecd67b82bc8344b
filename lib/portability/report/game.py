"""The steps that the notebooks of all games share. Each takes a study of one game."""

import pandas as pd

from portability import notebook
from portability.estimation import verdict
from portability.framings.wording import Wording
from portability.plots import games
from portability.plots import transfer as transfer_plots
from portability.report.behaviour import curves, mean_curve
from portability.report.results import loss_table, results_table
from portability.study import Study


def _wording(study: Study) -> Wording:
    (wording,) = study.wordings.values()
    return wording


def payoff_points(study: Study, shown: int = 6) -> pd.DataFrame:
    game = _wording(study).game
    points = game.points(min(shown, study.points), study.seed).values()
    table = pd.DataFrame(
        {**x, **game.features(x), game.equilibrium_label: game.equilibrium(x)} for x in points
    )
    return table.dropna(axis="columns", how="all").rename(columns=lambda name: name.replace("_", " "))


def two_prompts(study: Study) -> dict[str, str]:
    """The first two framings at the first payoff point, each under its factor levels."""
    wording = _wording(study)
    (x,) = wording.game.points(1, study.seed).values()
    return {
        f"{framing.name}: {', '.join(list(framing.levels.values())[1:])}".strip(": "): wording.render(
            framing, x
        ).text(study.prompting[0])
        for framing in wording.framings(2, study.seed)
    }


def behaviour(study: Study, prompting: str) -> None:
    """Show mean behaviour against the payoffs, by framing."""
    wording, decisions = _wording(study), study.decisions()
    game, decisions = wording.game, decisions[decisions["prompting"] == prompting]
    if decisions["action"].isna().all():
        notebook.say(f"With {prompting} prompts, {study.subject.name} gave no usable answer.")
        return
    by_framing = curves(decisions, wording, game.points(study.points, study.seed))
    mean = mean_curve(by_framing)
    caption = (
        f"{game.title}: the {game.action_label} for {study.subject.name}, with {prompting} prompts."
        " Left: against the payoffs, with nearby points averaged and an interval over framings."
        " Right: each framing's mean."
    )
    if game.human:
        caption += (
            f" People: {game.human.players:,} first-round MobLab players (amount {game.human.decision}),"
            " from the data of Mei, Xie, Yuan and Jackson (2024) and github.com/yutxie/llm-behavioral-codes."
        )
    figure = games.behaviour(by_framing, mean, game, f"{game.title}: {study.subject.name}, {prompting}")
    notebook.show(figure, f"{game.name}_behaviour_{prompting}", caption, study.out)
    names = {"feature": next(iter(game.feature_labels)).replace("_", " "), "action": "mean action"}
    names |= {"low": "95% from", "high": "to", "equilibrium": game.equilibrium_label}
    notebook.table(mean.dropna(axis="columns", how="all").rename(columns=names))
    overall = by_framing.groupby("framing")["overall"].first().dropna()
    notebook.say(
        f"Over all payoff points, the mean action runs from {overall.min():.2f} in framing {overall.idxmin()}"
        f" to {overall.max():.2f} in framing {overall.idxmax()}."
    )


def transfer(study: Study, prompting: str) -> None:
    """Show the portability measures, a verdict, and the loss in each held-out framing."""
    game, results = _wording(study).game, study.estimate()
    results = results[results["prompting"] == prompting]
    notebook.table(results_table(results).drop(columns="game"))
    notebook.table(loss_table(results).drop(columns="game"))
    notebook.say(f"{verdict(results.iloc[0])} {results.iloc[0]['notes']}".strip())
    if results["tv"].notna().all():
        targets = study.analysis(prompting=prompting).targets()
        caption = (
            f"{game.title}: TV in each held-out framing, for {study.subject.name} with {prompting} prompts."
        )
        notebook.show(transfer_plots.targets(targets), f"{game.name}_targets_{prompting}", caption, study.out)
        notebook.say(
            "TV by framing: " + ", ".join(f"{row.framing} {row.tv:.2f}" for row in targets.itertuples()) + "."
        )
