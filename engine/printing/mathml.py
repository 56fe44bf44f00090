"""Textbook notation as MathML, and as a web page.

Browsers stretch brackets only with a maths font. These are drawn as borders, so no font is needed.
"""

from collections.abc import Sequence
from functools import lru_cache
from html import escape

from engine.printing.equations import Line, Section, pieces, typeset_height, typeset_width
from engine.printing.maths import Math, row

PAGE_EMS = 38
STYLE = """
.line { break-inside: avoid; margin: 0 0 0.7em; }
.line p { margin: 0 0 0.15em; }
.equation { padding-left: 2.5em; text-indent: -1.5em; }
math { margin: 0.2em 0; text-indent: 0; font: 1.15em "STIX Two Text", Cambria, "Times New Roman", serif; }
mi.symbol { font-style: italic; }
mi.bold { font-weight: bold; }
mi.text { white-space: pre; }
mtd { padding: 0.18em 0.4em; }
.tall { margin: 0 0.15em; padding: 0 0.2em; border: solid; border-width: 0 0.07em; border-radius: 0.45em / 50%; }
.root { border-top: 0.06em solid; padding: 0.05em 0.1em 0; }
"""  # noqa: E501
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
@page {{ margin: 18mm; }}
body {{ max-width: 48em; margin: 0 auto; padding: 0 0.8em; font: 11pt/1.35 Helvetica, Arial, sans-serif; }}
h2 {{ font-size: 1.2em; margin: 1.2em 0 0.4em; break-after: avoid; }}
@media screen {{ :root {{ color-scheme: light dark; }} .equation {{ overflow: auto hidden; }} }}
{style}</style>
</head>
<body>
<h1>{title}</h1>
{body}
</body>
</html>
"""  # noqa: E501


@lru_cache(maxsize=4096)
def as_mathml(m: Math) -> str:
    parts, text = [as_mathml(part) for part in m.parts], escape(m.text)
    match m.kind:
        case "symbol" | "bold" | "text":
            return f'<mi mathvariant="normal" class="{m.kind}">{text}</mi>'
        case "number":
            return f"<mn>{text}</mn>"
        case "sign" | "mark":
            left, right = (0, 0) if m.kind == "mark" else (0 if text == "," else 0.25, 0.25)
            left, right = (1, 1) if text == "and" else (left, right)
            return f'<mo lspace="{left}em" rspace="{right}em" stretchy="false">{text}</mo>'
        case "brackets" if typeset_height(m) > 1:
            return f'<mrow class="tall">{parts[0]}</mrow>'
        case "brackets":
            return f"<mrow><mtext>(</mtext>{parts[0]}<mtext>)</mtext></mrow>"
        case "fraction":
            return f"<mfrac>{parts[0]}{parts[1]}</mfrac>"
        case "root":
            return f'<mrow><mtext>√</mtext><mrow class="root">{parts[0]}</mrow></mrow>'
        case "scripts" if row(m.parts[2]).parts == (Math("mark", "′"),):  # it is raised already
            return f"<mrow>{parts[0]}{parts[2]}</mrow>"
        case "scripts":
            return f"<msubsup>{''.join(parts)}</msubsup>"
        case "matrix":
            rows = ("</mtd><mtd>".join(map(as_mathml, cells.parts)) for cells in m.parts)
            body = "".join(f"<mtr><mtd>{cells}</mtd></mtr>" for cells in rows)
            return f'<mrow class="tall"><mtable displaystyle="true">{body}</mtable></mrow>'
    return f"<mrow>{''.join(parts)}</mrow>"


def line_html(line: Line) -> str:
    """Each short side, and each piece of a long one, is an element. Lines break between them."""
    parts = [p for s in line.sides for p in (pieces(s) if typeset_width(s) > 17 else [s])]
    maths = "<wbr>".join(f'<math displaystyle="true">{as_mathml(part)}</math>' for part in parts)
    size = min(1, PAGE_EMS / max(map(typeset_width, parts)))
    style = f' style="font-size:{size:.2f}em"' * (size < 1)
    words = f"<p>{escape(line.words)}:</p>" if line.words else ""
    return f'<div class="line">{words}<div class="equation"{style}>{maths}</div></div>'


def document(title: str, sections: Sequence[Section]) -> str:
    blocks = (
        block
        for section in sections
        for block in (f"<h2>{escape(section.title)}</h2>", *map(line_html, section.lines))
    )
    return PAGE.format(title=escape(title), style=STYLE, body="\n".join(blocks))
