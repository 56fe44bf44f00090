"""A worksheet as Moodle XML: one category, with a cloze question for each copy.

Moodle reads {1:NUMERICAL:=answer:tolerance} anywhere in a question's HTML as a field, and
typesets what stands between \\( and \\). No text that a user wrote goes into that HTML unless it
is typeset, which escapes it.
"""

import base64
from collections.abc import Sequence
from html import escape

from chalkgrad.worksheets.latex_page import inline
from chalkgrad.worksheets.pages import Answer, Block, Copy, Phrase
from engine.figures.choosing import best_figure
from engine.figures.contents import Contents
from engine.figures.svg import as_svg
from engine.formatting import plain
from engine.printing import latex


def document(title: str, questions: Sequence[str]) -> str:
    category = escape(plain(title).replace("/", "//"))  # a single / starts a sub-category
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<quiz>\n<question type="category"><category>'
        f"<text>$course$/top/{category}</text></category></question>\n{''.join(questions)}</quiz>\n"
    )


def question(copy: Copy) -> str:
    name = f"Copy {copy.number:03} ({copy.code}) {plain(copy.student)}".strip()
    parts = [_paragraph(copy.givens()), _paragraph(copy.formulas())]
    parts += ['<p><img src="@@PLUGINFILE@@/figure.svg" alt="The formulas above, as a figure"></p>']
    parts += ["<ul>", *(f"<li>{_maths(item)}</li>" for item in copy.instructions()), "</ul>"]
    parts += [_fields(block) for block in copy.blocks()]
    figure = base64.b64encode(
        as_svg(best_figure(Contents(copy.solution, "givens"))).encode()
    ).decode()
    return (
        f'<question type="cloze">\n<name><text>{escape(name)}</text></name>\n'
        f'<questiontext format="html"><text>{escape("".join(parts))}</text>\n'
        f'<file name="figure.svg" path="/" encoding="base64">{figure}</file></questiontext>\n'
        f'<generalfeedback format="html"><text>{escape(latex.html(copy.solution.sections))}</text>'
        "</generalfeedback>\n</question>\n"
    )


def _maths(phrases: Sequence[Phrase]) -> str:
    return escape(inline(phrases, r"\( \)"))


def _paragraph(phrases: Sequence[Phrase]) -> str:
    return f"<p>{'&emsp; '.join(_maths([phrase]) for phrase in phrases)}</p>\n"


def _fields(block: Block) -> str:
    def field(answer: Answer) -> str:
        return f"<td>{{1:NUMERICAL:={answer.value:.14g}:{answer.tolerance:g}}}</td>"

    rows = ["".join(map(field, answers)) for answers in block.rows]
    rows[0] = f'<th rowspan="{len(rows)}">{_maths([block.label])} =</th>{rows[0]}'
    return f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>\n"
