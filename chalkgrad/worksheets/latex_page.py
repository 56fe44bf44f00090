"""Sheets and keys as LaTeX, for pdflatex or LuaLaTeX."""

from collections.abc import Sequence

from chalkgrad.worksheets.pages import (
    BLANK_WIDTH,
    PAGE_WIDTH,
    POINTS_IN_MM,
    Answer,
    Block,
    Copy,
    Phrase,
    unbroken,
)
from chalkgrad.worksheets.roster import Student
from engine.figures.tikz import as_tikz
from engine.printing.latex import as_latex, as_text
from engine.printing.maths import numeral
from engine.support.callers import warn
from engine.support.formatting import plain

BETWEEN = "\\hspace{1em}\n"
PREAMBLE = rf"""\documentclass[10pt]{{article}}
\usepackage[margin=12mm]{{geometry}}
\usepackage{{amsmath,graphicx,iftex,tikz}}
\ifPDFTeX\usepackage[T1]{{fontenc}}\IfFileExists{{lmodern.sty}}{{\usepackage{{lmodern}}}}{{}}\fi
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
    return f"{PREAMBLE}\\begin{{document}}\n{body}\\end{{document}}\n"


def sheet(copy: Copy) -> str:
    parts = [_flow(copy.givens()), _flow(copy.formulas())]
    figure = copy.figure()
    if figure:
        picture = as_tikz(
            figure, PAGE_WIDTH * POINTS_IN_MM, 0.85 * copy.room_for_figure * POINTS_IN_MM
        )
        parts.append(f"{{\\centering {picture}\\par}}")
    parts += [BETWEEN.join(rf"\textbullet~{inline(item)}" for item in copy.instructions())]
    return _page(copy, as_text(copy.title), [*parts, *_table(copy, is_key=False)])


def key(copy: Copy) -> str:
    parts = [_flow(copy.givens()), *_table(copy, is_key=True)]
    parts += [_flow([rf"\textbf{{{title}:}}", *steps]) for title, steps in copy.working()]
    return _page(copy, r"Key: each answer, $\pm$ its tolerance", parts)


def name_of(student: Student) -> str:
    """The name, or a line to write it on. LuaLaTeX has letters that pdflatex lacks."""
    name = as_text(plain(student))
    if "(U+" not in name:
        return name or r"\rule{90mm}{0.2mm}"
    warn(
        "pdflatex lacks the letters of some names, which show as (U+...). Run lualatex for Latin "
        "letters such as ọ, or use .html for other scripts."
    )
    return rf"\ifPDFTeX {name}\else {as_text(plain(student), is_unicode=True)}\fi{{}}"


def _page(copy: Copy, title: str, parts: Sequence[str]) -> str:
    heading = rf"{{\Large\bfseries {title}}}\hfill\textbf{{Copy {copy.number}}}, code {copy.code}"
    return "\n\n".join([heading, rf"\vspace{{2mm}}Name: {name_of(copy.student)}", *parts]) + "\n"


def inline(phrases: Sequence[Phrase], between: str = "$ $") -> str:
    """Words and maths as running LaTeX text. `between` has the marks that open and close maths."""
    start, end = between.split()

    def written(phrase: Phrase) -> str:
        if isinstance(phrase, str):
            return phrase
        return " ".join(rf"{start}\displaystyle {as_latex(m)}{end}" for m in unbroken(phrase))

    return "\n".join(map(written, phrases))


def _flow(phrases: Sequence[Phrase]) -> str:
    return BETWEEN.join(inline([m]) for m in phrases)


def _table(copy: Copy, is_key: bool) -> list[str]:
    return [blanks(copy, blocks, is_key) for blocks in copy.table]


def blanks(copy: Copy, blocks: Sequence[Block], is_key: bool) -> str:
    def cell(answer: Answer) -> str:
        value, tolerance = (as_latex(numeral(copy.text(x))) for x in answer[1:])
        text = rf"\baselineskip=3.4mm\lineskip=0pt ${value}$\\$\pm {tolerance}$"
        return rf"\blank{{{text if is_key else ''}}}"

    def block(b: Block) -> str:
        rows = "".join(rf"\hbox{{{''.join(map(cell, answers))}}}" for answers in b.rows)
        return rf"\block{{{b.label_width:.0f}}}{{{inline([b.label])}}}{{{rows}}}"

    return "\\hspace{1.5mm}%\n".join(map(block, blocks))
