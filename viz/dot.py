"""A Scene in Graphviz's DOT language."""

import html
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from graphviz import Digraph

from engine.figures.figure import (
    BLUE,
    COLOURS,
    FILLS,
    FONT,
    GREY,
    LINE,
    MARKED_FILL,
    MARKED_LINE,
    ORANGE,
    PALE,
)
from engine.figures.svg import FONTS, MONOSPACE
from viz.levels.placing import label_position
from viz.scene import Box, Cell, Link, Role, Scene, text_width

TEXT = COLOURS | {"local": "#6b3fa0"}
LOOKS: dict[Role, tuple[str, str, int]] = {  # fill, outline, and its thickness
    "input": (FILLS["input"], "", 1),
    "parameter": (FILLS["parameter"], "rounded", 1),
    "inner": (FILLS["inner"], "rounded", 1),
    "result": (FILLS["result"], "rounded", 3),
    "folded": (FILLS["inner"], "dashed", 1),
    "off": (FILLS["off"], "rounded,dashed", 1),
}
LEGEND: dict[Role, str] = {
    "input": "input",
    "parameter": "parameter",
    "result": "result",
    "off": "off",
}
# For each direction, the compass points at which a link leaves one box and enters the next.
PORTS = {"LR": "ew", "RL": "we", "TB": "sn", "BT": "ns"}


@dataclass
class Moment:
    """What differs from one frame of a walk to the next, on the same layout."""

    lit: Collection[Box | Link] = ()
    texts: Mapping[str, str] = field(default_factory=dict)  # by slot
    widths: Mapping[str, float] = field(default_factory=dict)  # by slot, to hold the layout still
    caption: Sequence[str] = ()
    caption_width: int = 0  # in characters


def fill(graph: Digraph, scene: Scene, moment: Moment) -> Digraph:
    """Add a scene's boxes, links and legend to a Graphviz graph, and return that graph."""
    graph.attr(rankdir=scene.direction, nodesep="0.4", ranksep="0.3", pad="0.12")
    graph.attr(fontname=FONTS, fontsize=str(FONT), label=_legend(scene, moment))
    if scene.boxes[0].position:
        graph.attr(layout="neato", inputscale="72", outputorder="edgesfirst")
        graph.attr(splines="true" if scene.curved else "line", esep="+12")
    graph.attr("node", shape="box", margin="0.06,0.04", height="0.3", width="0.4")
    for kind in ("node", "edge"):
        graph.attr(kind, fontname=FONTS, fontsize=str(FONT), color=GREY)
    graph.attr("edge", arrowsize="0.7")
    ids = element_ids(scene)
    for box in scene.boxes:
        place = "{:.0f},{:.0f}!".format(*box.position) if box.position else None
        if box.role == "wire":
            size = {"width": f"{box.width / 72:.2f}", "height": f"{box.height / 72:.2f}"}
            look = {"class": "wire", "fixedsize": "true", "penwidth": "0.4", **size}
            graph.node(ids[box], "", pos=place, **look)
            continue
        colour, outline, thickness = LOOKS[box.role]
        is_lit = box in moment.lit
        graph.node(
            ids[box],
            _table(box.rows, moment, greyed=box.role == "off"),
            id=ids[box],
            style=f"filled,{outline}".rstrip(","),
            fillcolor=MARKED_FILL if is_lit else colour,
            color=MARKED_LINE if is_lit else None,
            penwidth=str(thickness),
            width=f"{box.width / 72:.2f}" if box.width else None,
            pos=place,
        )
    for link in scene.links:
        look = _link_look(link)
        if link in moment.lit:
            look |= {"color": MARKED_LINE, "penwidth": "2.5"}
        if scene.sided:
            look["tailport"], look["headport"] = tuple(PORTS[scene.direction])
        if link.label and scene.sided:  # neato would drop a label anywhere near its edge
            place = "{:.0f},{:.0f}!".format(*label_position(link, scene.direction))
            tag = {"id": f"{ids[link]}_label", "shape": "plain", "pos": place, "class": "label"}
            graph.node(tag["id"], _table([[link.label]], moment), **tag)
        elif link.label:
            look["label"] = _table([[link.label]], moment)
        graph.edge(ids[link.source], ids[link.target], id=ids[link], **look)
    return graph


def element_ids(scene: Scene) -> dict[Box | Link, str]:
    ids: dict[Box | Link, str] = {box: f"n{i}" for i, box in enumerate(scene.boxes)}
    ids.update((link, f"k{i}") for i, link in enumerate(scene.links))
    return ids


def _link_look(link: Link) -> dict[str, str]:
    look = {} if link.arrow else {"arrowhead": "none"}
    if link.weight is not None:
        look["color"] = (BLUE if link.weight >= 0 else ORANGE) + "90"
        look["style"] = "solid" if link.weight >= 0 else "dashed"
        look["penwidth"] = f"{0.3 + 2 * abs(link.weight):.1f}"
    if link.faded:
        look["color"] = PALE + ("" if link.weight is None else "50")
    return look


def _table(rows: list[list[Cell]], moment: Moment, greyed: bool = False) -> str:
    """Return rows of cells as an HTML table, which Graphviz takes as a label."""
    columns = max(map(len, rows))
    body = ""
    for row in rows:
        body += "<tr>"
        for cell in row:
            side = "right" if len(row) == 2 and cell is row[0] else "left"
            options = f' align="{side}"' if len(row) > 1 else f' colspan="{columns}"'
            if cell.slot in moment.widths:  # the title makes Graphviz keep the id in the SVG
                options = f' align="left" width="{moment.widths[cell.slot]:.0f}"'
                options += f' id="{cell.slot}" title=" "'
            shown = cell._replace(text=moment.texts.get(cell.slot, cell.text))
            body += f'<td{options} height="{LINE}">{_text(shown, greyed)}</td>'
        body += "</tr>"
    return f'<<table border="0" cellspacing="0" cellpadding="0">{body}</table>>'


def _text(cell: Cell, greyed: bool = False) -> str:
    text = f" {escape(cell.text)} "
    text = f"<b>{text}</b>" if cell.style == "title" else text
    return f'<font color="{GREY if greyed else TEXT[cell.style]}">{text}</font>'


def escape(text: str) -> str:
    """Escape text for an HTML label. Graphviz reads a backslash as an escape even there."""
    return html.escape(text).replace("\\", "\\\\")


def _legend(scene: Scene, moment: Moment) -> str:
    """Return the label under the picture: the key to its colours, its notes and its caption."""
    roles = {box.role for box in scene.boxes}
    cells = ""
    for role in LEGEND:
        if role not in roles:
            continue
        colour, outline, thickness = LOOKS[role]
        style = f' style="{outline.split(",")[-1]}"' if outline else ""
        look = f'bgcolor="{colour}" color="{GREY}" border="{min(thickness, 2)}"{style}'
        look += f' fixedsize="true" width="{text_width(Cell(role)) + 24:.0f}" height="26"'
        cells += f"<td {look}>{_text(Cell(LEGEND[role], 'faint'))}</td>"
    cells += "".join(f"<td>{_text(cell)}</td>" for cell in scene.key)
    rows = ['<td height="6"></td>']
    if cells:
        rows.append(f'<td><table border="0" cellspacing="6"><tr>{cells}</tr></table></td>')
    rows += [f"<td>{_text(Cell(note, 'faint'))}</td>" for note in scene.notes]
    width = round(moment.caption_width * FONT * 0.62)
    for line in moment.caption:
        text = f'<font face="{MONOSPACE}">{escape(line)} </font>'
        rows.append(f'<td align="left" width="{width}" height="{LINE}">{text}</td>')
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{body}</table>>'
