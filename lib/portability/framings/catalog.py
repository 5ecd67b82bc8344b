"""From a game's name to its wording."""

from functools import cache
from typing import Any

from portability import settings
from portability.framings.stories import StoryWording
from portability.framings.wording import Wording
from portability.games import GAMES


def game_name(value: Any) -> str:
    """The setting's reader: a game's name as this package spells it."""
    return settings.one_of("game", GAMES)(value)


@cache
def _built_in(name: str) -> Wording:
    return StoryWording(GAMES[name])


def load_wording(name: str) -> Wording:
    return _built_in(game_name(name))
