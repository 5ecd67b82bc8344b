"""The store of raw replies: append-only JSON Lines, one file a writer, one folder a model."""

import gzip
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from portability.elicitation.records import read_records
from portability.elicitation.writer import Writer, live_writers
from portability.errors import PortabilityError
from portability.subjects.base import Reply, Subject

PACKED = "replies.jsonl.gz"


def safe_name(name: str) -> str:
    """A file name that is legal on Windows, macOS and Linux."""
    safe = re.sub(r"[^a-z0-9._-]+", "-", name.lower()).strip(".-")[-80:]
    return (
        f"model-{safe}".rstrip("-")
        if re.fullmatch(r"((con|prn|aux|nul|com\d|lpt\d)(\..*)?)?", safe)
        else safe
    )


@dataclass
class _Parsed:
    """What has been read from one file, and where to go on from when it grows."""

    stamp: tuple[int, int] = (-1, -1)
    replies: dict[str, Reply] = field(default_factory=dict)
    offset: int = 0
    lines: int = 0
    last_line: bytes = b""

    def is_start_of(self, path: Path) -> bool:
        if path.suffix == ".gz" or path.stat().st_size <= self.stamp[0]:
            return False
        with path.open("rb") as file:
            file.seek(self.offset - len(self.last_line))
            return file.read(len(self.last_line)) == self.last_line


class Store:
    """Reads `folder` and the folders in `reuse`, and writes to `folder` alone."""

    def __init__(self, folder: Path, reuse: Sequence[Path] = ()) -> None:
        self.folder, self.reuse = folder, tuple(reuse)
        self._parsed: dict[Path, _Parsed] = {}

    def load(self, subject: Subject) -> dict[str, Reply]:
        """Every stored reply of the subject, by key. Of two with one key, the older file's counts."""
        folders = [root / safe_name(subject.name) for root in (self.folder, *self.reuse)]
        while True:
            paths = [path for folder in folders for path in _reply_files(folder)]
            replies: dict[str, Reply] = {}
            try:
                for path in reversed(paths):
                    replies |= self._read(path)
            except FileNotFoundError:
                if path.is_symlink():
                    raise
                continue  # It was packed since the folder was listed.
            return replies

    def writer(self, subject: Subject) -> Writer:
        """A context manager. Its file is made at the first reply."""
        return Writer(self.folder / safe_name(subject.name), subject)

    def pack(self) -> list[Path]:
        """Merge each model's finished files into its `replies.jsonl.gz`, and return those.

        The same lines give the same bytes. Files that are still being written are left alone, and the others
        are deleted only after the packed file has been read back.
        """
        packed = [_pack(folder) for folder in sorted(self.folder.glob("*")) if folder.is_dir()]
        return [path for path in packed if path]

    def _read(self, path: Path) -> dict[str, Reply]:
        status = path.stat()
        stamp = (status.st_size, status.st_mtime_ns)
        parsed = self._parsed.pop(path, _Parsed())
        if parsed.stamp != stamp:
            parsed = parsed if parsed.is_start_of(path) else _Parsed()
            for line, key, reply in read_records(path, parsed.offset, parsed.lines):
                if key and reply:
                    parsed.replies.setdefault(key, reply)
                if line.endswith(b"\n"):
                    parsed.offset, parsed.lines, parsed.last_line = (
                        parsed.offset + len(line),
                        parsed.lines + 1,
                        line,
                    )
            parsed.stamp = stamp
        self._parsed[path] = parsed
        return parsed.replies


def _reply_files(folder: Path) -> list[Path]:
    """Oldest first. Hidden files are not ours: macOS leaves `._NAME` beside each file on a shared drive."""
    paths = [path for path in folder.glob("[!.]*") if path.name.endswith((".jsonl", ".jsonl.gz"))]
    return sorted(paths, key=lambda path: (path.name != PACKED, path.name))


def _pack(folder: Path) -> Path | None:
    listed = _reply_files(folder)
    live = live_writers(folder)
    sizes = {path: path.stat().st_size for path in listed if path.name.removesuffix(".jsonl") not in live}
    keys = {line.strip() + b"\n": key for path in sizes for line, key, _ in read_records(path) if key}
    if not keys:
        return None
    lines = sorted(keys, key=keys.__getitem__)  # Stable, so the reply that counts stays first.
    target, draft = folder / PACKED, folder / f".packing-{os.getpid()}.gz"
    try:
        with draft.open("wb") as file:
            with gzip.GzipFile(filename="", mode="wb", fileobj=file, mtime=0) as packing:
                packing.writelines(lines)
            file.flush()
            os.fsync(file.fileno())
        unchanged = all(path.stat().st_size == size for path, size in sizes.items())
        if not unchanged or [line for line, _, _ in read_records(draft)] != lines:
            raise PortabilityError(
                f"{folder} changed while it was being packed. Nothing is lost: pack again."
            )
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    for path in sizes.keys() - {target}:
        path.unlink()
    return target
