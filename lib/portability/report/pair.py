"""The two prompts of a game that a subject treats most differently."""

from dataclasses import dataclass

import pandas as pd

from portability.games.base import Game
from portability.report.diagnosis import analyses
from portability.study import Study


@dataclass(frozen=True)
class Pair:
    game: Game
    prompts: dict[str, str]
    chances: pd.DataFrame
    """The chance of each of the game's actions (rows) in each framing (columns)."""

    def describe(self) -> str:
        first, second = self.chances.columns
        moved = (self.chances[first] - self.chances[second]).abs().sum() / 2
        likeliest = self.chances.idxmax()
        return (
            f"The likeliest action is {likeliest[first]} in framing {first}, and {likeliest[second]} in"
            f" framing {second}. Between the two, {moved:.0%} of the probability moves to other actions."
        )


def worst_pair(study: Study) -> Pair:
    """The worst pair in the first game, and under the first prompting, that has a result."""
    (name, prompting), analysis = next(iter(analyses(study).items()))
    wording, worst = study.wordings[name], analysis.worst_pair()
    point = worst["point"].iloc[0]
    x = wording.game.points(study.points, study.seed)[point]
    table = study.decisions().query("game == @name and prompting == @prompting and point == @point")
    totals = table.pivot_table("probability", "choice", "framing", "sum")[list(worst["framing"])]
    totals = totals.reindex([str(action) for action in wording.game.actions(x)]).fillna(0)
    framings = {framing.name: framing for framing in wording.every_framing}
    prompts = {}
    for shown in worst["framing"]:
        plain, after_own_answer, _ = shown.partition("+history")
        title = f"framing {plain}" + (", after its own earlier answer" if after_own_answer else "")
        prompts[title] = wording.render(framings[plain], x).text(prompting)
    return Pair(wording.game, prompts, (totals / totals.sum()).rename_axis(index=None, columns=None))
