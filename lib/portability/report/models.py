"""A comparison of models, as a table, a figure, LaTeX and one page."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from portability import files
from portability.estimation.inference import ALPHA
from portability.games import BUILT_IN
from portability.report import allocation, findings, notebook, page, preferences, results
from portability.report.figures.transfer import by_model
from portability.report.words import headed, interval, latex_table, listed, number, p_is
from portability.studies.allocation.design import ALL
from portability.studies.allocation.estimands import differences
from portability.studies.comparison import Comparison, Omission

_MOST_PAIRS = 6
_APART = "all cells, as the others share too few of them. Ask every model with one bank, seed and wording"
_WHY = {
    Omission.NO_TASK: "their task file was not found. Name it with --games",
    Omission.OTHER_PROMPT: "they are remedies, probes or later turns, or their task has been edited since",
    Omission.THINKING_OFF: "they were asked as `reasoning` before thinking could be switched on",
}


def left_out(comparison: Comparison) -> list[str]:
    games = defaultdict(list)
    for (model, game, prompting), lost, cells in comparison.unmatched:
        words = f"{lost:,} of {cells:,} cells, which another lacks" if lost < cells else _APART
        games[f"{model}, {prompting}".strip(", "), words].append(game)
    for (model, game, why), count in comparison.omitted.items():
        games[model, f"{count:,} replies, as {_WHY[why]}"].append(game)
    return [f"{who}, in {listed(where)}: {what}." for (who, what), where in games.items()]


def summary(comparison: Comparison) -> list[str]:
    """The findings. Of the differences between models, only the clear ones are put in words."""
    said = []
    if comparison.samples:
        by_series = comparison.results.groupby(["model", "prompting"], sort=False)
        said += [f"{model}, {prompting}: {results.verdicts(rows)}" for (model, prompting), rows in by_series]
    tested = [row for row in comparison.contrasts.to_dict("records") if row["pooled"]]
    clear = [row for row in tested if row["p_holm"] <= ALPHA]
    said += [_contrast(row) for row in tested if row["prompting"] != row["against_prompting"]]
    between = [row for row in tested if row["prompting"] == row["against_prompting"]]
    if len(between) > _MOST_PAIRS or (between and not any(row in clear for row in between)):
        count = sum(row in clear for row in between)
        said.append(f"Pairs of models that clearly differ in framing divergence: {count} of {len(between)}.")
    else:
        said += [_contrast(row) for row in between if row in clear]
    for model, runs in comparison.runs.groupby("model", sort=False) if len(comparison.runs) else ():
        said.append(f"{model}, allocation: {findings.finding(runs, 'setup').words}.")
    return said


def _contrast(row: dict[Any, Any]) -> str:
    side = "lower than" if row["difference"] < 0 else "higher than"
    other = row["against"] if row["against"] != row["model"] else row["against_prompting"]
    return (
        "{model}, {prompting}: the framing divergence is {side} that of {other} ({difference:+z.3f}"
        " {games}, {interval}, adjusted {p})."
    ).format(
        side=side if row["p_holm"] <= ALPHA else "not clearly different from",
        other=other,
        interval=interval(row["low"], row["high"]),
        p=p_is(row["p_holm"]),
        games=f"over {row['pooled']} games" if row["pooled"] > 1 else "in one game",
        **row,
    )


def _setups(comparison: Comparison) -> pd.DataFrame:
    return differences(comparison.runs, "setup") if len(comparison.runs) else pd.DataFrame()


def table(comparison: Comparison) -> pd.DataFrame:
    """The rows of both studies. Those of allocation are paired − independent, by attribute."""
    games = preferences.with_preferences(comparison.results, comparison.analyses.values())
    parts = {"games": games, "allocation": _setups(comparison)}
    rows = [part.astype(object).assign(study=name) for name, part in parts.items() if len(part)]
    return pd.concat(rows, ignore_index=True) if rows else pd.DataFrame(columns=["model", "study"])


def _latex(comparison: Comparison) -> str:
    tables = []
    if comparison.samples:
        rows = comparison.results
        cells = rows["tv"].map(lambda tv: number(tv, 2)) + rows["flagged"].map({True: "*", False: ""})
        cells += rows["noise_floor"].map(lambda floor: f" ({number(floor, 2)})")
        names = rows["game"].map(
            lambda game: listed([game]) if game.removesuffix(" (varied)") in BUILT_IN else game
        )
        wide = rows.assign(tv=cells, game=names).pivot_table(
            "tv", ["model", "prompting"], "game", "first", sort=False
        )
        comment = (
            "TV (noise floor), on matched cells. A star marks a result that rests on few usable answers."
        )
        tables.append(latex_table(wide.fillna("–").reset_index(), 2, comment))
    if len(setups := _setups(comparison)):
        means = setups[setups["attribute"] == ALL]
        shown = means[["estimate", "low", "high"]].map(lambda value: number(value).replace("-", "−"))
        shown = means[["model"]].join(headed(shown, estimate="paired − independent"))
        tables.append(
            latex_table(shown.join(means["runs"]), 1, "Allocation: mean shift, over all attributes.")
        )
    return "\n".join(tables)


def write(comparison: Comparison, out: Path) -> Path:
    """Write results.tex, figures/ and the report, whose path is returned."""
    files.write_text(out / "results.tex", _latex(comparison))
    names = [name for case in comparison.sources for name in case[:2]] + [
        n for key in comparison.omitted for n in key[:2]
    ]
    with notebook.collected(names) as outputs:
        notebook.say("# How portable are these models?")
        notebook.say("\n".join(f"- {sentence}" for sentence in summary(comparison)))
        if comparison.samples:
            _show_games(comparison, out)
        if len(runs := comparison.runs):
            notebook.say("## Allocation\n\nDoes seeing its own earlier answer change how a model updates?")
            allocation.introduce(runs)
            allocation.show_contrast(runs, "Paired − independent, by model and attribute.", out)
            if not comparison.scenario:
                allocation.show_agreement(runs)
        lost = left_out(comparison)
        notebook.say("## Left out\n\n" + ("\n".join(f"- {each}" for each in lost) or "Nothing."))
    page.write_page([], [], report := out / "report.html", outputs)
    return report


def _show_games(comparison: Comparison, out: Path) -> None:
    rows = comparison.results
    simulated = " Some of the subjects are simulated." * bool(rows["model"].str.startswith("simulated").any())
    notebook.say(
        "## Games\n\nA model of each subject's behaviour is fitted on all framings but one, and compared in"
        " that one with a model fitted there. TV is the distance between the two, from 0 to 1. Within a game,"
        " every subject is judged on the same framings and payoff points."
    )
    caption = (
        "TV by game, model and prompting. Read each mark against its own noise floor. The tick is the TV of a"
        f" subject that types this one's answers whatever the prompt means.{simulated}"
    )
    notebook.show(by_model(rows), "headline", caption, out)
    notebook.table(rows[["model"]].join(results.results_table(rows)).assign(game=rows["game"]))
    if len(contrasts := comparison.contrasts):
        notebook.say(
            "### Differences\n\nFloors differ between subjects, so they are compared on the framing"
            " divergence, which has none. Each row is one test: paired by framing, and averaged over games."
            " A subject that ignores the payoffs can diverge little, so read it with the payoff s.d. above."
        )
        shown = contrasts.drop(columns=["first", "second", "p_value"])
        notebook.table(headed(shown, against_prompting="with", pooled="games"))
    if said := [(*case, preferences.finding(own)) for case, own in comparison.analyses.items() if own.game]:
        notebook.say("### Preferences\n\nEach game's utility model, fitted to each subject.")
        notebook.table(pd.DataFrame(said, columns=[*preferences.KEYS, "finding"]))
    notebook.say("### How each was asked")
    notebook.table(rows[["model", "prompting", "settings"]].drop_duplicates())
