"""Base URLs: one spelling for each, and never a credential inside."""

from typing import Any
from urllib.parse import parse_qsl, urlsplit, urlunsplit

from portability.errors import PortabilityError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def base_url(value: Any) -> str:
    """Check and tidy an address. No message repeats it, since it may hold a secret."""
    try:
        url = urlsplit(str(value).strip())
        host, port = url.hostname, url.port
    except ValueError:
        host = None
    if not host or url.scheme not in _DEFAULT_PORTS or not all(" " < char < "\x7f" for char in url.geturl()):
        raise PortabilityError("base_url must be an address such as http://localhost:8000/v1.")
    fields = {name for name, _ in parse_qsl(url.query, keep_blank_values=True)}
    if "@" in url.netloc or fields - {"api-version"}:
        raise PortabilityError(
            "base_url must not hold a user name, a password or a query other than api-version. "
            "Put the key in an environment variable, and name that with api_key_env."
        )
    place = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[url.scheme]):
        place += f":{port}"
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return urlunsplit((url.scheme, place, path, url.query, ""))


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in _LOOPBACK


def canonical(url: str) -> str:
    """A tidy address, with this machine called localhost."""
    parts = urlsplit(url)
    if not is_loopback(url):
        return url
    return parts._replace(netloc=f"localhost:{parts.port}" if parts.port else "localhost").geturl()


def origin(url: str) -> tuple[str, str]:
    """Scheme, host and port: who receives whatever is sent."""
    parts = urlsplit(canonical(url))
    return parts.scheme, parts.netloc
