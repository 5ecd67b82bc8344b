"""`portability remedies`: compare the remedies on the same framings, and probe comprehension."""

import argparse

from portability.cli.flags import add_dry_run, add_settings, dry_run, given_settings
from portability.remedies import RemedyStudy, compare_remedies, comprehension, probe_findings, remedy_findings
from portability.tables import write_csv

_SHOWN = ["game", "prompting", "remedy", "calls", "divergence", "tv", "noise_floor", "payoff_sd", "usable"]


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, RemedyStudy, skip=["history"])
    add_dry_run(parser)


def run(arguments: argparse.Namespace) -> int:
    study = RemedyStudy(**given_settings(arguments, RemedyStudy))
    if dry_run(arguments, study.dry_run):
        return 0
    from portability.plots import remedies as plots
    from portability.plots.theme import save

    comparison, understood = compare_remedies(study), comprehension(study)
    for name, table, draw in (("remedies", comparison, plots.remedies), ("probe", understood, plots.probe)):
        if len(table):
            write_csv(table, study.folder / f"{name}.csv")
            save(draw(table, study.subject.name), study.folder / "figures", name)
    print(comparison[_SHOWN].round(4).to_string(index=False), end="\n\n")
    print(*remedy_findings(comparison), *probe_findings(understood), sep="\n")
    probed = set(understood.get("game", ()))
    if unprobed := [name for name in study.wordings if study.probe and name not in probed]:
        print(f"No probe for {', '.join(unprobed)}: a task needs `payoffs` and `probe`.")
    print(f"\nTables and figures: {study.folder}")
    return 0
