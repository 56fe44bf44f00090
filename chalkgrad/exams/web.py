"""An exam and its key as web pages, to print."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib import resources

from markdown_it.tree import SyntaxTreeNode as Node

from chalkgrad.exams import prose
from chalkgrad.exams.contents import FIGURE, ExamCopy, WrongWay, points_text
from chalkgrad.exams.file import Exam, ExamQuestion, Part
from chalkgrad.worksheets import web_page
from chalkgrad.worksheets.pages import Block, Copy, Phrase
from engine.figures.figure import FONT, Figure
from engine.figures.svg import as_svg
from engine.printing import mathml
from engine.printing.equations import Section
from engine.printing.maths import Math, row
from engine.support.formatting import plain

LARGEST_FIGURE_TEXT = 10  # in points. A small figure is enlarged no further


def document(title: str, articles: Sequence[str], has_font: bool = True) -> str:
    """A whole web page, with an <article> for each of `articles`.

    A page with no matrices can do without the maths font, which is most of its size: pass
    `has_font=False`.
    """
    style = mathml.style() if has_font else ""
    style += resources.files(__package__).joinpath("exam.css").read_text("utf-8")
    body = "".join(f"<article>\n{article}\n</article>\n" for article in articles)
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<link rel="icon" href="data:,">\n<title>{escape(plain(title))}</title>\n'
        f"<style>{style}</style>\n</head>\n<body>\n{body}</body>\n</html>\n"
    )


def title_html(markdown: str) -> str:
    return prose.as_html(prose.inline(markdown))


class Web:
    """The `Format` that writes each piece of an exam as HTML."""

    def opening(self, exam: Exam, copy: ExamCopy, is_key: bool) -> str:
        title = title_html(exam.title) + (": key" if is_key else "")
        name = escape(plain(copy.student)) or '<span class="rule"></span>'
        points = [*(question.points for question in exam.questions), exam.points]
        rows = {
            "Question": [*(str(question.number) for question in exam.questions), "Total"],
            "Points": [f"{each:.4g}" for each in points],
            "Earned": [""] * (len(exam.questions) + 1),
        }
        table = "".join(
            f"<tr><th>{heading}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
            for heading, cells in rows.items()
        )
        return (
            f"<header><h1>{title}</h1>"
            f"<p><b>Copy {copy.number}</b> · code {copy.code}</p></header>\n"
            f'<div class="cover"><p class="student">Name: {name}</p><table>{table}</table></div>'
        )

    def prose(self, nodes: Iterable[Node]) -> str:
        return prose.as_html(nodes)

    def question(self, question: ExamQuestion) -> str:
        points = f'<span class="points">{points_text(question.points)}</span>'
        return f"<h2><span>{question.number}. {title_html(question.title)}</span>{points}</h2>"

    def flow(self, items: Sequence[Sequence[Phrase]], is_small: bool = False) -> str:
        spans = " ".join(f"<span>{web_page.inline(item)}</span>" for item in items)
        return f'<p class="flow{" notes" if is_small else ""}">{spans}</p>'

    def figure(self, figure: Figure) -> str:
        *_, full_height = figure.bounds()
        height = full_height * min(figure.scale_in(*FIGURE[:2]), LARGEST_FIGURE_TEXT / FONT)
        return f'<figure style="--height:{height:.0f}pt">{as_svg(figure, has_ids=False)}</figure>'

    def part(self, part: Part, answer: str) -> str:
        points = f'<span class="points">[{points_text(part.points)}]</span>'
        task = f"<b>({part.letter})</b><span>{title_html(part.text)}</span>{points}"
        below = f'<div class="answer">{self.prose(part.more)}{answer}</div>'
        return f'<div class="part"><p class="task">{task}</p>{below}</div>'

    def blanks(self, copy: Copy, blocks: list[Block], is_key: bool) -> str:
        return web_page.blanks(copy, blocks, is_key)

    def lines(self, count: int, label: Math | None = None) -> str:
        first = web_page.inline([row(label, "=")]) if label else ""
        return f'<div class="ruled">{first}</div>' + '<div class="ruled"></div>' * (count - 1)

    def working(self, sections: Sequence[Section]) -> str:
        lines = (line for section in sections for line in section.lines)
        body = "".join(map(mathml.line_html, lines))
        return f'<h3>The working</h3><div class="working">{body}</div>'

    def wrong_ways(self, rows: Sequence[WrongWay]) -> str:
        body = "".join(
            f"<tr><td>{web_page.inline([first])}</td><td>{web_page.inline(words)}</td>"
            f"<td>{self.flow([[answer] for answer in later])}</td></tr>"
            for first, words, later in rows
        )
        headings = "<tr><th>This answer</th><th>Means</th><th>These then follow</th></tr>"
        table = f'<table class="wrong"><thead>{headings}</thead>{body}</table>'
        return f"<h3>For marking on paper</h3>{table}"
