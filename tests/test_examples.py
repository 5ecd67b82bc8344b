"""The examples in the docstrings of the public objects."""

import doctest
import inspect

import pytest

from portability import AllocationStudy, Analysis, Study, read_answer, shipped, verdict
from portability.estimation.simulation import Simulated


@pytest.mark.parametrize("public", [AllocationStudy, Analysis, Simulated, Study, read_answer, verdict])
def test_the_example_runs(public):
    (example, *_) = doctest.DocTestFinder(recurse=False).find(public, globs=vars(inspect.getmodule(public)))
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_the_protocol_in_the_manual_asks_twice_and_counts_the_second_answer(tmp_path, monkeypatch):
    page = (shipped.ROOT / "docs" / "contributing.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(page.partition("### A new protocol")[2].partition("```python")[2].partition("```")[0], made := {})
    study = made["study"]
    assert (study.dry_run().planned, study.dry_run().missing) == (2 * 4 * 6 * 4, 0)
    first, second = ([each.replies[n].text[8:] for each in study.conversations] for n in (0, 1))
    assert study.decisions()["answer"].tolist() == second != first
    assert study.conversations[0].requests[1].messages[-1]["content"].startswith("Look at the payoffs")


def test_the_subject_in_the_manual_gives_the_first_answer(tmp_path):
    page = (shipped.ROOT / "docs" / "contributing.md").read_text(encoding="utf-8")
    exec(page.partition("### A new subject")[2].partition("```python")[2].partition("```")[0], made := {})
    study = Study(model=made["First"](), games="trust", framings=2, points=2, draws=1, out=tmp_path)
    assert study.decisions()["answer"].tolist() == ["0"] * 4
