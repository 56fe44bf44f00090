"""Textbook notation as LaTeX: a fragment, a document, Beamer slides, and Markdown with maths.

The maths uses only what pdflatex with amsmath, MathJax, KaTeX and pandoc all know.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from html import escape

from engine.printing.equations import Line, Section, broken, typeset_height, typeset_width
from engine.printing.maths import DOTS, GREEK, Math

COMMANDS = {letter: f"\\{name} " for name, letter in GREEK.items()} | {
    "ο": "o", "ε": r"\varepsilon ", "ϵ": r"\epsilon ", "φ": r"\varphi ", "ϕ": r"\phi ",
    "ℓ": r"\ell ", "ŷ": r"\hat{y}", "∂": r"\partial ", "∞": r"\infty ", "⊤": r"\top ",
    "′": r"\prime ", "−": "-", "·": r"\cdot ", "×": r"\times ", "⊙": r"\odot ", "≈": r"\approx ",
    "⋯": r"\cdots ", "⋮": r"\vdots ", "|": r"\vert ", "[": r"\lbrack ", "]": r"\rbrack ",
    **{GREEK[name.lower()].upper(): f"\\{name} " for name in
       ("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Phi", "Psi", "Omega")},
}  # fmt: skip
# These go between the pieces of \text{...}, where the four readers would treat them differently.
IN_LABELS = {c: f"\\{c}" for c in "_%$#&{}"} | {
    "\\": r"\backslash ", "~": r"{\sim}", "*": r"{\ast}",
    "^": r"\hat{\phantom{x}}", "`": r"\grave{\phantom{x}}",
    "<": "{<}", ">": "{>}",
}  # fmt: skip
FRAGMENT_EMS, PAGE_EMS, SLIDE_EMS, SLIDE_LINES = 33, 43, 36, 16
PREAMBLE = r"""\usepackage[T1]{fontenc}
\usepackage{amsmath,graphicx}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
% An equation, made smaller if it is wider than the line.
\newcommand{\fit}[1]{\par\nopagebreak\vspace{0.3em}\sbox0{\quad$\displaystyle #1$}%
  \noindent\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi\par\vspace{0.7em}}
\setlength{\parindent}{0pt}
"""


def as_latex(m: Math, any_script: bool = False) -> str:
    """`any_script` keeps the letters that pdflatex has no font for."""
    parts = [as_latex(part, any_script) for part in m.parts]
    match m.kind:
        case "row" | "group":
            return " ".join(parts)
        case "brackets":
            return rf"\left( {parts[0]} \right)" if _is_tall(m) else f"({parts[0]})"
        case "fraction":
            return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"
        case "root":
            return rf"\sqrt{{{parts[0]}}}"
        case "scripts":
            marks = zip("_^", parts[1:], strict=True)
            return parts[0] + "".join(f"{mark}{{{text}}}" for mark, text in marks if text)
        case "matrix":
            rows = (" & ".join(as_latex(c, any_script) for c in cells.parts) for cells in m.parts)
            is_tall = any(map(_is_tall, m.parts))
            body = (" \\\\" + "[2ex]" * is_tall + "\n").join(rows).replace(r"\frac", r"\dfrac")
            return f"\\begin{{pmatrix}} {body} \\end{{pmatrix}}"
        case "sign" if m.text == "and":
            return r"\quad \text{and} \quad"
        case "bold":
            letter = COMMANDS.get(m.text, m.text).strip()
            return rf"\{'mathbf' if m.text.isascii() else 'boldsymbol'}{{{letter}}}"
        case "text" | "symbol" if m.kind == "text" or not (m.text.isascii() and m.text.isalpha()):
            return _label(m.text, any_script)
    return "".join(COMMANDS.get(c, c) for c in m.text).strip()


def _is_tall(m: Math) -> bool:
    return m.kind in ("fraction", "matrix") or any(map(_is_tall, m.parts))


def _label(text: str, any_script: bool) -> str:
    written = ""
    for c in unicodedata.normalize("NFC", text):
        is_latin = c < "\u017f" and unicodedata.normalize("NFD", c)[0].isascii()
        shown = c if is_latin or any_script or c in "ßøØæÆłŁ" else f"(U+{ord(c):04X})"
        written += (IN_LABELS | COMMANDS).get(c) or f"\\text{{{shown}}}"
    while (shorter := re.sub(r"(\\text\{[^{}]*)\}\\text\{", r"\1", written)) != written:
        written = shorter
    return written.strip()


def _rows(line: Line, room: float) -> list[Math]:
    return broken(line, typeset_width, room)


def _aligned(line: Line, rows: Sequence[Math], any_script: bool = False) -> str:
    left, *right = (as_latex(m, any_script) for m in (line.sides[0], *rows))
    if len(right) == 1:
        return f"{left} {right[0]}"
    indents = ["" if m.parts[0].text in "=≈" else r"\quad {}" for m in rows]
    body = " \\\\\n".join(f"&{indent}{text}" for indent, text in zip(indents, right, strict=True))
    return f"\\begin{{aligned}}\n{left} {body}\n\\end{{aligned}}"


def _written(sections: Sequence[Section], heading: str, display: str, room: float) -> str:
    blocks = []
    for section in sections:
        blocks.append(heading % section.title)
        for line in section.lines:
            maths = _aligned(line, _rows(line, room), any_script="$$" in display)
            blocks.append((f"{line.words}:\n" if line.words else "") + display % maths)
    return "\n\n".join(blocks) + "\n"


def fragment(sections: Sequence[Section]) -> str:
    return _written(sections, r"\subsection*{%s}", "\\[\n%s\n\\]", FRAGMENT_EMS)


def markdown(sections: Sequence[Section]) -> str:
    return _written(sections, "### %s", "\n$$\n%s\n$$", PAGE_EMS)


def html(sections: Sequence[Section]) -> str:
    """For a page that typesets with MathJax, as Moodle does."""
    blocks = []
    for section in sections:
        blocks.append(f"<h4>{escape(section.title)}</h4>")
        for line in section.lines:
            maths = escape(_aligned(line, _rows(line, PAGE_EMS), any_script=True))
            blocks.append(f"<p>{escape(line.words)}{':' * bool(line.words)} \\[{maths}\\]</p>")
    return "\n".join(blocks)


def document(title: str, sections: Sequence[Section]) -> str:
    body = _written(sections, r"\subsection*{%s}", r"\fit{%s}", PAGE_EMS)
    return (
        "\\documentclass[11pt]{article}\n\\usepackage[margin=2cm]{geometry}\n"
        f"{PREAMBLE}\\raggedbottom\n\\begin{{document}}\n\\section*{{{title}}}\n\n"
        f"{body}\\end{{document}}\n"
    )


def slides(sections: Sequence[Section]) -> str:
    frames = "".join(
        f"\\begin{{frame}}[t]{{{section.title}}}\n{body}\\end{{frame}}\n\n"
        for section in sections
        for body in _balanced(section)
    )
    return (
        "\\documentclass[aspectratio=169]{beamer}\n\\usefonttheme[onlymath]{serif}\n"
        f"\\setbeamertemplate{{navigation symbols}}{{}}\n{PREAMBLE}"
        f"\\begin{{document}}\n\n{frames}\\end{{document}}\n"
    )


def _balanced(section: Section) -> list[str]:
    """As few frames as it needs, filled evenly."""
    return min((list(_frames(section, lines)) for lines in range(10, SLIDE_LINES + 1)), key=len)


def _frames(section: Section, room: int) -> Iterator[str]:
    """An equation stays on one frame, unless it is taller than a frame."""
    body, used = "", 0.0
    for line in section.lines:
        rows, words = _rows(line, SLIDE_EMS), f"{line.words}:\n" if line.words else ""
        while rows:
            heights = [max(typeset_height(m), typeset_height(line.sides[0])) + 0.5 for m in rows]
            start = -(-len(words) // 75) + 0.7
            if body and used + start + sum(heights) > room:
                yield body
                body, used = "", 0.0
            n = max(1, sum(start + sum(heights[: i + 1]) <= SLIDE_LINES for i in range(len(rows))))
            body += f"{words}\\fit{{{_aligned(line, rows[:n])}}}\n"
            rows, words, used = rows[n:], "", used + start + sum(heights[:n])
            line = Line("", [DOTS])  # the rest goes on from there
    yield body
