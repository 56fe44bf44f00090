"""Textbook notation as plain text: for a terminal, and for the labels of a picture."""

import sys
from collections.abc import Sequence
from functools import lru_cache

from engine.formatting import WIDTH, wrapped
from engine.printing.equations import Line, Section, broken
from engine.printing.maths import GREEK, Math

ABOVE = dict(zip("0123456789()+−⊤′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾⁺⁻ᵀ′", strict=True))
BELOW = dict(zip("0123456789,", "₀₁₂₃₄₅₆₇₈₉,", strict=True))
ASCII = str.maketrans(
    {letter: name for name, letter in GREEK.items()}
    | dict(zip("−·×∂≈′⊤⋮", "-*xd~'T:", strict=True))
    | {"ŷ": "yhat", "⊙": ".*", "⋯": "...", "∞": "inf", "√": "sqrt"}
)


@lru_cache(maxsize=4096)
def as_line(m: Math, ascii_only: bool = False) -> str:
    return _block(m, ascii_only)[0]


def _block(m: Math, ascii_only: bool) -> list[str]:
    """Lines of equal length. A matrix has several, and all else is level with its middle."""
    parts = [_block(part, ascii_only) for part in m.parts]

    def held(i: int) -> list[str]:
        inner = m.parts[i].parts if m.parts[i].kind in ("row", "group") else [m.parts[i]]
        is_loose = any(part.kind in ("sign", "fraction") for part in inner)
        return _beside([["("], parts[i], [")"]]) if is_loose else parts[i]

    match m.kind:
        case "row" | "group":
            kinds = [part.kind for part in m.parts]
            for i in range(1, len(kinds)):  # a product without a sign needs a space
                if {kinds[i - 1], kinds[i]}.isdisjoint(["sign", "mark"]) and m.kind == "row":
                    parts[i] = _beside([[" "], parts[i]])
            return _beside(parts)
        case "brackets":
            return _beside([["("], parts[0], [")"]])
        case "fraction":
            return _beside([held(0), ["/"], held(1)])
        case "root":
            return _beside([["sqrt(" if ascii_only else "√("], parts[0], [")"]])
        case "scripts":
            below = _script(parts[1][0], {} if ascii_only else BELOW, "_")
            above = _script(parts[2][0], {} if ascii_only else ABOVE, "^")
            return _beside([parts[0], [below + above]])
        case "matrix":
            rows = [[as_line(cell, ascii_only) for cell in cells.parts] for cells in m.parts]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            return [f"[{'  '.join(map(str.rjust, cells, widths))}]" for cells in rows]
    text = m.text.translate(ASCII) if ascii_only else m.text
    return [text if m.kind != "sign" else ", " if text == "," else f" {text} "]


def _script(text: str, small: dict[str, str], mark: str) -> str:
    if all(c in small for c in text) or text == "'":
        return "".join(small.get(c, c) for c in text)
    return mark + (text if text.isalnum() or text[0] + text[-1] == "()" else f"({text})")


def _beside(blocks: Sequence[list[str]]) -> list[str]:
    height = max(map(len, blocks), default=1)
    lines = [""] * height
    for block in blocks:
        top = (height - 1) // 2 - (len(block) - 1) // 2
        for i in range(height):
            lines[i] += block[i - top] if 0 <= i - top < len(block) else " " * len(block[0])
    return lines


def equation_lines(line: Line, ascii_only: bool = False) -> list[str]:
    lines = wrapped(f"{line.words}:") if line.words else []
    left = f"  {as_line(line.sides[0], ascii_only)}"
    for side in broken(line, lambda m: len(as_line(m, ascii_only)), WIDTH - 3):
        block = _beside([[left], _block(side, ascii_only)])
        lines += [text.rstrip() for text in block] + [""] * (len(block) > 1)
        left = " " * len(left)
    return lines


def document(sections: Sequence[Section]) -> list[str]:
    """In ASCII, if the terminal lacks the symbols."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    ascii_only = b"?" in "∂δŷ⊙⁽".encode(encoding, "replace")
    lines: list[str] = []
    for section in sections:
        lines += ["", section.title, "-" * len(section.title)]
        for line in section.lines:
            lines += equation_lines(line, ascii_only)
        lines = lines[:-1] if not lines[-1] else lines
    return lines[1:]
