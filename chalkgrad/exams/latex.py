"""An exam and its key as LaTeX."""

from collections.abc import Iterable, Sequence

from markdown_it.tree import SyntaxTreeNode as Node

from chalkgrad.exams import prose
from chalkgrad.exams.contents import FIGURE, ExamCopy, WrongWay, points_text
from chalkgrad.exams.file import Exam, ExamQuestion, Part
from chalkgrad.worksheets import latex_page
from chalkgrad.worksheets.pages import Block, Copy, Phrase, in_rows
from engine.figures.figure import Figure
from engine.figures.tikz import as_tikz
from engine.printing import latex
from engine.printing.equations import Section
from engine.printing.maths import Math, row

PREAMBLE = rf"""{latex_page.PREAMBLE}\usepackage{{amssymb,longtable}}
\geometry{{bottom=18mm,footskip=8mm}}
{latex.FIT}\makeatletter
\newcommand{{\foot}}[1]{{\def\@oddfoot{{\small #1\hfill Page \thepage}}\setcounter{{page}}{{1}}}}
\makeatother
% A question starts on a new page if less than a third of this one is left.
\newcommand{{\keeproom}}{{\par\penalty0\ifdim\dimexpr\pagegoal-\pagetotal<0.33\textheight\newpage\fi}}
\newcommand{{\ruled}}[1]{{\par\vspace{{2mm}}\hspace*{{8mm}}#1\dotfill\hbox{{}}\par}}
"""


def document(title: str, copies: Sequence[str]) -> str:
    body = "\\clearpage\n".join(copies)
    return f"{PREAMBLE}\\begin{{document}}\n{body}\\end{{document}}\n"


def _title(markdown: str) -> str:
    return prose.as_latex(prose.inline(markdown))


class Latex:
    """The `Format` that writes each piece of an exam as LaTeX."""

    def opening(self, exam: Exam, copy: ExamCopy, is_key: bool) -> str:
        title = _title(exam.title) + (": key" if is_key else "")
        which = f"Copy {copy.number}, code {copy.code}"
        numbers = " & ".join(str(question.number) for question in exam.questions)
        points = " & ".join(f"{question.points:.4g}" for question in exam.questions)
        count = len(exam.questions) + 1
        table = (
            f"\\begin{{tabular}}[b]{{|l|{'c|' * count}}}\\hline\n"
            f"Question & {numbers} & Total \\\\\\hline\n"
            f"Points & {points} & {exam.points:.4g} \\\\\\hline\n"
            f"Earned {'&' * count} \\\\\\hline\n\\end{{tabular}}"
        )
        return (
            f"\\foot{{{which}}}{{\\LARGE\\bfseries {title}}}\\hfill {which}\\par\\hrule\n\n"
            f"Name: {latex_page.name_of(copy.student)}\\hfill {table}\n"
        )

    def prose(self, nodes: Iterable[Node]) -> str:
        return prose.as_latex(nodes)

    def question(self, question: ExamQuestion) -> str:
        title = f"{question.number}. {_title(question.title)}"
        points = f"\\textmd{{{points_text(question.points)}}}"
        return f"\\keeproom\\subsection*{{{title}\\hfill{points}}}\n"

    def flow(self, items: Sequence[Sequence[Phrase]], is_small: bool = False) -> str:
        start = "\\textbullet~" if is_small else ""
        text = latex_page.BETWEEN.join(start + latex_page.inline(item) for item in items)
        return f"{{\\small {text}\\par}}\n" if is_small else f"{text}\n\n"

    def figure(self, figure: Figure) -> str:
        return f"{{\\centering {as_tikz(figure, *FIGURE[:2])}\\par}}\n"

    def part(self, part: Part, answer: str) -> str:
        points = f"\\mbox{{[{points_text(part.points)}]}}"
        task = f"\\textbf{{({part.letter})}}~{_title(part.text)}\\hfill{points}"
        start = (
            "\\par\\medskip\\begin{minipage}{\\linewidth}\\raggedright\\setlength{\\parskip}{2mm}"
        )
        return f"{start}\n{task}\n\n{self.prose(part.more)}{answer}\\end{{minipage}}\n"

    def blanks(self, copy: Copy, blocks: list[Block], is_key: bool) -> str:
        return "".join(f"{latex_page.blanks(copy, each, is_key)}\n\n" for each in in_rows(blocks))

    def lines(self, count: int, label: Math | None = None) -> str:
        first = latex_page.inline([row(label, "=")]) if label else ""
        return f"\\ruled{{{first}}}\n" + "\\ruled{}\n" * (count - 1)

    def working(self, sections: Sequence[Section]) -> str:
        lines = "".join(latex.fitted(line) for section in sections for line in section.lines)
        body = f"{{\\small\\setlength{{\\parskip}}{{0pt}}{lines}\\par}}\n"
        return f"\\subsubsection*{{The working}}\n{body}"

    def wrong_ways(self, rows: Sequence[WrongWay]) -> str:
        lines = [
            r"\subsubsection*{For marking on paper}",
            r"{\small\begin{longtable}{p{0.3\linewidth}p{0.22\linewidth}p{0.4\linewidth}}",
            r"This answer & Means & These then follow \\\hline\noalign{\smallskip}\endhead",
        ]
        for first, words, later in rows:
            following = self.flow([[answer] for answer in later]).strip()
            cells = latex_page.inline([first]), latex_page.inline(words), following
            line = " & ".join(rf"\raggedright {cell}" for cell in cells)
            lines.append(rf"{line} \tabularnewline[1mm]\hline\noalign{{\smallskip}}")
        return "\n".join([*lines, "\\end{longtable}}\n"])
