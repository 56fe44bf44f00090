"""A solution as Beamer slides: a few lines beside the figure, each result after a pause."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from engine.printing.equations import RELATIONS, Line, Section, broken
from engine.printing.latex import PREAMBLE, aligned, as_latex, as_text, sentence
from engine.printing.maths import DOTS, Math, height, joined, on_one_line, row, width
from engine.printing.unicode import sentence as plain_sentence

LINES = 18.5  # how many lines of text fit under a frame's title
EMS = 29  # the width of the text beside the figure
FULL_EMS = 43  # the width of the text in a frame with no figure
LEAST_LINES = 6  # a frame with one line that is lower than this is joined to its neighbour
LETTERS_IN_EM = 2.1
TITLE_EMS = 30
Figure = Callable[[Collection[str]], str]  # gives the figure's LaTeX, with these names marked
START = r"""\documentclass[aspectratio=169,10pt]{beamer}
\usefonttheme[onlymath]{serif}
\setbeamertemplate{navigation symbols}{}
\setbeamertemplate{footline}[frame number]
\setbeamersize{text margin left=6mm, text margin right=6mm}
% The text of a frame, made smaller if it is too tall.
\newsavebox{\steps}
\newcommand{\fitsteps}[1]{\sbox\steps{\parbox[b]{\linewidth}{#1}}%
  \ifdim\ht\steps>72mm\resizebox{!}{72mm}{\usebox\steps}\else\usebox\steps\fi}
"""


@dataclass
class BrokenLine:
    """A line of working, broken into rows that fit."""

    title: str  # the title of the line's section
    line: Line
    rows: list[Math]
    room: float
    has_pause: bool

    @property
    def height(self) -> float:
        """An estimate of the step's height, in lines of text."""
        letters = len(plain_sentence(self.line.words))
        words = math.ceil(letters / (LETTERS_IN_EM * self.room))
        left = height(self.line.sides[0])
        first, *others = map(height, self.rows)
        return words + max(left, first) + sum(others) + 0.35 * len(self.rows) + 0.5


def slides(title: str, sections: Sequence[Section], figure: Figure | None, overview: str) -> str:
    """Write a Beamer document. `overview` is the LaTeX of the large figure on the first frame."""
    room = EMS if figure else FULL_EMS
    steps = [step for section in sections for step in _steps(section, room)]
    first = f"\\begin{{frame}}{{{as_text(title)}}}\n\\centering\n{overview}\\end{{frame}}\n\n"
    if not overview:
        first = "\\begin{frame}\n\\titlepage\n\\end{frame}\n\n"
    frames = "".join(_frame(group, figure) for group in _grouped(steps))
    return (
        f"{START}{PREAMBLE}\\title{{{as_text(title)}}}\n\\date{{}}\n"
        f"\\begin{{document}}\n\n{first}{frames}\\end{{document}}\n"
    )


def _steps(section: Section, room: float) -> Iterator[BrokenLine]:
    """Yield a step for each line of a section.

    A line that is taller than a frame goes on in another step, from an = if it can.
    """
    for line in section.lines:
        step = BrokenLine(
            section.title, line, broken(line, width, room), room, line.result is not None
        )
        while step.height > LINES and step.rows[2:]:
            rows = step.rows
            fitting = [
                n for n in range(1, len(rows) - 1) if replace(step, rows=rows[:n]).height <= LINES
            ]
            cut = max(fitting or [1], key=lambda n: (rows[n].parts[0] in RELATIONS and n > 1, n))
            yield replace(step, rows=rows[:cut], has_pause=False)
            left = line.sides[0] if rows[cut].parts[0] in RELATIONS else DOTS
            rest = replace(line, words="", sides=[left, *line.sides[1:]])
            step = replace(step, line=rest, rows=rows[cut:])
        yield step


def _grouped(steps: list[BrokenLine]) -> list[list[BrokenLine]]:
    """The best way to cut the steps into frames: few, evenly filled, and none nearly empty."""
    # Dynamic programming: best[n] is the least cost of the first n steps, and their frames.
    best: list[tuple[float, list[list[BrokenLine]]]] = [(0, [])]
    for end in range(1, len(steps) + 1):
        choices = []
        for start in reversed(range(end)):
            group = steps[start:end]
            if group[1:] and sum(step.height for step in group) > LINES:
                break
            cost, frames = best[start]
            choices.append((cost + _cost(group), [*frames, group]))
        best.append(min(choices, key=lambda choice: choice[0]))
    return best[-1][1]


def _cost(group: list[BrokenLine]) -> float:
    """The penalty for a frame of these steps. It grows with empty space and mixed sections."""
    used = sum(step.height for step in group)
    cost = 1 + (1 - used / LINES) ** 2
    cost += 3 * (len({step.title for step in group}) - 1)
    if len(group) == 1 and used < LEAST_LINES:
        cost += 20
    return cost


def _frame(group: list[BrokenLine], figure: Figure | None) -> str:
    titles = list(dict.fromkeys(step.title for step in group))
    title = ", then ".join([titles[0], *(title.lower() for title in titles[1:])])
    results = [on_one_line(step.line.sides[0]) for step in group if step.line.name]
    results = [symbol for symbol in results if symbol != DOTS]
    if results and width(joined(",", results)) + len(title) / LETTERS_IN_EM < TITLE_EMS:
        title += f": ${as_latex(joined(',', results))}$"
    body = ""
    pictures = ""
    slide = 1
    for step in group:
        is_last = step is group[-1]
        following = slide + 2 if step.has_pause else slide
        body += f"\\uncover<{slide}->{{{_step(step, slide + 1)}}}%\n"
        if figure and (step.has_pause or is_last):
            last = "" if is_last else following - 1
            pictures += f"\\only<{slide}-{last}>{{{figure(step.line.marked)}}}%\n"
        slide = following
    body = f"\\fitsteps{{%\n{body}}}\n"
    if figure:
        body = (
            f"\\begin{{columns}}[T,onlytextwidth]\n\\begin{{column}}{{0.66\\textwidth}}\n{body}"
            f"\\end{{column}}\n\\begin{{column}}{{0.33\\textwidth}}\n\\centering\n{pictures}"
            "\\end{column}\n\\end{columns}\n"
        )
    return f"\\begin{{frame}}[t]{{{title}}}\n{body}\\end{{frame}}\n\n"


def _step(step: BrokenLine, slide: int) -> str:
    """Write a step in LaTeX. If it has a pause, its result appears on this slide of the frame."""
    texts = [as_latex(m) for m in step.rows]
    result = row(step.line.sides[-1]).parts
    last = step.rows[-1].parts
    if step.has_pause and last[-len(result) :] == result:
        before = as_latex(row(*last[: -len(result)]))
        texts[-1] = f"{before} \\uncover<{slide}->{{{{}}{as_latex(row(*result))}}}"
    words = f"{sentence(step.line.words)}:\n" if step.line.words else ""
    return f"{words}\\fit{{{aligned(as_latex(step.line.sides[0]), step.rows, texts)}}}"
