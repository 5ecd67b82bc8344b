from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import chisquare

from portability.subjects.embedded import engine as engine_module
from portability.subjects.embedded.codec import sample
from tests.subjects.embedded.models import ask, assert_agrees, chat_text, engine, reference, replies, tiny

STORY = "A story that the prompts open with, long enough to be worth sharing. "


def thoughts():
    return [
        ask(f"{story}{STORY}{10**n}", options=("X", "Y"), reason_first=True, max_tokens=30, draw=draw)
        for draw in range(4)
        for n in range(5)
        for story in "ab"
    ]


def test_reasoning_is_sampled_and_the_answer_scored_after_it(llama):
    requests = thoughts()
    found = replies(llama, requests)
    for request, reply in zip(requests, found, strict=True):
        assert_agrees(reply, reference(llama, request, reply.text))
        assert "Answer:" not in reply.text and "</s>" not in reply.text
        assert reply.completion_tokens == 30 or reply.finish_reason == "stop"
    assert {reply.finish_reason for reply in found} == {"stop", "length"}
    assert len({reply.text for reply in found}) > 35


@pytest.mark.parametrize("other_way", ["three at a time", "plain"])
def test_replies_do_not_depend_on_batching(llama, monkeypatch, other_way):
    requests = thoughts()
    together = replies(llama, requests)[:12]
    if other_way == "plain":
        monkeypatch.setattr(engine(llama), "tree_length", 0)
    monkeypatch.setattr(engine_module, "MOST_TASKS", 3)
    for first, second in zip(together, replies(llama, requests[:12]), strict=True):
        assert first.text == second.text
        assert first.probabilities == pytest.approx(second.probabilities, abs=1e-5)


def test_these_tests_draw_the_same_in_any_folder(llama, tmp_path):
    requests = thoughts()[:4]
    assert replies(tiny(tmp_path), requests) == replies(llama, requests)


def test_reasoning_stops_at_the_models_own_mark(llama, monkeypatch):
    script = iter(engine(llama).codec.encode("<s>Hm.\n\nAnswer: Y, not this")[1:])
    monkeypatch.setattr("portability.subjects.embedded.tasks.sample", lambda *_: next(script))
    (reply,) = replies(llama, [ask("?", options=("X", "Y"), reason_first=True)])
    assert (reply.text, reply.finish_reason, reply.completion_tokens) == ("Hm.", "stop", 6)


@pytest.mark.parametrize(
    ("kind", "settings"), [("llama", {}), ("mistral", {"sliding_window": 32}), ("bloom", {})]
)
def test_greedy_text_is_that_of_transformers(tmp_path, kind, settings):
    subject = tiny(tmp_path, kind, **settings)
    requests = [ask(text, temperature=0, max_tokens=25) for text in ("Hi", "Hi there", STORY)]
    model, codec = engine(subject).network.model, engine(subject).codec
    for request, reply in zip(requests, replies(subject, requests), strict=True):
        prompt = torch.tensor([codec.encode(chat_text(subject, request))])
        tokens = model.generate(prompt, attention_mask=prompt * 0 + 1, do_sample=False, max_new_tokens=25)
        assert reply.text == codec.decode(tokens[0, prompt.shape[1] :].tolist()).removesuffix("</s>")
        assert reply.probabilities is None


def test_sampling_cuts_nothing_off():
    logits = np.zeros(700, dtype=np.float32)
    logits[[3, 300, 699]], logits[5] = (2.5, 2, 1.5), -np.inf
    rng, weights = np.random.default_rng(0), np.exp(logits.astype(float) / 0.5)
    counts = Counter(sample(logits, 0.5, rng) for _ in range(10_000))
    assert not counts[5]
    possible = np.flatnonzero(weights)
    assert chisquare([counts[i] for i in possible], 10_000 * weights[possible] / weights.sum()).pvalue > 0.01
