"""Writing to a store that other processes may be writing to as well.

A writer called NAME appends to `NAME.jsonl`. While it lives it holds the lock `.NAME.lock` and lists the keys
that it is asking for in `.NAME.claim`, so that others do not pay for them too. The system frees the lock of a
killed process, and the next writer clears its two files away.
"""

import os
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from portability.elicitation.records import encode
from portability.errors import PortabilityError
from portability.subjects.base import Reply, Request, Subject

_SYNC_SECONDS = 5.0


def live_writers(folder: Path) -> set[str]:
    """The names of the writers that are at work in `folder`."""
    live = set()
    for path in folder.glob(".*.lock"):
        try:
            with FileLock(path, timeout=0):
                path.with_suffix(".claim").unlink(missing_ok=True)
                path.unlink(missing_ok=True)
        except Timeout:
            live.add(path.stem[1:])
        except (OSError, NotImplementedError):
            continue  # Without locks nobody can tell, and paying twice is better than waiting for ever.
    return live


class Writer:
    """Appends one subject's replies to a file that no other writer touches."""

    def __init__(self, folder: Path, subject: Subject) -> None:
        self._folder, self._subject = folder, subject
        self._name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"
        self._path, self._claim = folder / f"{self._name}.jsonl", folder / f".{self._name}.claim"
        self._lock = FileLock(folder / f".{self._name}.lock", timeout=5)
        self._file: FileIO | None = None
        self._synced = time.monotonic()

    def __enter__(self) -> Self:
        with self._clear_errors():
            self._folder.mkdir(parents=True, exist_ok=True)
        self._hold_lock()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._file:
                with self._clear_errors(), self._file:
                    os.fsync(self._file.fileno())
        finally:
            self._lock.release(force=True)
            empty = [self._path] if self._path.exists() and not self._path.stat().st_size else []
            for path in (self._claim, Path(self._lock.lock_file), *empty):
                with suppress(OSError):
                    path.unlink()

    def claim(self, keys: Iterable[str]) -> None:
        """Tell other writers what this one will ask. It also finds a full disk before any call is paid."""
        with self._clear_errors():
            self._claim.write_text("\n".join(keys), encoding="utf-8")

    def claimed_by_others(self) -> set[str]:
        keys: set[str] = set()
        for name in live_writers(self._folder) - {self._name}:
            with suppress(OSError):
                keys.update((self._folder / f".{name}.claim").read_text(encoding="utf-8").split())
        return keys

    def append(self, request: Request, reply: Reply) -> None:
        """Hand one whole line to the system, where it outlives this process."""
        line = encode(self._subject, request, reply)
        with self._clear_errors():
            self._file = self._file or FileIO(self._path, "x")
            start, written = self._file.tell(), 0
            try:
                while written < len(line):
                    written += self._file.write(line[written:])
            except OSError:
                self._file.truncate(start)
                raise
            if time.monotonic() > self._synced + _SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()

    def _hold_lock(self) -> None:
        with suppress(OSError, NotImplementedError):  # Some network drives have no locks.
            self._lock.acquire()
            # Another writer may have taken the new file for a dead one's, and cleared it away.
            while not Path(self._lock.lock_file).exists():
                self._lock.release()
                self._lock.acquire()

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PortabilityError(
                f"Cannot write to {self._folder}: {error.strerror or error}. "
                "Make room there, or choose another out."
            ) from None
