"""Templates that state the date or switch thinking, with tiny random weights."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from portability.errors import PortabilityError, PortabilityWarning
from portability.studies.allocation.study import AllocationStudy
from portability.studies.games import Study
from tests.subjects.embedded.models import TEMPLATE, ask, engine, replies, tiny

SMOL3, GRANITE = "HuggingFaceTB/SmolLM3-3B", "ibm-granite/granite-3.3-2b-instruct"
QUESTION = [{"role": "user", "content": "Which?"}]
DESIGN = {"games": "lottery", "framings": 2, "points": 1, "draws": 1}


@cache
def real_template(name):
    """Only the template is downloaded."""
    if name == SMOL3:
        return Path(hf_hub_download(name, "chat_template.jinja")).read_text(encoding="utf-8")
    return json.loads(Path(hf_hub_download(name, "tokenizer_config.json")).read_bytes())["chat_template"]


@pytest.fixture(params=[SMOL3, GRANITE])
def thinker(request, tmp_path):
    return tiny(tmp_path / "model", template=real_template(request.param), max_position_embeddings=4096)


def script(monkeypatch, subject, text, times=1):
    tokens = iter(engine(subject).codec.encode(f"<s>{text}</s>")[1:] * times)
    monkeypatch.setattr("portability.subjects.embedded.tasks.sample", lambda *_: next(tokens))


@pytest.mark.parametrize(
    ("name", "date", "thinking"),
    [(SMOL3, "01 January 2025", "Mode: /think"), (GRANITE, "January 01, 2025", "between <think></think>")],
)
def test_real_templates_state_the_fixed_date_and_think_only_when_asked(tmp_path, name, date, thinking):
    codec = engine(tiny(tmp_path, template=real_template(name))).codec
    off, on = codec.prompt(QUESTION), codec.thinking_prompt(QUESTION)
    assert date in off and date in on
    assert thinking in on and thinking not in off


@pytest.mark.parametrize(
    ("clock", "said"),
    [
        ("{{ strftime_now('%Y-%m-%d') }}", "2025-01-01"),
        ("{% if strftime_now is defined %}{{ strftime_now ( '%d %b %Y' ) }}{% endif %}", "01 Jan 2025"),
        ("{% set form = '%A, %B %-d' %}{{ 'It is ' + strftime_now(form) }}", "It is Wednesday, January 1"),
        ("\n", "\n"),
    ],
)
def test_every_way_to_ask_the_date(tmp_path, clock, said):
    codec = engine(tiny(tmp_path, template=f"{clock}|{TEMPLATE}")).codec
    assert codec.prompt(QUESTION).startswith(f"{said}|<s>user")


def test_both_studies_run_on_real_templates(thinker, tmp_path):
    study = Study(model=thinker, prompting="answer-only,cot", max_tokens=4, out=tmp_path, **DESIGN)
    assert set(study.decisions()["status"]) == {"ok"}
    runs = AllocationStudy(
        model=thinker, experiments="screening", runs=1, max_tokens=2, out=tmp_path
    ).results()
    assert runs["given_1"].str.fullmatch(r"[\d.]+ and [\d.]+").all()


def test_the_thought_is_stored_apart_and_the_answer_scored_after_it(thinker, monkeypatch):
    script(monkeypatch, thinker, "<think>\nAnswer: X? No.\n</think> and on")
    (reply,) = replies(thinker, [ask("?", options=("X", "Y"), reason_first=True, think=True)])
    assert (reply.reasoning, reply.text, reply.finish_reason) == ("Answer: X? No.", "", "stop")
    assert sum(reply.probabilities.values()) == pytest.approx(1, abs=1e-5)


def test_a_thought_at_its_limit_is_flagged_and_gives_no_decision(thinker, tmp_path, monkeypatch):
    script(monkeypatch, thinker, "<think>Hm, hm, hm")
    table = Study(model=thinker, prompting="reasoning", max_tokens=3, out=tmp_path, **DESIGN).decisions()
    assert set(table["status"]) == {"truncated"}
    assert table["cut_short"].all() and table["action"].isna().all()


def test_a_thought_that_the_model_leaves_open_gives_no_decision(thinker, tmp_path, monkeypatch):
    script(monkeypatch, thinker, "<think>Hm.", times=2)
    monkeypatch.setattr("portability.subjects.embedded.engine.MOST_TASKS", 1)
    with pytest.warns(PortabilityWarning, match="2 replies .* without closing its thought"):
        table = Study(model=thinker, prompting="reasoning", out=tmp_path, **DESIGN).decisions()
    assert list(table["status"]) == ["no answer"] * 2
    assert not table["cut_short"].any() and table["action"].isna().all()


def test_a_model_with_no_switch_is_refused_before_anything_is_stored(llama, tmp_path):
    with pytest.raises(PortabilityError, match="no switch for thinking"):
        Study(model=llama, prompting="reasoning", out=tmp_path, **DESIGN).decisions()
    assert not list(tmp_path.rglob("*.jsonl"))


def test_a_switch_that_a_system_message_disables_is_refused(tmp_path):
    codec = engine(tiny(tmp_path, template=real_template(GRANITE))).codec
    with pytest.raises(PortabilityError, match="ignores it in this conversation"):
        codec.thinking_prompt([{"role": "system", "content": "Be brief."}, *QUESTION])


def test_replies_from_before_the_switch_open_but_are_not_mixed_with_thoughts(llama, tmp_path):
    study = Study(model=llama, prompting="reasoning", max_tokens=3, out=tmp_path, **DESIGN)
    study.ask([replace(request, think=False) for request in study.requests()])
    with pytest.warns(PortabilityWarning, match="thinking off"):
        assert set(replace(study, max_calls=0).decisions()["status"]) == {"ok"}
    with pytest.raises(PortabilityError, match="cannot be mixed"):
        replace(study, points=2).decisions()
