"""Where the notebooks and recorded replies that come with the project are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parents[1]
"""The folder that holds `notebooks/` and `data/`: inside the package in a wheel, else the checkout."""

NOTEBOOKS = ROOT / "notebooks"
REPLIES = ROOT / "data" / "replies"
