"""One design, asked of several models in turn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from portability import settings
from portability.errors import PortabilityError
from portability.studies.base import EMBEDDED_ONLY, ENDPOINT_ONLY, BaseStudy
from portability.subjects.costs import BatchPending
from portability.subjects.endpoint import find_target

_Kind = TypeVar("_Kind", bound=BaseStudy)


def studies(kind: type[_Kind], given: Mapping[str, Any]) -> list[_Kind]:
    """A study for each name in `model`. A setting that suits only some of the models goes to those alone."""
    model = given.get("model", "")
    if "," not in model or Path(model).is_dir():
        return [kind.of(given)]
    names = settings.read_setting("model", model, settings.several(settings.text))
    served = {name: bool(find_target(name, given.get("base_url"))) for name in names}
    unsuited = {True: EMBEDDED_ONLY, False: ENDPOINT_ONLY} if len(set(served.values())) > 1 else {}
    made = [
        kind.of({k: v for k, v in given.items() if k not in unsuited.get(served[name], ())}, model=name)
        for name in names
    ]
    # Making each subject finds a wrong name or a missing price before the first model is paid for.
    if len({study.subject.name for study in made}) < len(made):
        raise PortabilityError(
            "Two of the models have one name. Run each into its own out, and compare those."
        )
    return made


def in_turn(planned: Sequence[_Kind], ask: Callable[[_Kind], object]) -> list[_Kind]:
    """Ask each study, with what the earlier ones have left of the caps. None waits for another's batch."""
    asked: list[_Kind] = []
    pending = []
    for study in planned:
        caps = {name: cap for name in ("max_calls", "max_cost") if (cap := getattr(study, name)) is not None}
        left: dict[str, Any] = {
            name: max(cap - sum(each.spent[name] for each in asked), 0) for name, cap in caps.items()
        }
        asked.append(replace(study, **left))
        try:
            ask(asked[-1])
        except BatchPending as waiting:
            pending.append(str(waiting))
    if pending:
        raise BatchPending("\n".join(pending))
    return asked
