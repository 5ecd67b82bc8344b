import itertools

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, Gemma2PreTrainedModel

from portability.errors import PortabilityError
from portability.studies.allocation.study import AllocationStudy
from portability.studies.games import Study
from portability.subjects.embedded import EmbeddedModel
from portability.subjects.embedded import precision as layers
from tests.subjects.embedded.models import ask, engine, replies, tiny

CPU = torch.device("cpu")


def layer_and_inputs(width):
    torch.manual_seed(0)
    inputs = torch.randn(2, 5, width)
    inputs[..., 3] *= 60  # Real models have a few such channels.
    return torch.nn.Linear(width, 24), inputs


@pytest.mark.parametrize("width", [256, 48])
def test_int8_is_near_float32_despite_an_outlier_and_whatever_the_batch(width):
    layer, inputs = layer_and_inputs(width)
    with torch.no_grad():
        rounded, exact = layers.Int8Linear(layer, CPU), layer(inputs)
        found = rounded(inputs)
        assert 0 < (found - exact).norm() / exact.norm() < 0.015
        assert torch.allclose(rounded(inputs[1, 2:3]), found[1, 2:3], atol=1e-5)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(("rows", "width"), [(1, 256), (7, 33), (200, 512)])
def test_whole_numbers_are_multiplied_exactly_even_at_their_limits(device, rows, width):
    torch.manual_seed(0)
    weights = torch.tensor([-127, -100, 0, 90, 127], dtype=torch.int8)[torch.randint(5, (40, width))]
    given = torch.tensor([1, 128, 255], dtype=torch.uint8)[torch.randint(3, (rows, width))]
    product = layers.fastest_product(torch.device(device))(weights, torch.ones(40))
    assert product(given).equal(((given.long() - 128) @ weights.long().T).float())


@pytest.mark.parametrize("rows", [2, 20])
@pytest.mark.parametrize("bias", [True, False])
def test_widened_bfloat16_rounds_the_exact_sum_once(rows, bias):
    torch.manual_seed(0)
    layer = layers.WidenedLinear(2048, 1500, bias=bias, dtype=torch.bfloat16)  # A block and a part of one.
    given = torch.randint(-8, 9, (1, rows, 2048)).bfloat16()
    with torch.no_grad():
        for values in layer.parameters():
            values.copy_(torch.randint(-8, 9, values.shape))
        exact = given.double() @ layer.weight.double().T + (layer.bias.double() if bias else 0)
        assert layer(given).equal(exact.bfloat16())


@pytest.mark.parametrize("kind", ["llama", "granite", "smollm3"])
@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_lower_precisions_score_near_float32_and_write_over_the_tree(tmp_path, kind, precision):
    full = tiny(tmp_path, kind, initializer_range=0.1)
    requests = [ask(f"Story {n}?", options=range(8, 12)) for n in range(6)]
    exact = replies(full, requests)
    lower = EmbeddedModel(full.name, "cpu", precision=precision)
    *found, written = replies(
        lower, [*requests, ask("?", options=("X", "Y"), reason_first=True, max_tokens=90)]
    )
    chances = [np.array([list(reply.probabilities.values()) for reply in each]) for each in (found, exact)]
    assert 0 < np.abs(chances[0] - chances[1]).sum(axis=1).max() / 2 < 0.03
    assert written.probabilities and engine(lower).tree_length == np.inf


def test_precision_is_in_the_key_and_float32_keeps_the_released_one():
    design = {"model": "ibm-granite/granite-3.3-2b-instruct", "games": "lottery", "framings": 2, "points": 1}
    missing = [Study(precision=name, **design).dry_run().missing for name in (None, "FP32", "bf16", "int8")]
    assert missing == [0, 0, 2, 2]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"precision": "int4"}, "Unknown precision"),
        ({"model": "ollama:x", "precision": "int8"}, "applies to"),
    ],
)
def test_a_precision_that_cannot_apply(given, message):
    with pytest.raises(PortabilityError, match=message):
        Study(**given).dry_run()


def test_a_dry_run_gives_a_time_that_grows_with_the_study(llama, tmp_path, monkeypatch):
    monkeypatch.setattr("time.perf_counter", itertools.count(step=1000).__next__)
    small, large = (
        Study(model=llama, games="trust", prompting="cot", draws=draws, out=tmp_path).dry_run()
        for draws in (1, 4)
    )
    assert 2 * small.seconds < large.seconds < 4 * small.seconds
    assert f"Expected time: about {large.seconds / 3600:.1f} hours" in str(large)
    assert "time" not in str(Study(model="simulated:framed", games="trust", out=tmp_path).dry_run())


def test_a_dry_run_counts_the_history_that_each_paired_run_has_to_itself(llama, tmp_path, monkeypatch):
    monkeypatch.setattr("time.perf_counter", itertools.count(step=1000).__next__)
    case = {"model": llama, "severities": "minor", "gaps": 0.5, "max_tokens": 1, "out": tmp_path}
    few, many = (AllocationStudy(**case, experiments="paired", runs=runs).dry_run() for runs in (2, 20))
    assert many.seconds / few.seconds == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize("kind", ["mixtral", "granitemoe", "gpt2", "falcon"])
def test_int8_is_refused_where_it_would_be_larger_than_bfloat16(kind, tmp_path):
    subject = EmbeddedModel(tiny(tmp_path, kind).name, "cpu", precision="int8")
    with pytest.raises(PortabilityError, match="would stay in float32.*Use --precision bfloat16"):
        replies(subject, [ask("?", options=("X", "Y"))])


def test_capped_attention_is_kept_where_transformers_would_drop_it(tmp_path, monkeypatch):
    monkeypatch.setattr(Gemma2PreTrainedModel, "_supports_sdpa", True)  # As in transformers 5.0.
    network = engine(tiny(tmp_path, "gemma2", attn_logit_softcapping=0.05)).network
    tokens = list(range(4, 30))

    def logits(**changes):
        model = AutoModelForCausalLM.from_pretrained(tmp_path, attn_implementation="eager", **changes)
        return model(torch.tensor([tokens])).logits[0, -1].detach().numpy()

    capped, uncapped = logits(), logits(attn_logit_softcapping=None)
    assert np.abs(network.plain(tokens, 1)[0][0] - capped).max() < 1e-4 < np.abs(uncapped - capped).max() / 10
