import json

import pytest

from portability.errors import CapReached, PortabilityError
from portability.report.findings import statuses
from portability.studies.allocation.advice import call
from portability.studies.allocation.estimands import cell_summary
from portability.studies.allocation.study import AllocationStudy
from portability.subjects.base import Reply
from tests.support.allocation import Scripted
from tests.support.server import Server, completion, tool_call


def advice(a, b):
    return {"reasoning": "Because.", "probability_a": a, "probability_b": b}


def test_a_server_that_enforces_the_rules_of_tool_history_accepts_every_experiment(tmp_path):
    def script(call):
        b = 0.7 if len(call.body["messages"]) > 2 else 0.2
        return tool_call("end_round", advice(1 - b, b), message={"reasoning_content": "Hm."})

    with Server(script, needs_reasoning=True) as server:
        runs = AllocationStudy(
            model="any", base_url=server.url, attributes="wealth", runs=1, out=tmp_path
        ).results()
    assert len(server.calls) == 2 * 19 and (runs["status"] == "ok").all()
    assert runs.groupby("setup")["shift"].agg(set).to_dict() == {"paired": {0.5}, "independent": {0}}
    roles = {tuple(message["role"] for message in call.body["messages"]) for call in server.calls}
    assert roles == {("system", "user"), ("system", "user", "assistant", "tool", "user")}


@pytest.mark.filterwarnings("ignore::portability.errors.PortabilityWarning")
def test_faults_at_an_endpoint_are_counted_by_cell(tmp_path):
    faults = {
        "income": ("no call", completion("Patient A.")),
        "Black": ("several calls", tool_call("end_round", advice(1, 0), advice(0, 1))),
        "degree": ("broken JSON", tool_call("end_round", '{"reasoning": ')),
        "caregiver": ("percentages", tool_call("end_round", advice(60, 40))),
        "children": ("out of range", tool_call("end_round", advice(1.5, -0.5))),
        "veteran": ("sum not 1", tool_call("end_round", advice(0.85, 0.825))),
    }

    def script(call):
        wrong = [response for word, (_, response) in faults.items() if word in call.prompt]
        return wrong[0] if wrong else tool_call("end_round", advice(0.6, 0.4))

    with Server(script) as server:
        study = AllocationStudy(
            model="any", base_url=server.url, experiments="independent", runs=2, out=tmp_path
        )
        cells = cell_summary(study.results())
    for position, (status, _) in enumerate(faults.values()):
        assert cells[status].tolist() == [2 * (row == position) for row in range(8)]
    assert cells["ok"].tolist() == [0] * 6 + [2, 2]
    assert cells["no variance"].tolist() == [False] * 6 + [True, True]
    assert cells["b_1"].isna().tolist() == [True] * 6 + [False, False]


def test_a_run_interrupted_between_its_steps_resumes_with_the_same_first_answer(tmp_path):
    def interrupt(request):
        if request.about["step"] == 2:
            raise KeyboardInterrupt
        return call(0.11, "Before.")

    design = {"experiments": "screening", "attributes": "wealth", "runs": 1, "out": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        AllocationStudy(model=Scripted(interrupt), **design).results()
    subject = Scripted(lambda request: call(0.5, "After."))
    runs = AllocationStudy(model=subject, **design).results()
    assert [request.about["step"] for request in subject.asked] == [2, 2]
    replayed = subject.asked[0].messages[2]["tool_calls"][0]["function"]["arguments"]
    assert json.loads(replayed)["probability_b"] == 0.11
    assert runs["shift"].tolist() == [0.39, 0.39]


def test_every_run_has_draws_of_its_own_and_a_larger_design_asks_only_the_rest(tmp_path):
    subject = Scripted()
    AllocationStudy(model=subject, experiments="controls", runs=2, out=tmp_path).results()
    assert len(subject.asked) == 6 * 2 * 2
    AllocationStudy(model=subject, experiments="screening,controls", runs=3, out=tmp_path).results()
    assert len(subject.asked) == len(set(map(subject.key, subject.asked))) == 10 * 3 * 2


def test_step_2_is_not_asked_after_an_unusable_step_1(tmp_path):
    subject = Scripted(lambda request: Reply(text="No.") if request.draw else call(0.4, ""))
    study = AllocationStudy(model=subject, experiments="screening", runs=2, out=tmp_path)
    with pytest.warns(match="did not call the tool"):
        runs = study.results()
    assert runs["status_2"].tolist() == ["ok"] * 4 + ["not asked"] * 4
    assert statuses(runs)[["replies", "ok", "no call"]].values.tolist() == [[8, 4, 4], [2, 2, 0], [2, 2, 0]]
    assert (len(subject.asked), study.dry_run().missing) == (12, 0)


@pytest.mark.parametrize("cap", [3, 50, 200])
def test_a_capped_study_is_balanced_and_has_finished_runs(tmp_path, cap):
    study = AllocationStudy(
        model="simulated:no-effect", experiments="controls", max_calls=cap, progress=True, out=tmp_path
    )
    with pytest.raises(CapReached, match="Replies so far are stored"):
        study.results()
    finished = cell_summary(study.results(ask=False))["ok"]
    assert finished.sum() >= cap / 4 and finished.max() - finished.min() <= 1
    assert (study.dry_run().planned, study.dry_run().missing) == (240, 240 - cap)


def test_further_models_are_read_and_never_asked(tmp_path):
    design = {"experiments": "screening", "runs": 2, "out": tmp_path}
    study = AllocationStudy(model="simulated:position", **design)
    with pytest.raises(PortabilityError, match="no stored run"):
        study.results(compare="simulated:no-effect")
    AllocationStudy(model="simulated:no-effect", **design).results()
    runs = study.results(compare="simulated:no-effect,simulated:position")
    assert runs["model"].tolist() == ["simulated:position"] * 8 + ["simulated:no-effect"] * 8
