"""Where the notebooks and recorded replies that come with the project are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parents[1]
"""The folder that holds `notebooks/` and `data/`: inside the package in a wheel, else the checkout."""


def project() -> Path | None:
    """The checkout, or the folder from `portability init`, that the working directory is in."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "notebooks" / "paper").is_dir() and (folder / "data" / "replies").is_dir():
            return folder
    return None


NOTEBOOKS = ROOT / "notebooks"
DATA = (project() or ROOT) / "data"
REPLIES = DATA / "replies"
