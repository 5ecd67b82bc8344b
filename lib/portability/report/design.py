"""What a study asks, before any answer."""

import pandas as pd

from portability.framings.equivalence import faults
from portability.study import Study


def games(study: Study) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "game": wording.game.title,
            "action": wording.game.action_label,
            "features": "; ".join(wording.game.feature_labels.values()),
            "stories": len(wording.factors["story"]),
            "framings available": len(wording.every_framing),
        }
        for wording in study.wordings.values()
    )


def check(study: Study) -> list[list[str]]:
    """What the equivalence check finds in each of the study's prompts."""
    return [
        faults(wording, framing, x)
        for wording in study.wordings.values()
        for x in wording.game.points(study.points, study.seed).values()
        for framing in wording.framings(study.framings, study.seed)
    ]
