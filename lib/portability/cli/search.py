"""`portability search`: find the framing that departs most from the rest, and measure it afresh."""

import argparse
from typing import Any

from portability.audit import Search
from portability.audit.summary import write_json
from portability.cli.flags import add_dry_run, add_settings, dry_run, given_settings


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, Search, skip=["framings", "draws", "history"])
    add_dry_run(parser)


def _bounded(interval: dict[str, float]) -> str:
    if interval["low"] is None:
        return f"{round(interval['estimate'], 3) + 0.0:.3f} (no interval: it did not vary over the points)"
    estimate, low, high = (round(interval[part], 3) + 0.0 for part in ("estimate", "low", "high"))
    return f"{estimate:.3f} (95%: {low:.3f} to {high:.3f})"


def _describe(found: dict[str, Any]) -> str:
    levels = ", ".join(f"{factor}: {level}" for factor, level in found["levels"].items())
    lines = [
        f"{found['game']}, {found['prompting']}: the worst of {found['framings']} framings seems to be "
        f"{found['framing']} ({levels}), after {found['calls']:,} calls. On fresh answers:",
        f"divergence from the average framing: {_bounded(found['loss'])}",
        *(f"shift in the {label}: {_bounded(shift)}" for label, shift in found["shifts"].items()),
        f"usable answers: {found['usable']:.0%} in this framing, {found['usable_overall']:.0%} in all",
    ]
    return "\n  ".join(lines)


def run(arguments: argparse.Namespace) -> int:
    search = Search(**given_settings(arguments, Search))
    if not dry_run(arguments, search.dry_run):
        found, path = search.worst(), search.folder / "search.json"
        write_json(found, path)
        print(*map(_describe, found), f"With the prompts: {path}", sep="\n")
    return 0
