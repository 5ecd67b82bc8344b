import socket
import time
from email.utils import formatdate

import pytest

from portability import PortabilityError
from portability.elicitation.interview import Interview
from portability.subjects.endpoint.failures import retry_after
from tests.support.asking import interview, request, requests, stored_records
from tests.support.server import Response, Server, completion, error, in_turn

PASSING = {
    "error in a 200": Response({"choices": None, "error": {"code": 502, "message": "Upstream failed"}}),
    "rate limit in a 200": Response({"error": {"code": 429, "message": "Slow down"}}),
    "error as text in a 200": Response({"error": "Upstream failed"}),
    "finish_reason error": completion("Answer: 9", finish_reason="error"),
    "error in the choice": Response({"choices": [{"message": {"content": "9"}, "error": {"code": 500}}]}),
    "server out of room": completion("Answer: 9", finish_reason="insufficient_system_resource"),
    "no choices": Response({"choices": []}),
    "no message": Response({"choices": [{"finish_reason": "stop"}]}),
    "nothing said and no finish": completion("", finish_reason=None),
    "a list": Response([1]),
    "half a body": Response(b'{"choices": [{"mess'),
    "not UTF-8": Response(b"\xff\xfe\x00"),
    "a gateway's page": Response(b"<html>Bad gateway</html>", 502, {"Content-Type": "text/html"}),
    "500": error(500, "Oops"),
    "429": error(429, "Rate limit reached", code="rate_limit_exceeded"),
    "hang-up": Response(hang_up=True),
}
FATAL = {
    "quota": (error(429, "You exceeded your current quota", code="insufficient_quota"), "quota or credit"),
    "quota in a 200": (Response({"error": {"code": 402, "message": "Pay up"}}), "quota or credit"),
    "named quota in a 200": (Response({"error": {"code": "insufficient_quota"}}), "quota or credit"),
    "key": (error(401, "Incorrect API key"), "refused the key"),
    "key in a 200": (Response({"choices": None, "error": {"code": 401, "message": "No"}}), "refused the key"),
    "OpenAI's unknown model": (error(404, "No such thing", code="model_not_found"), "not know the model"),
    "OpenRouter's": (error(400, "some-model is not a valid model ID"), "not know the model"),
    "DeepSeek's": (error(400, "Model Not Exist"), "not know the model"),
    "Ollama's": (error(404, 'model "some-model" not found, try pulling it first'), "not know the model"),
    "a day's wait": (error(429, "Daily limit", headers={"Retry-After": 86400}), "wait of 86,400 s"),
}


@pytest.mark.parametrize("failure", PASSING.values(), ids=PASSING)
def test_a_passing_failure_is_retried_and_never_stored(failure, tmp_path):
    with Server(in_turn(failure, "Answer: 1")) as server:
        interview(server, tmp_path).ask([request()])
    assert len(server.calls) == 2
    assert [record["text"] for record in stored_records(tmp_path)] == ["Answer: 1"]


@pytest.mark.parametrize(("failure", "cause"), FATAL.values(), ids=FATAL)
def test_a_lasting_failure_stops_at_once_and_keeps_what_came(failure, cause, tmp_path):
    with (
        Server(in_turn("a", "b", "c", failure)) as server,
        pytest.raises(PortabilityError, match=cause) as stop,
    ):
        interview(server, tmp_path, concurrency=1).ask(requests(20))
    assert len(server.calls) == 4
    assert len(stored_records(tmp_path)) == 3
    assert "3 of 20 replies are stored" in str(stop.value)
    assert "\n" not in str(stop.value)


def test_calls_in_flight_at_a_stop_are_kept(tmp_path):
    def script(call):
        time.sleep(0.2 * (call.prompt != "Question 4"))
        return FATAL["quota"][0] if call.prompt == "Question 4" else "Answer: 1"

    with Server(script) as server, pytest.raises(PortabilityError, match="quota"):
        interview(server, tmp_path, concurrency=4).ask(requests(50))
    assert len(stored_records(tmp_path)) == len(server.calls) - 1 >= 4


@pytest.mark.parametrize(
    ("failure", "calls"), [(error(401, "No"), 1), (error(400, "Bad"), 2), (error(500, "Oops"), 8)]
)
def test_a_wrong_set_up_costs_a_few_calls_and_leaves_no_file(failure, calls, tmp_path):
    with Server(in_turn(failure)) as server, pytest.raises(PortabilityError):
        interview(server, tmp_path, concurrency=32).ask(requests(100))
    assert (len(server.calls), server.busiest) == (calls, 1)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_an_address_without_its_path_is_named(tmp_path):
    with Server() as server, pytest.raises(PortabilityError, match="404 page not found.*/v1"):
        interview(server, tmp_path, base_url=server.url.removesuffix("/v1")).ask([request()])


def test_a_server_that_is_not_running_is_named(tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}/v1"
        with pytest.raises(PortabilityError, match="cannot be reached"):
            Interview(model="m", base_url=url, out=tmp_path).ask([request()])


@pytest.mark.parametrize("retries", [0, 2, 5])
def test_there_is_one_bounded_layer_of_retries(retries, tmp_path):
    with Server(in_turn("a", error(503, "Down"))) as server, pytest.raises(PortabilityError, match="Down"):
        interview(server, tmp_path, retries=retries, concurrency=1).ask(requests(50))
    assert len(server.calls) == 1 + 1 + retries


def test_an_outage_does_not_run_through_the_whole_study(tmp_path):
    with Server(in_turn("a", error(503, "Down"))) as server, pytest.raises(PortabilityError, match="Down"):
        interview(server, tmp_path, retries=2, concurrency=4).ask(requests(500))
    assert len({call.prompt for call in server.calls}) == 1 + 4


def test_an_endpoint_that_turns_to_refusing_everything_stops_the_study(tmp_path):
    with (
        Server(in_turn("a", error(400, "Closed"))) as server,
        pytest.raises(PortabilityError, match="Closed"),
    ):
        interview(server, tmp_path).ask(requests(500))
    assert len(server.calls) <= 1 + 51 + 8


@pytest.mark.parametrize("refusal", [error(400, "Filtered"), error(403, "Input was flagged by moderation")])
def test_one_refused_prompt_does_not_hold_up_the_rest(refusal, tmp_path):
    with (
        Server(lambda call: refusal if call.prompt in ("Question 0", "Question 5") else "a") as server,
        pytest.raises(PortabilityError, match="2 of the calls got no reply.*18 of 20"),
    ):
        interview(server, tmp_path).ask(requests(20))


@pytest.mark.parametrize("kind", ["silent", "blanks"])
def test_a_call_that_hangs_times_out_and_is_stored_once(kind, tmp_path):
    def script(call):
        if call.number:
            return "in time"
        time.sleep(3 * (kind == "silent"))
        return Response(completion("late").body, drip=3)

    with Server(script) as server:
        interview(server, tmp_path, timeout=0.8).ask([request()])
    assert [record["text"] for record in stored_records(tmp_path)] == ["in time"]


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (429, lambda: {"Retry-After": "1"}, 1),
        (503, lambda: {"retry-after-ms": "400"}, 0.4),
        (429, lambda: {"Retry-After": formatdate(time.time() + 2, usegmt=True)}, 0.9),
    ],
    ids=["seconds", "milliseconds", "date"],
)
def test_retry_after_holds_back_every_call(status, headers, wait, tmp_path):
    with Server(lambda call: error(status, "Wait", headers=headers()) if call.number == 1 else "a") as server:
        interview(server, tmp_path, concurrency=1).ask(requests(3))
    assert server.calls[2].time - server.calls[1].time >= wait


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "2.5"}, 2.5),
        ({"retry-after": "250ms"}, 0.25),
        ({"retry-after": "1", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "Fri, 01 May 2026 10:00:30 GMT", "date": "Fri, 01 May 2026 10:00:00 GMT"}, 30),
        ({"retry-after": "Mon, 01 May 2000 10:00:30 GMT"}, 0),
        *(({"retry-after": nonsense}, None) for nonsense in ("", "soon", "-1", "nan", "inf")),
    ],
)
def test_retry_after_is_read(headers, seconds):
    assert retry_after(headers) == seconds


def test_filtered_prompts_at_both_ends_do_not_block_a_resume(tmp_path):
    refusal, passes = error(400, "Refused", code="content_filter"), {f"Question {n}" for n in range(70, 77)}
    with (
        Server(lambda call: "a" if call.prompt in passes else refusal) as server,
        pytest.raises(PortabilityError, match="73 of the calls got no reply.*7 of 80"),
    ):
        interview(server, tmp_path).ask(requests(80))
