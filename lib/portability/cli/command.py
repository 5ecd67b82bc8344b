"""A command is a function of its settings, each of which becomes a flag.

One with a `metavar` is a positional argument. The function's docstring is the command's help, and what it
returns the exit code.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, make_dataclass
from inspect import getfullargspec
from typing import Any

from portability import settings
from portability.elicitation.forecast import Forecast
from portability.settings import Settings, setting
from portability.studies.base import for_each_model
from portability.subjects.costs import dollars

_DRY_RUN = "print the calls still missing, with their expected tokens and cost, and ask nothing"


def switch(help: str) -> Any:
    return setting(False, settings.flag, help, action="store_true")


@dataclass(frozen=True)
class Command:
    run: Callable[..., int | None]
    kind: Any
    own: type[Settings]
    forecast: Callable[[Any], Forecast] | None

    def configure(self, parser: argparse.ArgumentParser) -> None:
        kinds = self.kind or Settings, self.own
        for spec in (spec for kind in kinds for spec in fields(kind) if spec.name not in kind.fixed):
            usage = dict(spec.metadata["usage"])
            default = ",".join(map(str, spec.default)) if isinstance(spec.default, tuple) else spec.default
            if isinstance(default, bool):
                usage.setdefault("action", argparse.BooleanOptionalAction)
            elif default not in (None, "") and "metavar" not in usage:
                usage["help"] += f" (default: {default})"
            usage["help"] = usage["help"].replace("%", "%%")
            name = spec.name if "metavar" in usage else "--" + spec.name.replace("_", "-")
            parser.add_argument(name, default=argparse.SUPPRESS, **usage)

    def __call__(self, arguments: argparse.Namespace) -> int | None:
        given = {"progress": True} | vars(arguments)
        own = dict(vars(self.own.of(given)))
        if not self.kind:
            return self.run(**own)
        takes_several = getfullargspec(self.run).varargs
        planned = for_each_model(self.kind, given) if takes_several else [self.kind.of(given)]
        if own.pop("dry_run", False) and self.forecast:
            return _print_forecasts(list(map(self.forecast, planned)))
        return self.run(*planned, **own)


def command(kind: Any = None, forecast: Callable[[Any], Forecast] | None = None, **own: Any) -> Callable:
    """The function gets a record of `kind`, or one for each model if it takes several, and `own` by name.

    With `forecast`, `--dry-run` prints that instead.
    """
    own |= {"dry_run": switch(_DRY_RUN)} if forecast else {}
    record = make_dataclass("Own", [(name, Any, own[name]) for name in own], bases=(Settings,), frozen=True)
    return lambda run: Command(run, kind, record, forecast)


def _print_forecasts(forecasts: Sequence[Forecast]) -> int:
    print(*forecasts, sep="\n\n")
    if len(costs := [each.cost for each in forecasts]) > 1:
        cost = "an unknown cost" if None in costs else dollars(sum(filter(None, costs)))
        print(f"\nIn all: {sum(each.missing for each in forecasts):,} calls missing, for {cost}.")
    return 0
