"""`portability tally DIR`: the class's portability from its filled answer sheet, beside the models'."""

import argparse

from portability.classroom.tally import Tally
from portability.cli.flags import add_settings
from portability.errors import PortabilityError
from portability.settings import same_place
from portability.tables import write_csv

_SHOWN = ["game", "subject", "tv", "noise_floor", "divergence", "divergence_low", "divergence_high"]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the folder made by `portability questionnaire`")
    add_settings(parser, Tally, skip=("folder",))


def run(arguments: argparse.Namespace) -> int:
    from portability.plots.classroom import class_and_models
    from portability.plots.theme import save

    tally = Tally(**{name: value for name, value in vars(arguments).items() if name != "command"})
    estimates, decisions = tally.folder / "class-estimates.csv", tally.folder / "class-decisions.csv"
    if tally.answers and any(same_place(tally.answers, path) for path in (estimates, decisions)):
        raise PortabilityError(f"The results would write over {tally.answers}. Rename it.")
    results = tally.results
    print(f"Students who answered: {tally.decisions['student'].nunique()}\n")
    print(results[_SHOWN].to_string(index=False, na_rep="-", float_format="{:z.4f}".format), end="\n\n")
    for row in results.itertuples():
        print(f"{row.game}, {row.subject}: {row.verdict}")
    write_csv(results, estimates)
    write_csv(tally.decisions, decisions)
    save(class_and_models(results), tally.folder / "figures", "class")
    print(f"\nWrote {estimates.name}, {decisions.name} and figures/ in {tally.folder}")
    return 0
