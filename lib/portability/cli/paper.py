"""`portability paper`: execute every notebook of this checkout, and write its figures and page."""

import argparse
import sys

from portability import shipped
from portability.errors import PortabilityError
from portability.report.build import build_paper


def configure(parser: argparse.ArgumentParser) -> None:
    """The paper takes no parameters: `portability run` is for other models and designs."""


def run(arguments: argparse.Namespace) -> int:
    root = shipped.project()
    if root is None:
        raise PortabilityError("Run this inside a checkout, or a folder made by `portability init DIR`.")
    print(f"Paper: {build_paper(root, progress=sys.stderr.isatty())}")
    return 0
