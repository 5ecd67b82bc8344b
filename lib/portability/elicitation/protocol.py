"""One runner for every conversation.

A *protocol* is a generator. It yields a request and is sent the reply, until it has no more to ask. The
runner takes many protocols a step at a time, with replies from the store where it has them, so a protocol
knows nothing of storage, caps, dry runs or resuming.
"""

import random
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from tqdm import tqdm

from portability.elicitation.batches import Batches
from portability.elicitation.monitor import Monitor
from portability.elicitation.replays import mark_replays
from portability.elicitation.store import Store, Writer
from portability.errors import CapReached, PortabilityError, Unanswered, warn
from portability.subjects.base import Reply, Request, Subject
from portability.subjects.endpoint import Endpoint

Protocol = Generator[Request, Reply, Any]
Replier = Callable[[list[Request]], Sequence[Reply | None]]

_POLL_SECONDS = 0.5


class Conversation:
    """A protocol, as far as it has got."""

    def __init__(self, protocol: Protocol) -> None:
        self._protocol, self.requests = protocol, [next(protocol)]
        self.replies: list[Reply] = []

    @property
    def finished(self) -> bool:
        return len(self.replies) == len(self.requests)

    def hear(self, reply: Reply) -> "Conversation":
        self.replies.append(reply)
        with suppress(StopIteration):
            self.requests.append(self._protocol.send(reply))
        return self


def advance(conversations: Sequence[Conversation], reply_to: Replier) -> None:
    """Take the conversations on in step. One that gets None for a reply stops there."""
    while waiting := [each for each in conversations if not each.finished]:
        replies = reply_to([each.requests[-1] for each in waiting])
        conversations = [each.hear(reply) for each, reply in zip(waiting, replies, strict=True) if reply]


def follow(protocols: Iterable[Protocol], reply_to: Replier) -> list[Conversation]:
    advance(conversations := list(map(Conversation, protocols)), reply_to)
    return conversations


def _growing_batches(waiting: list[Conversation], largest: int) -> Iterator[list[Conversation]]:
    """Small at first, so that even a tight cap finishes some conversations."""
    start, size = 0, 2
    while start < len(waiting):
        yield waiting[start : start + size]
        start, size = start + size, min(2 * size, largest)


def _answered(conversations: list[Conversation]) -> list[tuple[Request, Reply]]:
    """Each reply once, though conversations may share it."""
    pairs = (pair for each in conversations for pair in zip(each.requests, each.replies, strict=False))
    return list({id(reply): (request, reply) for request, reply in pairs}.values())


def _mark_replays(conversations: list[Conversation]) -> None:
    marked = iter(mark_replays([reply for conversation in conversations for reply in conversation.replies]))
    for conversation in conversations:
        conversation.replies = list(islice(marked, len(conversation.replies)))


class Spent(NamedTuple):
    calls: int
    dollars: float


class Runner:
    """One study's dealings with its subject and store. The call cap holds across all of them."""

    def __init__(self, subject: Subject, store: Store, *, progress: bool, max_calls: int | None) -> None:
        self._subject, self._store, self._progress, self._max_calls = subject, store, progress, max_calls
        self._monitor = Monitor(subject, rereading=max_calls == 0)
        self._calls = self._calls_by_others = 0
        self._wallet = subject.wallet if isinstance(subject, Endpoint) else None
        self._batches = Batches(subject, store) if isinstance(subject, Endpoint) else None
        self._submitter = self._batches if isinstance(subject, Endpoint) and subject.given.batch else None

    def spent(self) -> Spent:
        """What counts against the caps: the calls of this command, and of its batches in earlier ones."""
        if self._submitter:
            self._submitter.begin()
            self._calls = self._submitter.charge()
        return Spent(self._calls, self._wallet.spent if self._wallet else 0.0)

    def share_caps(self, others: Sequence[Spent]) -> None:
        self._calls_by_others = sum(spent.calls for spent in others)
        if self._wallet:
            self._wallet.spent_by_others = sum(spent.dollars for spent in others)

    @property
    def _calls_left(self) -> int | None:
        if self._max_calls is None:
            return None
        return max(self._max_calls - self._calls - self._calls_by_others, 0)

    def known(self, requests: Sequence[Request]) -> dict[str, Reply]:
        """The subject's stored replies by key, with those that `requests` got before thinking had a switch.

        Those are a condition of their own, so they serve only a study that needs no other thought.
        """
        known = self._store.load(self._subject.name)
        former = {
            self._subject.key(request): known.get(key)
            for request in requests
            if request.think and (key := self._subject.key_without_thinking(request))
        }
        thoughtless = {key: reply for key, reply in former.items() if reply}
        if not thoughtless or former.keys() <= known.keys():
            return known
        problem = f"The stored `reasoning` replies of {self._subject.name} were given with thinking off"
        if len(thoughtless) < len(former):
            raise PortabilityError(f"{problem}, and cannot be mixed with new ones. Collect into a new out.")
        warn(f"{problem}. For real thinking, collect into a new out.")
        return known | thoughtless

    def stored(self, requests: Sequence[Request]) -> list[Reply | None]:
        known = self.known(requests)
        return [known.get(self._subject.key(request)) for request in requests]

    def keys(self, requests: Sequence[Request]) -> list[str]:
        return list(map(self._subject.key, requests))

    def submitted(self) -> set[str]:
        """The keys of the calls that are in a batch under way."""
        return set(self._batches.submitted() if self._batches else ())

    def run(self, conversations: list[Conversation], *, ask: bool, batch: int | None = None) -> None:
        """Take on conversations that the store cannot finish. Replies are stored as they come.

        With `batch`, at most so many conversations are open at once, so a study that stops has whole ones.
        A subject that submits its calls gets each step of all conversations together, whatever `batch` is.
        """
        if ask and not all(each.finished for each in conversations):
            lost = self._collect(conversations)
            try:
                self._finish(conversations, None if self._submitter else batch, dict(lost))
            except PortabilityError as error:
                if self._batches and isinstance(error, CapReached):
                    for shortfall in set(lost.values()):
                        warn(str(shortfall))
                    if (needed := self._needed(conversations)) & self.submitted():
                        raise self._batches.pending(needed, error) from None
                keys = {self._subject.key(request) for each in conversations for request in each.requests}
                kept = len(keys & self._store.load(self._subject.name).keys())
                if kept or isinstance(error, CapReached):
                    replies = "Replies so far" if batch else f"{kept:,} of {len(keys):,} replies"
                    where = f"are stored in {self._store.folder}, and the same command resumes."
                    error.args = (f"{error} {replies} {where}",)
                raise
            if self._batches and (needed := self._needed(conversations)):
                raise self._batches.pending(needed)
        _mark_replays(conversations)
        self._monitor.used(_answered(conversations))

    def _needed(self, conversations: list[Conversation]) -> set[str]:
        return {self._subject.key(each.requests[-1]) for each in conversations if not each.finished}

    def _collect(self, conversations: list[Conversation]) -> dict[str, Unanswered]:
        """Take the conversations on with the batches that have ended. Returns why some calls got no reply."""
        arrived, lost = self._batches.collect() if self._batches else (set(), {})
        if arrived:
            advance(conversations, self.stored)
            for request, reply in _answered(conversations):
                if self._subject.key(request) in arrived:
                    self._monitor.arrived(request, reply)
        return {key: lost[key] for key in lost.keys() & self._needed(conversations)} if lost else {}

    def _finish(
        self, conversations: list[Conversation], batch: int | None, failed: dict[str, Unanswered]
    ) -> None:
        """A request that has failed, or is in a batch, holds up no conversation but those that need it."""
        waiting = [each for each in conversations if not each.finished]
        done, unit = len(conversations) - len(waiting), "runs" if batch else "replies"
        bar = tqdm(
            desc=self._subject.name,
            total=len(conversations),
            initial=done,
            smoothing=0.02,
            bar_format="{desc}: {percentage:3.0f}%|{bar}| {n}/{total} "
            + unit
            + ", {remaining} left{postfix}",
            disable=not self._progress or bool(self._submitter),
        )

        def ask(requests: list[Request]) -> list[Reply | None]:
            known, keys = self.known(requests), list(map(self._subject.key, requests))
            pairs = zip(keys, requests, strict=True)
            missing = {key: request for key, request in pairs if key not in known and key not in failed}
            if not batch:
                bar.total = bar.n + len(missing)
            try:
                self._fetch(missing, bar, step=0 if batch else 1)
            except Unanswered as error:
                failed.update(dict.fromkeys(missing, error))
            return list(map(self.known(requests).get, keys))

        with bar:
            for some in _growing_batches(waiting, batch) if batch else [waiting]:
                advance(some, ask)
                bar.update(len(some) if batch else 0)
        if failed:
            raise Unanswered(f"{len(failed):,} of the calls got no reply. {next(iter(failed.values()))}")

    def _fetch(self, missing: dict[str, Request], bar: tqdm, step: int) -> None:
        """Empty `missing`, by asking, by submitting, or by waiting for another process that is asking."""
        has_waited = False  # It is said once, or a log would fill with it.
        with self._store.writer(self._subject) as writer:
            while missing:
                self._calls = self.spent().calls
                claimed = self._claim(missing, writer)
                # After the claim, since another process may have dealt with them and left in the meantime.
                # Tickets come before the store, as a call passes from the one to the other.
                submitted, known = self.submitted(), self._store.load(self._subject.name)
                for key in (missing.keys() & known.keys()) | (missing.keys() & submitted):
                    del missing[key]
                    bar.update(step * (key in known))
                mine = [key for key in claimed if key in missing]
                if mine and self._submitter:
                    self._submitter.submit({key: missing[key] for key in mine}, writer)
                elif mine:
                    bar.set_postfix_str("", refresh=False)
                    self._answer(mine, missing, writer, partial(bar.update, step))
                elif missing and not claimed:
                    if self._calls_left == 0:
                        raise CapReached(f"Stopped at max_calls={self._max_calls}.")
                    waiting = "waiting for another process that is asking the rest"
                    bar.set_postfix_str(waiting, refresh=not has_waited)
                    has_waited = True
                    time.sleep(random.uniform(0.1, 1) * _POLL_SECONDS)
        self._monitor.judge_rates()

    def _claim(self, missing: dict[str, Request], writer: Writer) -> list[str]:
        """The keys that this process may ask for now. Two that claim one key together both step back."""
        taken = writer.claimed_by_others()
        mine = list(islice((key for key in missing if key not in taken), self._calls_left))
        writer.claim(mine)
        if writer.claimed_by_others().isdisjoint(mine):
            return mine
        writer.claim([])
        return []

    def _answer(self, keys: list[str], missing: dict[str, Request], writer: Writer, tick: Callable) -> None:
        answers = self._subject.answer([missing[key] for key in keys])
        try:
            for request, reply in answers:
                self._calls += 1
                writer.append(request, reply)
                missing.pop(self._subject.key(request), None)
                tick()
                self._monitor.arrived(request, reply)
        finally:
            if isinstance(answers, Generator):
                answers.close()
        if unanswered := missing.keys() & keys:
            raise PortabilityError(f"{self._subject.name} left {len(unanswered):,} requests unanswered.")
