"""From raw replies to the tidy table of decisions. docs/format.md describes its columns.

A sampled answer is one row. A scored answer is one row for each legal action, with probabilities that sum
to 1. An unusable answer is one row with no action: it is counted, and never filled in.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from portability.elicitation.questions import Question
from portability.elicitation.reading import read_answer
from portability.framings.prompt import Prompt
from portability.games.base import Action
from portability.subjects.base import Reply

DESIGN_COLUMNS = ("model", "game", "prompting", "framing", "point", "draw")
ANSWER_COLUMNS = ("status", "answer", "choice", "action", "probability", "mass", "exact", "cut_short")


def answers(reply: Reply, prompt: Prompt) -> Iterator[tuple[str, Action | None, float]]:
    """The status, displayed answer and probability of each answer in a reply."""
    if reply.finish_reason == "content_filter":
        yield "refused", None, 1.0
    elif reply.probabilities is None:
        read = read_answer(
            reply.text, prompt.options, truncated=reply.cut_short, keep=prompt.asks_what_is_kept
        )
        yield read.status, read.value, 1.0
    elif (total := sum(reply.probabilities.values())) > 0:
        for option in prompt.options:
            yield "ok", option, reply.probabilities.get(str(option), 0.0) / total
    else:
        yield "no answer", None, 1.0


def decision_table(model: str, answered: Iterable[tuple[Question, Reply, bool]]) -> pd.DataFrame:
    """The decisions in (question, reply, whether the reply is exact) triples."""
    cells: dict[tuple[str, str, int], int] = {}
    described: list[dict[str, Any]] = []
    rows = []
    for question, reply, exact in answered:
        game, x, prompt = question.wording.game, question.x, question.prompt
        design = (model, game.name, question.prompting, question.framing.name, question.point, question.draw)
        cell = cells.setdefault((game.name, question.framing.name, question.point), len(cells))
        if cell == len(described):
            described.append({**question.framing.levels, **x, **game.features(x)})
        cut_short = reply.cut_short
        for status, answer, probability in answers(reply, prompt):
            choice = None if answer is None else prompt.decode(answer)
            action = np.nan if choice is None else game.share(x, choice)
            mass = reply.mass if reply.mass is not None else float(answer is not None)
            texts = (None, None) if answer is None else (str(answer), str(choice))
            rows.append((*design, status, *texts, action, probability, mass, exact, cut_short, cell))
    table = pd.DataFrame(rows, columns=[*DESIGN_COLUMNS, *ANSWER_COLUMNS, "cell"])
    return table.join(pd.DataFrame(described), on="cell").drop(columns="cell")


def draw_table(decisions: pd.DataFrame) -> pd.DataFrame:
    """One row a draw, with its mean action: among many options, the chance of the first in the alphabet."""
    action = decisions["action"]
    if not pd.api.types.is_numeric_dtype(action):
        named = action.map(lambda value: isinstance(value, str))
        first = action[named].groupby(decisions["game"]).transform("min")
        action = action.mask(named, action[named] == first).astype(float)
    keys = list(DESIGN_COLUMNS)
    means = (action * decisions["probability"]).groupby([decisions[key] for key in keys], sort=False)
    draws = decisions.drop_duplicates(keys).drop(columns=["answer", "choice", "probability"])
    return draws.assign(action=means.sum(min_count=1).to_numpy()).reset_index(drop=True)


def usability(draws: pd.DataFrame) -> dict[str, Any]:
    """A result is flagged if under a half is usable overall, or under a fifth in some framing."""
    least = draws.groupby("framing")["mass"].mean().min()
    flagged = bool(draws["mass"].mean() < 0.5 or least < 0.2)
    return {"least_usable_share": least, "cut_short": draws["cut_short"].mean(), "flagged": flagged}
