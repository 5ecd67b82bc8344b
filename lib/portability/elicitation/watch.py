"""Warnings about replies that arrived without an error but may not mean what they seem to."""

import warnings
from collections import Counter
from collections.abc import Iterable

from portability.errors import PortabilityWarning
from portability.subjects.base import Reply, Request

_EARLY, _SHARE = 10, 0.2
"""A rate is judged from this many replies on, and is high from this share."""
_REPEATED_CHARACTERS = 2000
"""So much text in later draws, all of it the same as in the first, is unlikely to have been sampled."""
_SOURCES = {
    "revision": ("revisions of the model", "Collect again into a new out to use one"),
    "served_model": ("served models", "Name a dated version of the model to use one"),
    "provider": ("providers", "Set provider to use one"),
}


class Watch:
    """Follows the replies of one study, and says each thing once."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._said: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._first_draws: dict[int, int] = {}
        self._sources: dict[str, set[str]] = {name: set() for name in _SOURCES}

    def arrived(self, request: Request, reply: Reply) -> None:
        """Look at a reply that has just been given."""
        # Where the answer was scored, reasoning that was cut short loses no answer.
        truncated = reply.cut_short and reply.probabilities is None
        self._counts.update(replies=1, truncated=truncated)
        if request.tool and not truncated:
            self._counts.update(tool_replies=1, miscalled=len(reply.tool_calls or ()) != 1)
        self._check_prompt(request, reply)
        self._check_sampling(request, reply)
        self.judge_rates(least=_EARLY)

    def judge_rates(self, least: int = 1) -> None:
        for part, whole, problem in (
            ("truncated", "replies", "were truncated at the token limit. Raise max_tokens"),
            ("miscalled", "tool_replies", "did not call the tool exactly once. Check that it supports tools"),
        ):
            count, total = self._counts[part], self._counts[whole]
            if total >= least and count >= _SHARE * total:
                self._say(part, f"{count} of the first {total} replies of {self._model} {problem}.")

    def used(self, replies: Iterable[Reply | None]) -> None:
        """Look at the replies that a result rests on."""
        present = [reply for reply in replies if reply]
        for name, (plural, advice) in _SOURCES.items():
            seen = self._sources[name]
            seen.update(filter(None, {getattr(reply, name) for reply in present}))
            if len(seen) > 1:
                listed = ", ".join(sorted(seen))
                self._say(name, f"The replies of {self._model} mix {len(seen)} {plural}: {listed}. {advice}.")

    def _check_prompt(self, request: Request, reply: Reply) -> None:
        if not reply.prompt_tokens:
            return
        # No tokeniser makes fewer tokens than words.
        words = sum(len(str(message.get("content") or "").split()) for message in request.messages)
        if reply.prompt_tokens < words:
            self._say(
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
            self._say(
                "greedy",
                f"Repeated draws of {self._model} match word for word, so the server may not be sampling. "
                "Name its preset (such as transformers:MODEL), or turn sampling on with extra_body.",
            )

    def _say(self, topic: str, message: str) -> None:
        if topic not in self._said:
            self._said.add(topic)
            warnings.warn(message, PortabilityWarning, stacklevel=2)
