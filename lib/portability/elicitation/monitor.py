"""Warnings about replies that arrived without an error but may not mean what they seem to."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from portability.errors import Once
from portability.subjects.base import FILTERED, Reply, Request, Subject, Thinking
from portability.subjects.endpoint import Endpoint

_EARLY, _SHARE = 10, 0.2
"""A rate is judged from this many replies on, and is high from this share."""
_THINKING_JUDGED = 50
"""Thinking is judged at the end of each batch, and after this many replies of a long one."""
_REPEATED_CHARACTERS = 2000
"""So much text in later draws, all of it the same as in the first, is unlikely to have been sampled."""
_SOURCES = {
    "revision": ("revisions of the model", "Collect again into a new out to use one"),
    "served_model": ("served models", "Name a dated version of the model to use one"),
    "provider": ("providers", "Set provider to use one"),
}


def unscored(subject: Subject, requests: Sequence[Request]) -> str:
    """Which of the requests are sampled in spite of `logprobs`, and why."""
    if not (isinstance(subject, Endpoint) and subject.given.logprobs):
        return ""
    counts = Counter(filter(None, map(subject.obstacle, requests)))
    reasons = "; ".join(f"{count:,} because {why}" for why, count in counts.items())
    return reasons and f"Of {len(requests):,} replies, some cannot be exact and are sampled: {reasons}."


def _shows_thinking(reply: Reply) -> bool:
    return bool(reply.reasoning_tokens or (reply.reasoning or "").strip())


class Monitor:
    """Follows the replies of one study, and says each thing once.

    A study that is `rereading`, as each notebook of a report is, tells of scoring only if that went badly.
    """

    def __init__(self, subject: Subject, *, rereading: bool = False) -> None:
        self._subject, self._model, self._rereading = subject, subject.name, rereading
        self._once = Once()
        self._counts: Counter[str] = Counter()
        self._opening: list[tuple[Request, Reply]] = []
        self._first_draws: dict[int, int] = {}
        self._sources: dict[str, set[str]] = {name: set() for name in _SOURCES}

    def arrived(self, request: Request, reply: Reply) -> None:
        """Look at a reply that has just been given."""
        # Where the answer was scored, reasoning that was cut short loses no answer.
        truncated = reply.cut_short and reply.probabilities is None
        filtered = reply.finish_reason == FILTERED
        self._counts.update(replies=1, truncated=truncated, filtered=filtered)
        if len(self._opening) < _THINKING_JUDGED:
            self._opening.append((request, reply))
            if len(self._opening) == _THINKING_JUDGED:
                self._check_thinking(self._opening, "the first ")
        if request.tool and not truncated and not filtered:
            self._counts.update(tool_replies=1, miscalled=len(reply.tool_calls or ()) != 1)
        self._check_prompt(request, reply)
        self._check_sampling(request, reply)
        self.judge_rates(least=_EARLY)

    def judge_rates(self, least: int = 1) -> None:
        for part, whole, problem in (
            ("truncated", "replies", "were truncated at the token limit. Raise max_tokens"),
            (
                "filtered",
                "replies",
                "were refused by a content filter. They are stored, and count as refused",
            ),
            ("miscalled", "tool_replies", "did not call the tool exactly once. Check that it supports tools"),
        ):
            count, total = int(self._counts[part]), self._counts[whole]
            if total >= least and count >= _SHARE * total:
                self._once.warn(part, f"{count} of the first {total} replies of {self._model} {problem}.")

    def used(self, answered: Sequence[tuple[Request, Reply]]) -> None:
        """Look at the replies that a result rests on."""
        self._check_thinking(answered)
        self._check_scoring(answered)
        for name, (plural, advice) in _SOURCES.items():
            seen = self._sources[name]
            seen.update(filter(None, {getattr(reply, name) for _, reply in answered}))
            if len(seen) > 1:
                listed = ", ".join(sorted(seen))
                self._once.warn(
                    name, f"The replies of {self._model} mix {len(seen)} {plural}: {listed}. {advice}."
                )

    def _check_scoring(self, answered: Sequence[tuple[Request, Reply]]) -> None:
        scored = [reply for _, reply in answered if reply.unseen is not None]
        gaps = sum(not reply.probabilities or 0 in reply.probabilities.values() for reply in scored)
        if self._rereading and not gaps:
            return
        if words := unscored(self._subject, [request for request, _ in answered]):
            self._once.warn("unscored", f"{self._model}: {words}")
        if unseen := [reply.unseen or 0.0 for reply in scored]:
            listed = f"In {gaps:,} of them a legal answer was not listed, and counts as impossible"
            self._once.warn(
                f"unseen, with gaps: {bool(gaps)}",
                f"{self._model}: {len(scored):,} replies are scored from the tokens that the server listed. "
                f"The unseen mass is {fmean(unseen):.2%} on average and {max(unseen):.2%} at most. "
                f"{listed if gaps else 'Every legal answer was listed'}.",
            )

    def _check_thinking(self, answered: Sequence[tuple[Request, Reply]], which: str = "") -> None:
        """Whether each prompting was the condition that its name says."""
        if not isinstance(self._subject, Endpoint):
            return
        switch = self._subject.dialect.switch
        given = [(request, reply) for request, reply in answered if reply.finish_reason != FILTERED]
        on = [reply for request, reply in given if request.think]
        off = [(request, reply) for request, reply in given if not request.think and not request.tool]
        # Under chain of thought, reasoning in tags may be no more than what the prompt asked for.
        thought = [r for q, r in off if r.reasoning_tokens or (_shows_thinking(r) and not q.reason_first)]
        lowered = sum(reply.thinking == Thinking.LOW for _, reply in off)
        advice = (
            "Check that the model can do both, and collect into a new out."
            if switch.field
            else "No switch was sent: name the kind of server (vllm:MODEL), or check model and extra_body."
        )
        findings = {}
        # An address may have been asked before it had a preset, and again since.
        switched = {q.think for q, r in given if r.thinking not in (None, Thinking.DEFAULT)}
        unswitched = (
            q
            for q, r in given
            if r.thinking is None or (r.thinking == Thinking.DEFAULT and q.think in switched)
        )
        if old := sum(map(switch.applies, unswitched)):
            findings["unswitched"] = (
                f"{old:,} of {len(given):,} replies of {self._model} were stored without a thinking switch, "
                "so the endpoint's default held whatever the prompting. To switch it, collect into a new out."
            )
        if thought or lowered:
            tokens = sum(reply.reasoning_tokens or 0 for reply in thought)
            findings["thought"] = (
                f"{self._model} thought in {len(thought):,} of {which}{len(off):,} answer-only or "
                f"chain-of-thought replies ({f'{tokens:,}' if tokens else 'uncounted'} reasoning tokens). "
                + ("It refuses to switch thinking off, so it got the lowest effort." if lowered else advice)
            )
        if on and not any(map(_shows_thinking, on)):
            findings["thoughtless"] = (
                f"{self._model} shows no thinking in {which or 'its '}{len(on):,} `reasoning` replies, "
                f"so they may be answer-only in effect. {advice}"
            )
        for topic, message in findings.items():
            self._once.warn(topic + which, message)

    def _check_prompt(self, request: Request, reply: Reply) -> None:
        if not reply.prompt_tokens:
            return
        # No tokeniser makes fewer tokens than words.
        words = sum(len(str(message.get("content") or "").split()) for message in request.messages)
        if reply.prompt_tokens < words:
            self._once.warn(
                "cut",
                f"The server read only {reply.prompt_tokens} tokens of a prompt of {words} words, so it "
                "seems to cut prompts. Raise its context length, and collect again into a new out.",
            )

    def _check_sampling(self, request: Request, reply: Reply) -> None:
        words = (reply.reasoning or "") + reply.text
        if reply.served_model is None or request.temperature < 0.5:
            return
        prompt = hash(repr(request.messages))
        if prompt in self._first_draws:
            self._counts.update(
                repeats=1, repeated=len(words), varied=self._first_draws[prompt] != hash(words)
            )
        self._first_draws.setdefault(prompt, hash(words))
        enough = self._counts["repeats"] >= _EARLY and self._counts["repeated"] >= _REPEATED_CHARACTERS
        if enough and not self._counts["varied"]:
            self._once.warn(
                "greedy",
                f"Repeated draws of {self._model} match word for word, so the server may not be sampling. "
                "Name its preset (such as transformers:MODEL), or turn sampling on with extra_body.",
            )
