"""Import paths that released notebooks and programs use, and whose code has moved."""

import sys
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_FIGURES = ("diagnosis", "games", "own_data", "remedies", "transfer", "validation")
_MOVED = {
    "allocation.report": "report.allocation",
    "estimation.validation": "estimation.simulation",
    "plots": "",
    **{f"plots.{name}": "report.figures" for name in _FIGURES},
    "report.design": "report.results",
    "report.pair": "report.game",
    "report.task": "report.game",
    "tables.example": "estimation.simulation",
    "tables.study": "report.own_data",
}


class _Moved(Loader, MetaPathFinder):
    """Finds and loads an old module: one that reads its names from the new one."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        moved = package == __package__ and rest in _MOVED
        return ModuleSpec(name, self, is_package=True) if moved else None

    def exec_module(self, module: ModuleType) -> None:
        if new := _MOVED[module.__name__.partition(".")[2]]:
            vars(module)["__getattr__"] = partial(getattr, import_module(f"{__package__}.{new}"))


def install(**estimator: Any) -> None:
    """`estimator` holds the names that `portability.estimation` gave."""
    sys.meta_path.append(_Moved())
    vars(import_module(f"{__package__}.estimation")).update(estimator)
    import_module(f"{__package__}.allocation").__path__ = []
