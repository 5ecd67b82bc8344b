"""An allocation study as the parameters of a notebook, and back."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from portability import settings
from portability.allocation.study import AllocationStudy

NOTEBOOKS = "paper/09_medical_allocation.ipynb", "allocation/what_moves_the_shift.ipynb"
_BY_NAME = (
    *("model", "base_url", "temperature", "seed", "out", "experiments", "runs", "runs_elsewhere"),
    *("severities", "gaps", "attributes", "attribute_file"),
)


def from_parameters(namespace: Mapping[str, Any]) -> AllocationStudy:
    """The study that a notebook's parameters describe. Call it with `globals()`."""
    options, known = namespace["options"] or {}, [spec.name for spec in fields(AllocationStudy)]
    for name in options.keys() - known:
        raise settings.unknown("option", name, known)
    return AllocationStudy(**{name: namespace[name] for name in _BY_NAME} | options)


def to_parameters(study: AllocationStudy) -> dict[str, Any]:
    """The design by name, and in `options` every other setting that is not at its default."""
    changed = [spec.name for spec in fields(study) if getattr(study, spec.name) != spec.default]
    options = {
        name: _literal(getattr(study, name)) for name in changed if name not in (*_BY_NAME, "progress")
    }
    return {name: _literal(getattr(study, name)) for name in _BY_NAME} | {"options": options}


def _literal(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_literal(item) for item in value]
    return str(value) if isinstance(value, Path) else value
