"""The subject behind an endpoint: what names its replies, and what to tell the user when it fails."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from portability.errors import PortabilityError, warn
from portability.subjects.base import Reply, Request, Subject
from portability.subjects.costs import Prices, Wallet
from portability.subjects.endpoint import keys, scoring
from portability.subjects.endpoint.connection import Connection
from portability.subjects.endpoint.dialect import Dialect
from portability.subjects.endpoint.dispatch import Dispatcher, Pace
from portability.subjects.endpoint.failures import Cause, Failure
from portability.subjects.endpoint.presets import Target, canonical


class Endpoint(Subject):
    """The arguments are the settings of the same names in `BaseStudy`, which checks them."""

    def __init__(
        self,
        target: Target,
        *,
        concurrency: int,
        timeout: float,
        retries: int,
        api_key_env: str | None = None,
        extra_body: Mapping[str, Any] | None = None,
        provider: str | None = None,
        input_price: float | None = None,
        output_price: float | None = None,
        max_cost: float | None = None,
        batch: bool = False,
        logprobs: bool = False,
    ) -> None:
        if batch and not target.endpoint.batches:
            raise PortabilityError(
                f"batch uses OpenAI's Batch API, not {target.url}. Leave it out, or ask openai:MODEL."
            )
        self.batch, self.logprobs = batch, logprobs
        self.name, self.target = target.model.id, target
        self.timeout, self.retries = timeout, retries
        self.key_variable = keys.key_variable(target, api_key_env)
        self._needs_key = target.endpoint.hosted or api_key_env is not None
        self._extra = extra = _pinned(extra_body or {}, provider)
        self.dialect, self.pace = Dialect(target, extra), Pace(concurrency)
        self.prices = _prices(target, input_price, output_price)
        self.wallet = None if max_cost is None else Wallet(self._known_prices(), max_cost, in_batches=batch)
        self.proven = False
        """Whether it has answered once, which shows that the set-up is right."""
        self._identity: dict[str, Any] = {"model": self.name, "endpoint": canonical(target.url)}
        if fields := {**target.endpoint.sampling, **extra}:
            self._identity["extra_body"] = fields

    def identity(self, request: Request) -> Mapping[str, Any]:
        if self.is_exact(request):
            return self._identity | {"logprobs": True}
        return self._identity | {"max_tokens": self.dialect.limit(request)}

    def is_exact(self, request: Request) -> bool:
        return self.logprobs and not self.obstacle(request)

    def obstacle(self, request: Request) -> scoring.Obstacle | None:
        return scoring.obstacle(request, self.target.endpoint, self._extra)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """An error of the client inside the block becomes one line for the user."""
        import openai

        key = keys.read_key(self.key_variable, required=self._needs_key)
        with closing(Connection(self.target.url, key, self.timeout)) as connection:
            try:
                yield connection
            except openai.APIError as error:
                raise PortabilityError(self.explain(connection.failure(error))) from None

    def answer(self, requests: Sequence[Request]) -> Generator[tuple[Request, Reply], None, None]:
        with self.connect() as connection:
            if self.target.notice and not self.proven:
                warn(self.target.notice)
            yield from scoring.answers(
                requests, self.is_exact, lambda some: Dispatcher(self, connection, some).run()
            )

    def trials(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply]]:
        """Answer one request of each form. The dialect learns in seconds what a batch would tell in a day."""
        forms = defaultdict(list)
        for request in requests:
            calls = any(turn.get("tool_calls") for turn in request.messages)
            forms[
                request.think, request.reason_first, bool(request.tool), bool(request.schema), calls
            ].append(request)
        for alike in forms.values():
            self.proven = False  # So that calls go one at a time.
            # A prompt that is filtered or rejected shows nothing, so the next is tried, and the last.
            with closing(self.answer(alike[:2] + alike[2:][-1:])) as answers:
                for answered in answers:
                    yield answered
                    if self.proven:
                        break

    def explain(self, failure: Failure, request: Request | None = None) -> str:
        """One line: what went wrong, in the server's words too, and what to do."""
        key_advice = (
            f"Check the key in {self.key_variable}"
            if self.key_variable
            else "No key was sent: name the environment variable that holds it with api_key_env"
        )
        wait = f" and asks for a wait of {failure.retry_after:,.0f} s" if failure.retry_after else ""
        trouble, advice = {
            Cause.KEY: ("refused the key", key_advice),
            Cause.QUOTA: ("says that the account's quota or credit is used up", "Add credit"),
            Cause.MODEL: (f"does not know the model {self.name!r}", self.target.notice[:-1] or "Check model"),
            Cause.PROVIDER: (
                f"has no provider of {self.name!r} for this request",
                "Check provider, extra_body and the account's guardrails and data policy",
            ),
            Cause.ADDRESS: (
                f"does not serve {self.name!r}",
                "Check model and base_url, which mostly ends in /v1",
            ),
            Cause.REQUEST: ("rejected a request", "Check model, temperature, max_tokens and extra_body"),
            Cause.RATE_LIMIT: (
                f"is limiting the rate of calls{wait}",
                "Wait, or lower concurrency or max_tokens",
            ),
            Cause.SERVER: ("keeps failing", "Check base_url, try later or raise retries"),
            Cause.CONNECTION: ("cannot be reached", "Check base_url and that the server is running"),
            Cause.TIMEOUT: (f"gave no reply within {self.timeout:g} s", "Raise timeout or lower concurrency"),
        }[failure.cause]
        if request and request.schema and failure.cause in (Cause.REQUEST, Cause.PROVIDER, Cause.SERVER):
            advice += ". If it cannot hold this model to a JSON schema (response_format), ask without one"
        said = ": ".join(str(part) for part in (failure.status, failure.message) if part)
        return f"{self.target.url} {trouble} ({said}). {advice}."

    def _known_prices(self) -> Prices:
        if self.prices is None:
            raise PortabilityError(
                f"max_cost needs the price of {self.name}: set input_price and output_price, in US dollars "
                "for a million tokens."
            )
        return self.prices


def _pinned(extra: Mapping[str, Any], provider: str | None) -> Mapping[str, Any]:
    """`extra`, with OpenRouter's field that allows one provider and no other."""
    if provider is None:
        return extra
    if "provider" in extra:
        raise PortabilityError("Choose the provider with provider or in extra_body, not both.")
    return {**extra, "provider": {"order": [provider], "allow_fallbacks": False}}


def _prices(target: Target, input_price: float | None, output_price: float | None) -> Prices | None:
    first = target.model.prices[0] if input_price is None else input_price
    second = target.model.prices[1] if output_price is None else output_price
    if first is None and second is None:
        return None
    if first is None or second is None:
        raise PortabilityError("Set both input_price and output_price.")
    return Prices(first, second)
