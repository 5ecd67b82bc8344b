"""Collection under interruption, failure and company. Each study here runs in a process of its own."""

import random
import re
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager
from email.utils import formatdate

import pytest

from portability.studies.base import BaseStudy
from tests.support.asking import Echo, requests, stored_records, study_at
from tests.support.server import Response, Server, completion, error

# Waits are shortened; everything else is as a user runs it.
STUDY = """
import signal, sys
from portability.studies.base import BaseStudy
from portability.subjects.base import Request
from portability.subjects.endpoint import pace
signal.signal(signal.SIGINT, signal.default_int_handler)
pace.FIRST_BACKOFF = 0.002
url, out, first, last = sys.argv[1:]
prompts = [f"Question {number}" for number in range(int(first), int(last))]
study = BaseStudy(model="some-model", base_url=url, out=out, concurrency=32, retries=12)
replies = study.ask([Request(messages=({"role": "user", "content": prompt},)) for prompt in prompts])
assert [reply.text for reply in replies] == prompts
"""


@contextmanager
def running(server, out, first, last):
    with subprocess.Popen([sys.executable, "-c", STUDY, server.url, out, str(first), str(last)]) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.slow
def test_thousands_of_calls_with_failures_and_three_kills(tmp_path):
    failures = [
        Response({"choices": None, "error": {"code": 502, "message": "Upstream failed"}}),
        Response({"choices": None, "error": {"code": 429, "message": "Slow down"}}),
        completion("Half an ans", finish_reason="error"),
        error(429, "Slow down", headers={"Retry-After": "0.002"}),
        error(429, "Slow down", headers={"retry-after-ms": "2"}),
        error(503, "Busy", headers={"Retry-After": formatdate(usegmt=True)}),
        error(500, "Oops"),
        Response(b"<html>Bad gateway</html>", 502),
        Response(b'{"choices": [{"mess'),
        Response(hang_up=True),
    ]
    chance, kill_at = (
        random.Random(0),
        {400: threading.Event(), 1100: threading.Event(), 1800: threading.Event()},
    )
    failed, answered = [], []

    def script(call):
        if call.number in kill_at:
            kill_at[call.number].set()
        if "max_tokens" in call.body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if chance.random() < 0.2:
            failed.append(call.prompt)
            return chance.choice(failures)
        answered.append(call.prompt)
        return call.prompt

    checkpoints = []
    with Server(script) as server:
        for time_to_kill in kill_at.values():
            with running(server, tmp_path, 0, 2_000):
                assert time_to_kill.wait(300)
            checkpoints.append((len(server.calls), {record["text"] for record in stored_records(tmp_path)}))
        with running(server, tmp_path, 0, 2_000) as process:
            assert process.wait(300) == 0

    records = stored_records(tmp_path)
    assert Counter(record["text"] for record in records) == Counter(f"Question {n}" for n in range(2_000))
    assert all(record["text"] == record["messages"][0]["content"] for record in records)
    for calls_so_far, stored in checkpoints:
        assert stored and stored.isdisjoint(call.prompt for call in server.calls[calls_so_far:])
    assert 0.17 < len(failed) / len(server.calls) < 0.23
    assert len(answered) <= 2_000 + 3 * 32
    assert {path.suffix for path in tmp_path.rglob("*") if path.is_file()} == {".jsonl"}
    print(f"{len(server.calls)} calls, {len(failed)} failed, {len(answered) - 2_000} lost to the kills")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_does_not_wait_for_the_calls_in_flight(tmp_path):
    stuck, release = threading.Event(), threading.Event()

    def script(call):
        if call.number >= 40:
            if call.number == 40 + 31:
                stuck.set()
            release.wait(60)
        return call.prompt

    with Server(script) as server, running(server, tmp_path, 0, 100) as process:
        assert stuck.wait(60)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) != 0
        assert len(stored_records(tmp_path)) == 40
        release.set()
        assert len(study_at(server, tmp_path).ask(requests(100))) == len(stored_records(tmp_path))


@pytest.mark.slow
def test_two_processes_share_a_store_and_pay_once(tmp_path):
    both_at_work = threading.Barrier(2, timeout=60)

    def script(call):
        if call.number < 2:
            both_at_work.wait()
        return call.prompt

    with (
        Server(script) as server,
        running(server, tmp_path, 0, 200) as one,
        running(server, tmp_path, 100, 300) as two,
    ):
        assert (one.wait(120), two.wait(120)) == (0, 0)
    assert len(server.calls) == len(stored_records(tmp_path)) == 300


@pytest.mark.slow
def test_the_work_of_a_killed_process_is_taken_over(tmp_path):
    claimed, release = threading.Event(), threading.Event()

    def script(call):
        if call.number == 0:
            claimed.set()
            release.wait(60)
        elif call.prompt == "Question 19":
            doomed.kill()
        return call.prompt

    with Server(script) as server, running(server, tmp_path, 0, 10) as doomed:
        assert claimed.wait(60)
        assert len(study_at(server, tmp_path).ask(requests(20))) == len(stored_records(tmp_path))
        release.set()
    assert server.calls[1].prompt == "Question 10"


def test_the_bar_shows_time_left_on_stderr(tmp_path, capsys):
    BaseStudy(model=Echo(), out=tmp_path, progress=True).ask(requests(3))
    printed = capsys.readouterr()
    assert "3/3 replies, 00:00 left" in printed.err and not printed.out


def test_a_resumed_study_shows_what_is_left_before_its_first_new_reply(tmp_path, capsys):
    BaseStudy(model=Echo(), out=tmp_path).ask(requests(3))
    BaseStudy(model=Echo(), out=tmp_path, progress=True).ask(requests(10))
    shown = re.findall(r"(\d+/\d+) replies", capsys.readouterr().err)
    assert (shown[0], shown[-1]) == ("3/10", "10/10")


def test_a_long_wait_for_another_process_is_announced_once(tmp_path, capsys, monkeypatch):
    study, polls = BaseStudy(model=Echo(), out=tmp_path, progress=True), []
    with study.store.writer(study.subject) as other:
        other.claim(study.runner.keys(requests(3)))

        def poll(_):
            polls.append(None)
            if len(polls) == 20:
                other.claim([])

        monkeypatch.setattr("portability.elicitation.protocol.time.sleep", poll)
        assert len(study.ask(requests(3))) == 3
    assert (len(polls), capsys.readouterr().err.count("waiting for another process")) == (20, 1)
