"""Sheets and keys as LaTeX, for pdflatex or LuaLaTeX."""

from collections.abc import Sequence

from chalkgrad.worksheets.pages import (
    BLANK_HEIGHT,
    BLANK_WIDTH,
    GAP,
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

BETWEEN = "\\hspace{1em}\n"  # the gap between items that share a line
FIGURE_SHARE = 0.85  # how much of the height that is free for a figure it may take

# In millimetres. The inside of a blank leaves room for its frame.
MARGIN = 12
BLANK_INSIDE_WIDTH = BLANK_WIDTH - 0.4
BLANK_INSIDE_HEIGHT = BLANK_HEIGHT - 0.3
KEY_LINE = 3.4  # so that an answer and its tolerance fit one blank
BETWEEN_BLOCKS = 1.5
BETWEEN_LINES = 1  # at least, even if they hold tall formulas
NAME_LINE = r"\rule{90mm}{0.2mm}"  # for a student to write a name on

# \blank{text} is a framed box for one answer.
# \block{label width in mm}{label}{rows} puts a label to the left of some rows of blanks.
PREAMBLE = rf"""\documentclass[10pt]{{article}}
\usepackage[margin={MARGIN}mm]{{geometry}}
\usepackage{{amsmath,graphicx,iftex,tikz}}
\ifPDFTeX\usepackage[T1]{{fontenc}}\IfFileExists{{lmodern.sty}}{{\usepackage{{lmodern}}}}{{}}\fi
\pagestyle{{empty}}
\raggedright
\setlength{{\parskip}}{{{GAP}mm}}
\setlength{{\lineskip}}{{{BETWEEN_LINES}mm}}
\setlength{{\lineskiplimit}}{{{BETWEEN_LINES}mm}}
\setlength{{\fboxsep}}{{0pt}}
\newcommand{{\blank}}[1]{{\fbox{{\parbox[c][{BLANK_INSIDE_HEIGHT:.1f}mm]{{{BLANK_INSIDE_WIDTH:.1f}mm}}{{%
  \centering\leavevmode #1}}}}}}
\newcommand{{\block}}[3]{{\mbox{{\makebox[#1mm][r]{{#2\,}}$\vcenter{{\offinterlineskip #3}}$}}}}
"""


def document(title: str, pages: Sequence[str]) -> str:
    """Join pages into a whole LaTeX file. The title is unused, since each page has its own."""
    body = "\\newpage\n".join(pages)
    return f"{PREAMBLE}\\begin{{document}}\n{body}\\end{{document}}\n"


def sheet(copy: Copy) -> str:
    """Write the page that a student fills in."""
    parts = [_flow(copy.givens()), _flow(copy.formulas())]
    figure = copy.figure()
    if figure:
        width = PAGE_WIDTH * POINTS_IN_MM
        height = FIGURE_SHARE * copy.room_for_figure * POINTS_IN_MM
        picture = as_tikz(figure, width, height)
        parts.append(f"{{\\centering {picture}\\par}}")
    parts += [BETWEEN.join(rf"\textbullet~{inline(item)}" for item in copy.instructions())]
    return _page(copy, as_text(copy.title), [*parts, *_table(copy, is_key=False)])


def key(copy: Copy) -> str:
    """Write the teacher's page for a copy, with its answers and the working."""
    parts = [_flow(copy.givens()), *_table(copy, is_key=True)]
    parts += [_flow([rf"\textbf{{{title}:}}", *steps]) for title, steps in copy.working()]
    return _page(copy, r"Key: each answer, $\pm$ its tolerance", parts)


def name_of(student: Student) -> str:
    """Write a student's name, or a line to write it on if there is none.

    A name with letters that pdflatex lacks is written twice, so that LuaLaTeX can show them.
    """
    name = as_text(plain(student))
    if "(U+" not in name:  # `as_text` writes a letter that pdflatex lacks as (U+...)
        return name or NAME_LINE
    warn(
        "pdflatex lacks the letters of some names, which show as (U+...). Run lualatex for Latin "
        "letters such as ọ, or use .html for other scripts."
    )
    return rf"\ifPDFTeX {name}\else {as_text(plain(student), is_unicode=True)}\fi{{}}"


def _page(copy: Copy, title: str, parts: Sequence[str]) -> str:
    """Write a heading and the student's name, and then each part as a paragraph."""
    heading = rf"{{\Large\bfseries {title}}}\hfill\textbf{{Copy {copy.number}}}, code {copy.code}"
    name = rf"\vspace{{{GAP}mm}}Name: {name_of(copy.student)}"
    return "\n\n".join([heading, name, *parts]) + "\n"


def inline(phrases: Sequence[Phrase], delimiters: str = "$ $") -> str:
    """Words and maths as running LaTeX text. The two `delimiters` open and close maths."""
    start, end = delimiters.split()

    def written(phrase: Phrase) -> str:
        if isinstance(phrase, str):
            return phrase
        return " ".join(rf"{start}\displaystyle {as_latex(m)}{end}" for m in unbroken(phrase))

    return "\n".join(map(written, phrases))


def _flow(phrases: Sequence[Phrase]) -> str:
    """Write phrases one after another, with a gap between them."""
    return BETWEEN.join(inline([m]) for m in phrases)


def _table(copy: Copy, is_key: bool) -> list[str]:
    """Write all of a copy's blanks, as one paragraph for each group of blocks."""
    return [blanks(copy, blocks, is_key) for blocks in copy.table]


def blanks(copy: Copy, blocks: Sequence[Block], is_key: bool) -> str:
    """Write blocks of blanks side by side. In a key, each holds its answer and tolerance."""

    def cell(answer: Answer) -> str:
        value = as_latex(numeral(copy.text(answer.value)))
        tolerance = as_latex(numeral(copy.text(answer.tolerance)))
        text = rf"\baselineskip={KEY_LINE}mm\lineskip=0pt ${value}$\\$\pm {tolerance}$"
        return rf"\blank{{{text if is_key else ''}}}"

    def block(b: Block) -> str:
        rows = "".join(rf"\hbox{{{''.join(map(cell, answers))}}}" for answers in b.rows)
        return rf"\block{{{b.label_width:.0f}}}{{{inline([b.label])}}}{{{rows}}}"

    return f"\\hspace{{{BETWEEN_BLOCKS}mm}}%\n".join(map(block, blocks))
