"""The command line. Each command is a module with `configure(parser)` and `run(arguments) -> exit code`."""

import argparse
import importlib
import io
import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from typing import NoReturn

from portability.errors import PortabilityError

COMMANDS = {
    "run": "collect replies, execute the notebooks and print a summary",
    "elicit": "collect replies only",
    "estimate": "measure portability in any table of decisions",
    "check": "a gate for CI: pass, fail, or too little data to tell",
    "plan": "find the size at which the gate detects a given loss",
    "search": "search for the worst framing within a budget of calls",
    "remedies": "compare remedies, and probe whether the rules were understood",
    "allocation": "run the medical allocation study",
    "paper": "rebuild the paper's notebooks, figures and page from the recorded replies",
    "fetch": "get the public choices of large models that one section of the paper uses",
    "handouts": "build an nbgrader course, with each student's copy of the assignments",
    "questionnaire": "write a questionnaire for a class, and its answer sheet",
    "tally": "read the filled answer sheet, and compare the class with the models",
    "init": "lay out the notebooks, recorded replies and assignments in a folder",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PortabilityError(f"{message}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else list(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A Windows pipe cannot encode every name or sign.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _Parser(prog="portability", description="Does a model decide the same way in every framing?")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        # No abbreviated flags: a flag added later would break the scripts that used them.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv[:1] == [name]:
            module = importlib.import_module(f"portability.cli.{name}")
            module.configure(command)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
            arguments, extra = parser.parse_known_args(argv)
            if extra:
                commands.choices[arguments.command].error(f"unrecognised arguments: {' '.join(extra)}")
            return module.run(arguments)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (PortabilityError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except Exception:  # Python's own exit code, 1, is the gate's "fail".
        traceback.print_exc()
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. Stored replies are kept, and the same command resumes.", file=sys.stderr)
        return 130
