"""Public choices of Llama models in 2x2 games, collected by others and not shipped with this project.

They come from github.com/sepehrilami/LFB (MIT licence), the data of "Large Model Strategic Thinking, Small
Model Efficiency: Transferring Theory of Mind in Large Language Models".
"""

import ast
import hashlib
import urllib.request
from pathlib import Path

import pandas as pd

from portability import shipped
from portability.errors import PortabilityError

SOURCE = "https://raw.githubusercontent.com/sepehrilami/LFB/9bff884c9d68cdb740f5d2106d37b003946a60c8"
FOLDER = shipped.DATA / "external" / "lfb"

FILES = {
    "Llama-2-7B": (
        "results/7b_distribution.txt",
        "e802082896ab60a0e4b3d5ed29324092b6fbc70ee2237c5eb567be6b9d3b96b5",
    ),
    "Llama-2-70B": (
        "results/70b_distribution.txt",
        "08b28d7eb4a18d7d32d7cb4c4d0bc6952cefbe7c029cefe613d9d0f31b8b9abd",
    ),
    "Llama-3-70B": (
        "results_llama3/llama3_70b_distribution.txt",
        "167fe53198ddcf9dd3bc30b8d5aad44fc5cead75b6b8cfa02edf04e76be72688",
    ),
}
"""Each model's file in that repository, and its SHA-256."""

_PAYOFFS = {
    "prison": (5, 2, 10, 3),
    "snowdrift": (5, 3, 10, 2),
    "staghunt": (10, 2, 5, 3),
    "delight": (10, 3, 5, 2),
}


def _read(source: str | Path, name: str, checksum: str) -> bytes:
    try:
        if str(source).startswith(("http://", "https://")):
            with urllib.request.urlopen(f"{str(source).rstrip('/')}/{name}", timeout=60) as response:
                content = response.read(1 << 20)
        else:
            content = (Path(source).expanduser() / name).read_bytes()
    except OSError as error:
        raise PortabilityError(
            f"Could not read {name} from {source} ({error}). Run `portability fetch`, with --source FOLDER"
            " if you have a copy of github.com/sepehrilami/LFB."
        ) from None
    # Git on Windows may have changed the line endings.
    if checksum not in (
        hashlib.sha256(form).hexdigest() for form in (content, content.replace(b"\r\n", b"\n"))
    ):
        raise PortabilityError(
            f"{name} in {source} differs from the file at the pinned commit: get it again."
        )
    return content


def fetch(source: str | Path, folder: Path) -> None:
    """Copy the files to `folder`, once all have passed their checksums."""
    contents = {name: _read(source, name, checksum) for name, checksum in FILES.values()}
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def available(folder: Path) -> bool:
    return all((folder / name).exists() for name, _ in FILES.values())


def load(folder: str | Path | None = None) -> pd.DataFrame:
    """The count of each reply by model, story and game. `cooperated` is blank if it is neither C nor D."""
    rows = []
    for model, (name, checksum) in FILES.items():
        for line in filter(str.strip, _read(folder or FOLDER, name, checksum).decode().splitlines()):
            cell, counts = line.split(":", 1)
            story, game = cell.split("_")
            for reply, count in ast.literal_eval(counts.strip()).items():
                rows.append((model, story, game, *_PAYOFFS[game], {"C": 1, "D": 0}.get(reply.strip()), count))
    return pd.DataFrame(rows, columns=["model", "story", "game", *"RSTP", "cooperated", "count"])
