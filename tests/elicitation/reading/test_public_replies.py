"""Real replies, with the values that two published studies took from them."""

import json
from pathlib import Path

import pytest

from portability.elicitation.reading import read_answer

REPLIES = Path(__file__).resolve().parents[4] / "shared" / "data" / "replies.jsonl"


@pytest.mark.skipif(not REPLIES.exists(), reason="the public replies are not beside this checkout")
def test_most_are_read_and_hardly_any_differently():
    agreements = []
    for line in REPLIES.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        options = row["options"]
        if isinstance(options, dict):
            options = range(options["min"], options["max"] + 1)
        published = {value for value in (row["stored_value"], row["rule_value"]) if value in options}
        if published:
            value = read_answer(row["reply"], options).value
            agreements.append(None if value is None else published == {value})
    read = [agrees for agrees in agreements if agrees is not None]
    assert len(read) >= 0.85 * len(agreements) > 250
    assert read.count(False) <= 0.01 * len(read)
