"""With no model named, a study reads the best recording, and loads nothing."""

import pytest

from portability import AllocationStudy, PortabilityError, Study, shipped
from portability.studies import recordings
from portability.subjects.embedded import EmbeddedModel


@pytest.fixture(autouse=True)
def nothing_loads(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("answer", "seconds"):
        monkeypatch.setattr(EmbeddedModel, name, lambda *_: pytest.fail("A model was loaded."))


@pytest.mark.parametrize(
    ("study", "model"),
    [
        (Study(games="lottery"), recordings.GRANITE_8B),
        (Study(games="lottery", prompting="answer-only,cot"), recordings.SMOLLM3),
        (Study(prompting="reasoning"), recordings.SMOLLM3),
        (Study(games="lottery", bank="template"), recordings.SMOLLM2_360M),
        (AllocationStudy(), recordings.SMOLLM3),
        (AllocationStudy(wording="first"), recordings.SMOLLM2_360M),
    ],
)
def test_the_best_recording_is_read_at_its_own_design(study, model):
    assert (study.subject.name, study.dry_run().missing) == (model.name, 0)


def test_a_game_that_was_recorded_further_is_read_further_when_it_stands_alone():
    assert Study(games="lottery", prompting="cot").draws == 6
    every = Study(prompting="cot")
    assert (len(every.games), every.draws) == (7, 2)


def test_asking_for_more_says_what_it_would_take_and_needs_the_models_name(tmp_path):
    study = Study(games="lottery", points=13, out="mine")
    more = study.framings
    with pytest.raises(
        PortabilityError, match=rf"{more} replies are not recorded.*\(16 GB\).*minute.*--model ibm"
    ):
        study.decisions()
    assert "16 GB" in str(study.dry_run()) and not list(tmp_path.iterdir())


def test_a_task_needs_a_model_to_be_asked_but_not_to_be_read():
    study = Study(games=shipped.ROOT / "examples" / "hiring.yaml")
    assert study.requests()
    with pytest.raises(PortabilityError, match="Name the model"):
        study.decisions()


def test_a_named_model_gets_the_varied_bank_and_the_revised_wording():
    assert (Study(model="a/b").bank, Study(model="a/b").points) == ("varied", 24)
    assert AllocationStudy(model="a/b").wording == "revised"
