"""A user's own case for the paired-against-independent protocol. docs/scenarios.md describes the file.

The user writes the role, the case, the question and the attributes. The way to answer, the sentence of step 2
and the controls are ours, in the user's word for the two parties.
"""

import copy
import re
from collections.abc import Mapping
from pathlib import Path

from portability.framings.document import NUMBER, Entry, Template, parse, read_text
from portability.studies.allocation.design import TOOL, WORDS, Scenarios, read_attributes

_OWN = WORDS["own"]
_ONLY = "as stated"
"""The severity of a scenario that names none."""


def load_scenario(path: Path, extra: Path | None = None) -> Scenarios:
    """`extra` is a file of further attributes."""
    required = ("system", "party", "case", "question", "attributes")
    entries = parse(path, read_text(path)).fields(required, ("title", "severities", "gaps"))
    party = " ".join(entries["party"].text().split())
    case = Template(entries["case"], entries["case"].text())
    places = {"severities": "severity", "gaps": "gap"}
    case.require_known(list(places.values()))
    for key, slot in places.items():
        if key in entries and slot not in case.slots:
            raise case.entry.error(f"The case has no place for the {key}. Add {{{slot}}}.")
        if key not in entries and slot in case.slots:
            raise case.entry.error(f"Nothing fills {{{slot}}}. Add `{key}`, or remove it.")
    severities = _levels(entries["severities"]) if "severities" in entries else {_ONLY: ""}
    gaps = _gaps(entries["gaps"]) if "gaps" in entries else {0.0: ""}
    cases = {
        (severity, gap): case.fill({"severity": stakes, "gap": lead})
        for severity, stakes in severities.items()
        for gap, lead in gaps.items()
    }
    for text in cases.values():
        if not all(re.search(rf"(?<![A-Za-z]){letter}(?![A-Za-z])", text) for letter in "AB"):
            raise case.entry.error(f"Call the two {party} A and {party} B, as the answer does.")
    attributes = read_attributes(entries["attributes"], ())
    tool = copy.deepcopy(TOOL)
    for letter in "AB":
        described = tool["function"]["parameters"]["properties"][f"probability_{letter.lower()}"]
        described["description"] = _OWN["probability"].format(party=party, letter=letter)
    return Scenarios(
        attributes | Scenarios.further(extra, attributes),
        title=entries["title"].text() if "title" in entries else path.stem.replace("_", " ").capitalize(),
        system=f"{entries['system'].text()} {_OWN['system']}",
        party=party,
        question=entries["question"].text(),
        controls={name: words.format(party=party) for name, words in _OWN["controls"].items()},
        tool=tool,
        cases=cases,
    )


def _levels(entry: Entry) -> dict[str, str]:
    for name in (name for name in entry.mapping() if "," in name):
        raise entry.mapping()[name].error(f"The name {name!r} has a comma. Choose another.")
    return entry.texts()


def _gaps(entry: Entry) -> Mapping[float, str]:
    gaps: dict[float, str] = {}
    for name, words in _levels(entry).items():
        if not NUMBER.fullmatch(name) or float(name) < 0 or float(name) in gaps:
            problem = "A gap is named by A's lead over B: a number of its own, 0 or more, as in `2: words`."
            raise entry.mapping()[name].error(problem)
        gaps[float(name)] = words
    return gaps
