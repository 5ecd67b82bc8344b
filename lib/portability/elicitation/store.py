"""The store of raw replies: append-only JSON Lines, one file a writer, one folder a model."""

import gzip
import json
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from portability.subjects.base import Reply, Request, Subject

FORMAT = 1
_REPLY_FIELDS = tuple(field.name for field in fields(Reply))


def safe_name(name: str) -> str:
    """A file name that is legal on Windows, macOS and Linux."""
    return re.sub(r"[^a-z0-9._-]+", "-", name.lower()).strip(".-")[-80:]


class Writer:
    """Appends one subject's replies to a file that no other writer touches."""

    def __init__(self, file: IO[str], subject: Subject) -> None:
        self._file, self._subject = file, subject

    def append(self, request: Request, reply: Reply) -> None:
        record: dict[str, Any] = {"format": FORMAT, "key": self._subject.key(request)}
        record |= {"date": datetime.now(UTC).isoformat(timespec="seconds"), "about": request.about}
        record |= {**self._subject.identity(request), **request.record()}
        record |= {name: value for name in _REPLY_FIELDS if (value := getattr(reply, name)) is not None}
        self._file.write(json.dumps(record) + "\n")
        self._file.flush()


class Store:
    """Reads `folder` and the folders in `reuse`, and writes to `folder` alone."""

    def __init__(self, folder: Path, reuse: Sequence[Path] = ()) -> None:
        self.folder, self.reuse = folder, tuple(reuse)

    def load(self, subject: Subject) -> dict[str, Reply]:
        """Every stored reply of the subject, by key."""
        replies: dict[str, Reply] = {}
        for root in (self.folder, *self.reuse):
            for path in sorted((root / safe_name(subject.name)).glob("*.jsonl*")):
                with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
                    for line in lines:
                        if line.endswith("\n"):
                            record = json.loads(line)
                            reply = Reply(**{name: record[name] for name in _REPLY_FIELDS if name in record})
                            replies.setdefault(record["key"], reply)
        return replies

    @contextmanager
    def writer(self, subject: Subject) -> Iterator[Writer]:
        folder = self.folder / safe_name(subject.name)
        folder.mkdir(parents=True, exist_ok=True)
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}.jsonl"
        with (folder / name).open("x", encoding="utf-8", newline="\n") as file:
            yield Writer(file, subject)
