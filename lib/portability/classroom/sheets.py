"""What the students wrote: a row an answer, a row a student, or the lines that the form gave them."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from zipfile import is_zipfile

import pandas as pd

from portability.classroom.questionnaire import Papers, paper_code
from portability.classroom.roster import cell_text, id_key
from portability.errors import PortabilityError, warn
from portability.tables import read_table
from portability.tables.cells import label_key, shown, tidy
from portability.tables.formats import open_text

_LONG = ("student", "question", "answer")
_LINE = re.compile(r"\[(\S+)\s+([0-9a-f]{6}):((?:\s+\d+=[^\s\]]+)*)\s*\]", re.IGNORECASE)
_LINE_START = re.compile(r"\[\S+\s+[0-9a-f]{6}:", re.IGNORECASE)
_QUESTION = re.compile(
    r"question|(?:q|question)?[\s_]*(\d+)(?:[.:)]\D.*|[.:)]|\s.*)?", re.IGNORECASE | re.DOTALL
)

Entry = tuple[str, str, str]
"""A student, the number of a question, and the answer, as they were typed."""


def written(path: Path, papers: Papers) -> dict[str, dict[int, str]]:
    """What each student wrote, by question. The rows may be in any order, and blank ones may be gone."""
    students = {id_key(student): student for student in papers}
    found: dict[str, dict[int, str]] = {}
    for file in sorted(each for each in path.rglob("[!.]*") if each.is_file()) if path.is_dir() else [path]:
        for name, question, text in (entry for entry in _entries(file, papers, students) if entry[2]):
            student = students.get(id_key(name)) if name else None
            if student is None or not (question.isdecimal() and int(question) in papers[student]):
                raise PortabilityError(
                    f"{file.name}: there is no question {shown(question)} for a student {shown(name)}. "
                    f"Correct the row that answers {shown(text)}."
                )
            if found.setdefault(student, {}).setdefault(int(question), text) != text:
                raise PortabilityError(
                    f"{file.name}: {student} has two answers to question {question}. Delete one."
                )
    if not found:
        raise PortabilityError(f"{path.name} has no answers. Type them in its column answer, and save it.")
    return found


def _entries(path: Path, papers: Papers, students: Mapping[str, str]) -> Iterator[Entry]:
    if not _LINE_START.search(text := _text(path)):
        yield from _sheet(path)
        return
    if len(lines := _LINE.findall(text)) < len(_LINE_START.findall(text)):
        warn(f"{path.name}: a line is cut short or edited, and is left out. Each ends in a square bracket.")
    for name, code, answers in lines:
        if (student := students.get(id_key(name))) and code.lower() != paper_code(papers[student]):
            raise PortabilityError(
                f"{path.name}: the line of {name} is from another questionnaire. Delete it."
            )
        yield from ((name, *pair.partition("=")[::2]) for pair in answers.split())


def _text(path: Path) -> str:
    """Nothing, for a file that only `read_table` can read or refuse."""
    try:
        if is_zipfile(path):
            return pd.read_excel(path, header=None, dtype=str).to_csv()
        with open_text(path) as file:
            return file.read()
    except (OSError, ValueError, KeyError):
        return ""


def _sheet(path: Path) -> Iterator[Entry]:
    table = read_table(path, ["student"], labels=["student"], also=_QUESTION).set_index("student")
    if table.columns.empty or "question" in map(label_key, table.columns):
        long = read_table(path, _LONG, labels=_LONG)
    else:
        numbers = [re.findall(r"\d+", heading)[0] for heading in table.columns]
        long = table.set_axis(numbers, axis="columns").melt(ignore_index=False).reset_index()
    for name, question, answer in long.itertuples(index=False):
        yield cell_text(name), cell_text(question), tidy(cell_text(answer))
