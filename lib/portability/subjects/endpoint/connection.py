"""One attempt at one call, through the `openai` client. Retrying is left to the dispatcher."""

import ssl
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from portability.subjects.endpoint import address, keys
from portability.subjects.endpoint.failures import Cause, Failure
from portability.subjects.endpoint.presets import endpoint_presets
from portability.subjects.endpoint.responses import Outcome, read_response

_CONNECT_SECONDS = 5.0
_PLAIN_HEADERS = {
    *("host", "connection", "user-agent"),
    *("accept", "accept-encoding", "content-type", "content-length"),
}


class Connection:
    """Safe to share between threads. Nothing that it returns holds the key."""

    def __init__(self, url: str, key: str | None, timeout: float) -> None:
        import openai

        self._openai, self._key = openai, key
        self._is_openai = address.origin(url) == address.origin(endpoint_presets()["openai"].url)
        place, _, query = url.partition("?")
        http = openai.DefaultHttpxClient(
            follow_redirects=False,  # the prompts would go to an address that nobody chose
            trust_env=not address.is_loopback(url),  # a proxy has no business with this machine's traffic
            verify=url.startswith("https")
            or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # plain http loads no roots
            event_hooks={"request": [self._set_headers]},
        )
        self._client = openai.OpenAI(
            base_url=place,
            default_query=dict(parse_qsl(query)),
            api_key="unused",
            max_retries=0,
            timeout=openai.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            http_client=http,
        )

    def _set_headers(self, request: Any) -> None:
        """The client adds headers from OPENAI_* variables. They are for OpenAI alone."""
        for name in list(request.headers):
            if name == "authorization" or not (self._is_openai or name in _PLAIN_HEADERS):
                del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def send(self, body: Mapping[str, Any]) -> Outcome:
        outcome = self._attempt(body)
        if isinstance(failure := outcome.result, Failure):
            message = keys.scrub_message(failure.message, self._key)
            return replace(outcome, result=replace(failure, message=message))
        return outcome

    def _attempt(self, body: Mapping[str, Any]) -> Outcome:
        openai = self._openai
        try:
            # As text, not as the client's models: servers stray from them, and building them is slow.
            status, headers = 200, {}
            text = self._client.post("/chat/completions", cast_to=str, body=body)
        except openai.APIStatusError as error:
            status, text, headers = error.status_code, error.response.text, error.response.headers
            if 300 <= status < 400:
                text = f"it redirects to {headers.get('location', '').partition('?')[0]}"
        except openai.APIConnectionError as error:
            reason = error.__cause__ or error
            connected = not type(reason).__name__.startswith(("Connect", "Proxy"))
            lost = Cause.TIMEOUT if isinstance(error, openai.APITimeoutError) else Cause.SERVER
            return Outcome(Failure(lost if connected else Cause.CONNECTION, str(reason)))
        return read_response(status, keys.scrub_body(text, self._key), headers)

    def close(self) -> None:
        self._client.close()
