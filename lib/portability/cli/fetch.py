"""`portability fetch`: get the public choices of large models that one section of the paper uses."""

import argparse

from portability import public_choices


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source",
        default=public_choices.SOURCE,
        help="a folder or address that holds the authors' repository (default: its pinned commit on GitHub)",
    )


def run(arguments: argparse.Namespace) -> int:
    public_choices.fetch(arguments.source, public_choices.FOLDER)
    print(f"Checked and saved {len(public_choices.FILES)} files in {public_choices.FOLDER}.")
    return 0
