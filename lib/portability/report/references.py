"""The works that the notebooks cite, from the one BibTeX file."""

from collections.abc import Sequence
from typing import Any

from pybtex.backends.plaintext import Backend
from pybtex.database import parse_file
from pybtex.richtext import Text

from portability import shipped
from portability.report.words import listed, literal


def references(keys: Sequence[str] | None = None) -> str:
    """A Markdown list of these entries, or of all, in the order of their authors."""
    entries = parse_file(str(shipped.NOTEBOOKS / "references.bib"), encoding="utf-8").entries
    return "\n".join(sorted(f"- {_entry(entries[key])}" for key in keys or entries))


def _entry(entry: Any) -> str:
    def plain(latex: str) -> str:
        return literal(Text.from_latex(latex).render(Backend()))

    field = {name: plain(value) for name, value in entry.fields.items()}.get
    authors = listed(plain(" ".join(person.last_names)) for person in entry.persons["author"])
    venue = " ".join(filter(None, (field("journal") or field("booktitle"), field("volume"))))
    number = f"arXiv:{field('eprint')}" if field("eprint") else field("doi") and f"doi:{field('doi')}"
    where = ", ".join(filter(None, (venue, field("pages"), number, field("note"))))
    title = f"*{field('title')}*.".replace("?*.", "?*")
    return f"{authors} ({field('year')}). {title} {where}."
