"""The commands that take a formula or an example: walk, draw, worksheet, and examples itself."""

import argparse
import re
import sys
import unicodedata
from pathlib import Path
from typing import Any

from chalkgrad.cli.terminal import run_walk
from chalkgrad.examples import EXAMPLES, Example, find_example, similar_example
from chalkgrad.worksheet import worksheet
from engine import Value, parse, walk
from engine.formatting import DIGITS, plain, table
from engine.parsing.parser import read_number, variables
from nn.files import write_atomically
from viz import as_text, draw, player
from viz.levels import LEVELS


def add_commands(commands: Any) -> None:
    def add(name: str, summary: str, run: Any) -> Any:
        parser = commands.add_parser(
            name,
            help=summary,
            usage=f"chalkgrad {name} FORMULA-OR-EXAMPLE [NAME=VALUE ...] [options]",
            description=f'{summary.capitalize()}. Put a formula in quotes: "q = x + y; f = q * z" '
            "x=-2 y=5 z=-4. `chalkgrad examples` lists the named examples.",
        )
        parser.set_defaults(run=run, takes_formula=True)
        return parser

    walking = add("walk", "step through a backward pass", _walk)
    walking.add_argument("--quiz", action="store_true", help="predict each gradient first")
    drawing = add("draw", "save a diagram, or a player for the browser", _draw)
    kinds = ".svg, .png, .pdf, .dot, or .html for the player; without it, text is printed"
    drawing.add_argument("-o", "--output", type=Path, metavar="FILE", help=kinds)
    drawing.add_argument("--level", type=str.lower, choices=LEVELS, default="auto")
    drawing.add_argument("--direction", type=str.upper, choices=("LR", "TB", "RL", "BT"))
    drawing.add_argument("--focus", metavar="NAME", help="show only this node and its neighbours")
    drawing.add_argument("--no-values", action="store_true", help="leave blanks for the values")
    drawing.add_argument(
        "--no-gradients", action="store_true", help="leave blanks for the gradients"
    )
    drawing.add_argument(
        "--frames", action="store_true", help="save a numbered picture of each step"
    )
    for parser in (walking, drawing):
        parser.add_argument(
            "--digits", type=int, default=DIGITS, metavar="N", help="significant digits"
        )
    sheets = add("worksheet", "write printable exercises and their key", _worksheet)
    sheets.add_argument("--seed", type=int, default=0, metavar="N", help="it picks the numbers")
    sheets.add_argument("--count", type=int, default=1, metavar="K", help="how many copies")
    sheets.add_argument("-o", "--output", type=Path, default=Path("worksheet.html"), metavar="FILE",
                        help="the key goes beside it, as FILE-key.html")  # fmt: skip
    commands.add_parser("examples", help="list the named examples").set_defaults(run=_examples)


def _subject(words: list[str]) -> tuple[str, dict[str, float]]:
    if not words:
        raise ValueError('name an example, such as two-two-one, or give a formula: "x * y" x=2 y=3')
    values: dict[str, float] = {}
    for word in _assignments(words[1:]):
        name, equals, number = word.rstrip(",; ").partition("=")
        name = unicodedata.normalize("NFKC", name.strip())
        if not equals or not name:
            raise ValueError(
                f"{word!r} is not NAME=VALUE. Put the whole formula in quotes, "
                'then the values: "x * y" x=2 y=3'
            )
        if name in values:
            raise ValueError(f"{name} is given two values: keep one")
        try:
            values[name] = read_number(number)
        except ValueError as error:
            raise ValueError(f"the value of {name} is not a number: {error}") from None
    if not find_example(words[0]):
        if not values and (meant := similar_example(words[0])):
            raise ValueError(f"there is no example {words[0]!r}: did you mean {meant}?")
        if unused := sorted(values.keys() - {"e", "pi", *variables(words[0])}):
            note = f"Note: the formula takes no value for {', '.join(unused)}."
            print(plain(note), file=sys.stderr)
    return words[0], values


def _assignments(words: list[str]) -> list[str]:
    """Accept `x = 2`, which the shell passes as three words, and `x=2,y=3`, as one."""
    joined: list[str] = []
    for word in words:
        if joined and (word.startswith("=") or (joined[-1].endswith("=") and "=" not in word)):
            word = joined.pop() + word
        joined.append(word)
    return [part for word in joined for part in re.split(r"[,; ]+(?=[^\W\d][^=,; ]* *=)", word)]


def _graph(words: list[str]) -> Value:
    subject, values = _subject(words)
    found = find_example(subject)
    return found.build(values) if found else parse(subject, **values)


def _walk(options: argparse.Namespace) -> int:
    steps = walk(_graph(options.words), digits=options.digits)
    found = find_example(options.words[0])
    run_walk(steps, f"{found.about}. From {found.source}." if found else "", options.quiz)
    return 0


def _draw(options: argparse.Namespace) -> int:
    root, path = _graph(options.words), options.output
    root.backward()
    looks = {"level": options.level, "direction": options.direction, "digits": options.digits}
    is_page = path is not None and path.suffix.lower() in (".html", ".htm")
    is_still = path is not None and not (is_page or options.frames)
    if not is_still and (options.focus or options.no_values or options.no_gradients):
        raise ValueError("--focus, --no-values and --no-gradients need one picture: -o graph.svg")
    if path is None and not options.frames:
        print(as_text(root, digits=options.digits))
    elif options.frames:
        if path is None or is_page:
            raise ValueError("--frames needs a picture's name to number, such as -o step.png")
        written = player(root, **looks).save_frames(path)
        print(plain(f"Wrote {written[0]} to {written[-1]}"))
    elif is_page:
        print(plain(f"Wrote {player(root, **looks).save(path)}"))
    else:
        looks |= {"values": not options.no_values, "gradients": not options.no_gradients}
        print(plain(f"Wrote {draw(root, focus=options.focus, **looks).save(path)}"))
    return 0


def _worksheet(options: argparse.Namespace) -> int:
    (subject, values), path = _subject(options.words), options.output
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"a worksheet is a web page: end {path} with .html, then print it")
    found = find_example(subject)
    if found is None:
        found = Example(
            "", "", {name: values.get(name, 0.0) for name in variables(subject)}, subject
        )
    sheets, key = worksheet(found, options.seed, options.count)
    write_atomically(path, sheets.encode())
    key_path = write_atomically(path.with_stem(f"{path.stem}-key"), key.encode())
    print(plain(f"Wrote {path} and its key, {key_path}"))
    return 0


def _examples(options: argparse.Namespace) -> int:
    rows = [r for name, e in EXAMPLES.items() for r in ([name, e.about], ["", f"from {e.source}"])]
    print(*table(rows), "", "Try: chalkgrad walk two-two-one", sep="\n")
    return 0
