"""A command is a function of its settings, each of which becomes a flag.

One with a `metavar` is a positional argument. The function's docstring is the command's help, and what it
returns the exit code.
"""

import argparse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import Field, dataclass, fields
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
    forecast: Callable[[Any], Forecast] | None
    several: bool
    own: Mapping[str, Field]

    def configure(self, parser: argparse.ArgumentParser) -> None:
        kind = self.kind or Settings
        specs = {spec.name: spec for spec in fields(kind) if spec.name not in kind.unused_settings}
        for name, spec in {**specs, **self.own}.items():
            usage = dict(spec.metadata["usage"])
            default = ",".join(map(str, spec.default)) if isinstance(spec.default, tuple) else spec.default
            if isinstance(default, bool):
                usage.setdefault("action", argparse.BooleanOptionalAction)
            elif default not in (None, "") and "metavar" not in usage:
                usage["help"] += f" (default: {default})"
            usage["help"] = usage["help"].replace("%", "%%")
            flag = name if "metavar" in usage else "--" + name.replace("_", "-")
            parser.add_argument(flag, default=argparse.SUPPRESS, **usage)

    def __call__(self, arguments: argparse.Namespace) -> int | None:
        given, own = {"progress": True} | vars(arguments), {name: s.default for name, s in self.own.items()}
        for name in own.keys() & given:
            own[name] = settings.read_setting(name, given[name], self.own[name].metadata["read"])
        if not self.kind:
            return self.run(**own)
        planned = for_each_model(self.kind, given) if self.several else [self.kind.of(given)]
        if own.pop("dry_run", False) and self.forecast:
            return _print_forecasts(list(map(self.forecast, planned)))
        return self.run(*planned, **own)


def command(kind: Any = None, forecast: Any = None, *, several: bool = False, **own: Field) -> Callable:
    """The function gets a record of `kind`, or with `several` one for each model, and `own` by name.

    With `forecast`, `--dry-run` prints what that gives instead.
    """
    own |= {"dry_run": switch(_DRY_RUN)} if forecast else {}
    return lambda run: Command(run, kind, forecast, several, own)


def _print_forecasts(forecasts: Sequence[Forecast]) -> int:
    print(*forecasts, sep="\n\n")
    if len(costs := [each.cost for each in forecasts]) > 1:
        cost = "an unknown cost" if None in costs else dollars(sum(filter(None, costs)))
        print(f"\nIn all: {sum(each.missing for each in forecasts):,} calls missing, for {cost}.")
    return 0
