"""The `chalkgrad` command."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import metadata

from chalkgrad.cli import graphs, labs, marking
from engine.support.formatting import plain
from viz.rendering import NoRenderer

INTERRUPTED = 130  # the status by which a shell knows that Ctrl-C ended a command


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command. Return 0 for success, 1 for a lab that has not passed, 2 for bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    options, words = parser.parse_known_args(arguments)
    # A formula may start with a minus, which argparse would take for an option.
    stray = [w for w in words if w.startswith("--") or "takes_formula" not in options]
    if stray:
        parser.error(f"unknown argument {plain(stray[0])}")
    options.words = words
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda note, *_: print(plain(f"Note: {note}"), file=sys.stderr)
            status: int = options.run(options)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would complain
        return 0
    except (ValueError, ArithmeticError, OSError, NoRenderer) as error:
        print("chalkgrad:", "\n".join(map(plain, str(error).split("\n"))), file=sys.stderr)
        return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="chalkgrad",
        description="Backpropagation, one step at a time.",
        epilog='Try: chalkgrad walk "q = x + y; f = q * z" x=-2 y=5 z=-4',
    )
    parser.add_argument("--version", action="store_true", help="show the version")

    def without_command(options: argparse.Namespace) -> int:
        if options.version:
            print(f"chalkgrad {metadata.version('chalkgrad')}")
        else:
            print(parser.format_help())
        return 0

    parser.set_defaults(run=without_command)
    commands = parser.add_subparsers(title="commands", metavar="")
    graphs.add_commands(commands)
    marking.add_commands(commands)
    labs.add_commands(commands)
    return parser
