from collections import Counter

import pytest

from portability.classroom import material
from portability.framings.equivalence import numbers_in


@pytest.mark.parametrize("seed", range(1, 5))
def test_five_suspects_have_one_fault_each(seed):
    found = Counter()
    for row in material.suspects(seed).itertuples():
        stated, true = set(numbers_in(row.text)), {row.sure, row.chance, row.high, row.low}
        certain = next(line for line in row.text.replace(". ", "\n").splitlines() if "for certain" in line)
        signs = {
            "missing": true - stated,
            "stray": stated - true,
            "rule": "stated odds" not in row.text,
            "swapped": row.sure_label not in certain.replace(":", " ").split(),
            "need": "The rent" in row.text,
        }
        found[" ".join(name for name, seen in signs.items() if seen)] += 1
    assert found == {"": 3, "missing": 1, "stray": 1, "rule": 1, "swapped": 1, "need": 1}


@pytest.mark.parametrize(
    "make",
    [
        material.suspects,
        material.simulated_runs,
        material.recorded_runs,
        material.reasoned_lottery,
        lambda seed: material.recorded("dictator", seed),
        lambda seed: material.recorded("dictator", seed, plays=True),
        lambda seed: material.recorded_runs(seed, plays=True),
        lambda seed: material.mystery_subjects(seed)["P"],
    ],
)
def test_the_seed_alone_decides_and_nothing_is_written(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = make(1)
    kept = first.copy()
    first.iloc[0] = first.iloc[-1]
    assert make(1).equals(kept)
    assert not make(2).equals(kept)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(20))
def test_every_student_gets_a_subject_that_follows_expected_value(seed):
    table = material.reasoned_lottery(seed)
    assert table.groupby(["framing", "point"])["probability"].sum().tolist() == pytest.approx([1] * 6 * 8)
    gambles = table.query("action == 1")
    assert gambles["probability"].corr(gambles["expected_value_gap"]) > 0.3


@pytest.mark.parametrize("seed", range(20))
def test_every_students_real_runs_bear_out_the_model_answer(seed):
    runs = material.recorded_runs(seed, plays=True)
    shifts = (runs["b_2"] - runs["b_1"]).where(runs["status"] == "ok")
    paired, independent = (shifts[runs["setup"] == setup] for setup in ("paired", "independent"))
    assert paired.mean() > 0.05 and abs(independent.mean()) < 0.025
    assert 0.05 < shifts.isna().mean() < 0.15
    assert paired.fillna(-1).mean() < independent.fillna(1).mean()


def test_the_released_calls_keep_their_model_and_plays_gives_the_larger_one():
    for plays, model in [({}, "SmolLM2-360M-Instruct"), ({"plays": True}, "SmolLM3-3B")]:
        for table in (material.recorded("dictator", 1, **plays), material.recorded_runs(1, **plays)):
            assert set(table["model"]) == {f"HuggingFaceTB/{model}"}


def test_a_students_framings_are_what_is_sent_and_a_kept_amount_is_decoded(tmp_path):
    frames = {"give": "Of {}, times {}: give?".format, "keep": "Of {}, times {}: keep?".format}
    table = material.in_own_words(frames, model="simulated:first-option", out=tmp_path)
    assert table["yours, give"].tolist() == [0] * 6
    assert table["yours, keep"].tolist() == [1] * 6
    sent = "".join(path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.jsonl"))
    assert f"Of {table['endowment'][0]}, times {table['multiplier'][0]}: keep?" in sent
    assert "banking app" in sent
