"""The seven games: their rules, and no words."""

from portability.games.base import Game
from portability.games.beauty_contest import BeautyContest
from portability.games.dictator import Dictator
from portability.games.lottery import Lottery
from portability.games.normal_form import NormalForm
from portability.games.public_goods import PublicGoods
from portability.games.trust import Trust
from portability.games.ultimatum import Ultimatum

GAMES: dict[str, Game] = {
    game.name: game
    for game in (Dictator(), Ultimatum(), Trust(), PublicGoods(), BeautyContest(), Lottery(), NormalForm())
}
