"""A user's own decision problem, from one YAML file. docs/tasks.md describes the file."""

from functools import lru_cache
from pathlib import Path

from portability.tasks.document import Entry, parse, read_text
from portability.tasks.game import TaskGame
from portability.tasks.wording import TaskWording

__all__ = ["TaskWording", "load_task"]

_REQUIRED = ("parameters", "actions", "wordings")
_OPTIONAL = ("title", "features", "payoffs", "probe", "factors", "labels", "vary_order", "harmless_numbers")


def load_task(path: Path) -> TaskWording:
    """The task as the file now stands, named after the file."""
    return _task(path, read_text(path))


@lru_cache(maxsize=32)
def _task(path: Path, text: str) -> TaskWording:
    entries: dict[str, Entry] = parse(path, text).fields(_REQUIRED, _OPTIONAL)
    return TaskWording(TaskGame(path.stem, entries), entries)
