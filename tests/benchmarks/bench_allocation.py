"""How often the allocation study's diagnosis is right, and its intervals wrong, on simulated advisers."""

import argparse
import sys
from pathlib import Path

import pandas as pd

from portability.studies.allocation.diagnosis import diagnose
from portability.studies.allocation.estimands import differences

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.support.allocation import simulate

TRUTH = {
    "simulated:paired-only": "updates only when paired",
    "simulated:independent-only": "updates only when independent",
    "simulated:position": "favours a position, whatever the attribute",
    "simulated:no-effect": "no update found",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100, help="studies of each adviser")
    studies = parser.parse_args().studies
    for model, truth in TRUTH.items():
        runs = pd.concat(
            [simulate(model, seed=seed).assign(model=seed) for seed in range(studies)], ignore_index=True
        )
        right = (diagnose(runs)["diagnosis"] == truth).sum()
        excluded = differences(runs, "setup").query("attribute != 'all'")["excludes_zero"]
        print(
            f"{model}: diagnosed correctly in {right} of {studies} studies; "
            f"{excluded.sum()} of {len(excluded)} paired - independent intervals exclude zero "
            f"({excluded.mean():.1%})"
        )


if __name__ == "__main__":
    main()
