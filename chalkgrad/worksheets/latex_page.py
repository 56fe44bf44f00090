"""Sheets and keys as LaTeX, for pdflatex."""

from collections.abc import Sequence

from chalkgrad.worksheets.pages import BLANK_WIDTH, Answer, Block, Copy, Phrase, unbroken
from engine.callers import warn
from engine.formatting import plain
from engine.printing.latex import as_latex, as_text
from engine.printing.maths import Math, numeral

BETWEEN = "\\hspace{1em}\n"
PREAMBLE = rf"""\documentclass[10pt]{{article}}
\usepackage[margin=12mm]{{geometry}}
\usepackage[T1]{{fontenc}}
\usepackage{{amsmath}}
\IfFileExists{{lmodern.sty}}{{\usepackage{{lmodern}}}}{{}}
\pagestyle{{empty}}
\raggedright
\setlength{{\parskip}}{{2mm}}
\setlength{{\lineskip}}{{1mm}}
\setlength{{\lineskiplimit}}{{1mm}}
\setlength{{\fboxsep}}{{0pt}}
\newcommand{{\blank}}[1]{{\fbox{{\parbox[c][7.7mm]{{{BLANK_WIDTH - 0.4:.1f}mm}}{{%
  \centering\leavevmode #1}}}}}}
\newcommand{{\block}}[3]{{\mbox{{\makebox[#1mm][r]{{#2\,}}$\vcenter{{\offinterlineskip #3}}$}}}}
"""


def document(title: str, pages: Sequence[str]) -> str:
    body = "\\newpage\n".join(pages)
    return f"% {title}\n{PREAMBLE}\\begin{{document}}\n{body}\\end{{document}}\n"


def sheet(copy: Copy) -> str:
    assert copy.room_for_figure >= 0  # it refuses too many blanks
    parts = [_flow(copy.givens()), _flow(copy.formulas())]
    parts += [BETWEEN.join(rf"\textbullet~{inline(item)}" for item in copy.instructions())]
    return _page(copy, as_text(copy.title), [*parts, *_table(copy, is_key=False)])


def key(copy: Copy) -> str:
    parts = [_flow(copy.givens()), *_table(copy, is_key=True)]
    parts += [_flow([rf"\textbf{{{title}:}}", *steps]) for title, steps in copy.working()]
    return _page(copy, r"Key: each answer, $\pm$ its tolerance", parts)


def _page(copy: Copy, title: str, parts: Sequence[str]) -> str:
    words = [Math("text", word) for word in plain(copy.student).split()]
    name = " ".join(f"${as_latex(word)}$" for word in words) or r"\rule{110mm}{0.2mm}"
    if "(U+" in name:
        warn("pdflatex lacks the letters of some names, which show as (U+...): try .html.")
    heading = rf"{{\Large\bfseries {title}}}\hfill\textbf{{Copy {copy.number}}}, code {copy.code}"
    return "\n\n".join([heading, rf"\vspace{{2mm}}Name: {name}", *parts]) + "\n"


def inline(phrases: Sequence[Phrase], between: str = "$ $") -> str:
    """`between` holds the marks that open and close maths."""
    start, end = between.split()

    def written(phrase: Phrase) -> str:
        if isinstance(phrase, str):
            return phrase
        return " ".join(rf"{start}\displaystyle {as_latex(m)}{end}" for m in unbroken(phrase))

    return "\n".join(map(written, phrases))


def _flow(phrases: Sequence[Phrase]) -> str:
    return BETWEEN.join(inline([m]) for m in phrases)


def _table(copy: Copy, is_key: bool) -> list[str]:
    def cell(answer: Answer) -> str:
        value, tolerance = (as_latex(numeral(copy.text(x))) for x in answer[1:])
        return (
            r"\blank{"
            + rf"\baselineskip=3.4mm\lineskip=0pt ${value}$\\$\pm {tolerance}$" * is_key
            + "}"
        )

    def block(b: Block) -> str:
        rows = "".join(rf"\hbox{{{''.join(map(cell, answers))}}}" for answers in b.rows)
        return rf"\block{{{b.label_width:.0f}}}{{{inline([b.label])}}}{{{rows}}}"

    return ["\\hspace{1.5mm}%\n".join(map(block, blocks)) for blocks in copy.table]
