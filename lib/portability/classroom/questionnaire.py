"""The class as the subject: who answers what, on pages to print or in a form for the browser.

In each game a student gets one framing, at every payoff point. Framings are dealt at random, in groups as
equal as can be, and afresh for each game. They and the points are the first of the recorded design, so the
models have answered the same questions.
"""

import hashlib
import html
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib import resources
from pathlib import Path

import numpy as np
import pandas as pd
from markdown_it import MarkdownIt

from portability import settings
from portability.classroom import roster
from portability.elicitation.questions import Question, cells
from portability.errors import PortabilityError
from portability.framings.catalog import load_wording
from portability.framings.prompt import Prompt
from portability.games import BUILT_IN
from portability.settings import Settings, setting
from portability.tables import write_csv

DESIGN, SHEET, PAGES, FORM = "design.json", "answers.csv", "print.html", "form.html"

Papers = Mapping[str, Mapping[int, Question]]

_INSTRUCTIONS = (
    "Work alone, and give each answer in its box. Treat every question as a separate decision, made only "
    "once. There are no right answers. Unless you are told otherwise the money is imaginary: decide as if it "
    "were real. You may leave any question blank."
)
_STYLE = """
body { font: 11pt/1.35 Georgia, serif; max-width: 46em; margin: auto; padding: 0 1em }
article + article { break-before: page }
h1 { font-size: 15pt } h2 { font-size: 12pt; break-after: avoid } p, ul { margin: .35em 0 }
.question { display: flex; gap: 1em; align-items: center; border-top: 1px solid #999; break-inside: avoid }
.question > b { width: 1.5em } .question > div { flex: 1; padding: .2em 0 }
.box { width: 5em; height: 2.2em; border: 1px solid }
table { border-collapse: collapse; margin: .35em 0 } th, td { border: 1px solid #999; padding: 0 .6em }
"""
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True, kw_only=True)
class Questionnaire(Settings):
    students: Sequence[str] = setting(None, roster.read_students, roster.HELP, required=True)
    games: Sequence[str] = setting(
        ("dictator", "lottery"), settings.several(settings.one_of("game", BUILT_IN)), "games to ask"
    )
    framings: int = setting(2, settings.whole(2), "framings of each game; a student sees one of them")
    points: int = setting(8, settings.whole(2), "questions in each game")
    seed: int = setting(0, settings.whole(0), "seed of who gets which framing")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.students or ()) < 2 * self.framings:
            raise PortabilityError(
                f"{self.framings} framings need {2 * self.framings} students, two for each. "
                "Name more students, or ask for fewer framings."
            )

    @cached_property
    def _asked(self) -> dict[str, dict[str, list[Question]]]:
        """The questions of each game, by framing."""
        asked: dict[str, dict[str, list[Question]]] = {game: {} for game in self.games}
        for game, wording in zip(self.games, map(load_wording, self.games), strict=True):
            for cell in cells(wording, wording.framings(self.framings), wording.game.points(self.points)):
                asked[game].setdefault(cell.framing.name, []).append(cell)
        return asked

    def deal(self) -> dict[str, dict[str, str]]:
        """Each student's framing of each game."""
        rng = np.random.default_rng(self.seed)
        dealt = {
            game: rng.permutation(np.resize(list(framings), len(self.students))).tolist()
            for game, framings in self._asked.items()
        }
        return {name: {game: dealt[game][n] for game in dealt} for n, name in enumerate(self.students)}

    def papers(self, dealt: Mapping[str, Mapping[str, str]]) -> dict[str, dict[int, Question]]:
        """Each student's questions, by the numbers printed beside them."""
        return {
            name: dict(enumerate((q for game in self.games for q in self._asked[game][dealt[name][game]]), 1))
            for name in self.students
        }

    def write(self, folder: Path) -> None:
        """Write the pages, the empty answer sheet, and the record of who got which framing."""
        for path in (folder / name for name in (SHEET, DESIGN, PAGES, FORM, "pages")):
            if path.exists():
                raise PortabilityError(f"{path} is there already, and is kept. Choose another folder.")
        dealt = self.deal()
        papers = self.papers(dealt)
        (folder / "pages").mkdir(parents=True)
        record = json.dumps(asdict(self) | {"dealt": dealt}, indent=1)
        (folder / DESIGN).write_text(record + "\n", encoding="utf-8")
        articles = {student: _article(student, paper) for student, paper in papers.items()}
        (folder / PAGES).write_text(_document("".join(articles.values())), encoding="utf-8")
        for student, article in articles.items():
            (folder / "pages" / f"{student}.html").write_text(_document(article), encoding="utf-8")
        (folder / FORM).write_text(_form(papers), encoding="utf-8")
        rows = [
            (student, number, legal_answers(question.prompt), "")
            for student, paper in papers.items()
            for number, question in paper.items()
        ]
        write_csv(pd.DataFrame(rows, columns=["student", "question", "options", "answer"]), folder / SHEET)


def read_papers(folder: Path) -> tuple[Questionnaire, dict[str, dict[int, Question]]]:
    """The questionnaire that was written to a folder, and what each student was asked."""
    path = folder / DESIGN
    if not path.is_file():
        raise PortabilityError(
            f"{folder} has no {DESIGN}. Name a folder made by `portability questionnaire`."
        )
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
        dealt = record.pop("dealt")
        questionnaire = Questionnaire(**record)
        return questionnaire, questionnaire.papers(dealt)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise PortabilityError(
            f"{path} is damaged. Repeat your `portability questionnaire` command in a new folder."
        ) from None


def legal_answers(prompt: Prompt) -> str:
    options = prompt.options
    return f"{options[0]} to {options[-1]}" if isinstance(options, range) else " or ".join(options)


def paper_code(paper: Mapping[int, Question]) -> str:
    """Stands in a student's line, so that it is not decoded by another questionnaire's framings."""
    cells = [(each.wording.game.name, each.framing.name, each.point) for each in paper.values()]
    return hashlib.sha256(repr(cells).encode()).hexdigest()[:6]


def _box(number: int, prompt: Prompt) -> str:
    return '<span class="box"></span>'


def _menu(number: int, prompt: Prompt) -> str:
    """Nothing is chosen at first, since a default would anchor the answer."""
    options = "".join(f"<option>{html.escape(str(option))}</option>" for option in ("", *prompt.options))
    return f'<select name="{number}" aria-label="Answer {number}">{options}</select>'


def _form(papers: Papers) -> str:
    templates = "".join(
        f'<template data-student="{html.escape(student)}" data-code="{paper_code(paper)}">'
        f"{_article(student, paper, _menu)}</template>"
        for student, paper in papers.items()
    )
    return _document(templates + (resources.files(__package__) / FORM).read_text(encoding="utf-8"))


def _article(student: str, paper: Mapping[int, Question], field: Callable[[int, Prompt], str] = _box) -> str:
    """A framing's opening is the same at every point, so it is printed once."""
    parts = [f"<h1>Decisions: {html.escape(student)}</h1><p><i>{_INSTRUCTIONS}</i></p>"]
    openings: list[str] = []
    for number, question in paper.items():
        prompt = question.prompt
        if prompt.opening not in openings:
            openings.append(prompt.opening)
            parts.append(f"<h2>Part {len(openings)}</h2>{_MARKDOWN.render(prompt.opening)}")
        asked = _MARKDOWN.render(f"{prompt.numbers}\n\n{prompt.question}")
        parts.append(f'<div class="question"><b>{number}</b><div>{asked}</div>{field(number, prompt)}</div>')
    return "<article>\n" + "\n".join(parts) + "\n</article>\n"


def _document(body: str) -> str:
    head = f"<title>Decisions</title><style>{_STYLE}</style>"
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width">{head}'
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}</body></html>\n'
