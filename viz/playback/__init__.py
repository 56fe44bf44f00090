"""player: a walk as one web page, or as numbered pictures. The page only shows these frames."""

import base64
import hashlib
import html
import json
import math
import re
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

from engine import Value, Walk
from engine.explain.marking import Band
from engine.formatting import count
from engine.graph import expect_value, keeping_grads
from engine.printing.mathml import STYLE
from nn.analysis.stack import StackPass
from nn.analysis.worked import Worked
from nn.files import PathLike, write_atomically
from viz import dot, rendering
from viz.diagram import Diagram, checked_options, view_of
from viz.levels import scene_at
from viz.playback.frames import Frame, frames_of_solution, frames_of_walk
from viz.scene import Box, Cell, Link, text_width

MOST_STEPS, MOST_EDGES = 2000, 20_000
MOST_PICTURES = 200


def player(
    root: Value | Walk | Worked, *, level: str = "auto", direction: str | None = None,
    digits: int | None = None, notation: str | None = None,
) -> "Player":  # fmt: skip
    """Play a graph's forward and backward pass, or a worked solution. No `.grad` changes."""
    if not isinstance(root, Walk | Worked):
        expect_value(root, "player")
    return Player(root, level, direction, digits, notation)


class Player:
    def __init__(self, thing: Value | Walk | Worked, level: str, direction: str | None,
                 digits: int | None, notation: str | None) -> None:  # fmt: skip
        self._view = view = view_of(thing, None, notation, digits)
        view.playing, nodes = True, view.names.nodes
        steps = sum(bool(node._prev) for node in nodes)
        if steps > MOST_STEPS or sum(len(node._prev) for node in nodes) > MOST_EDGES:
            raise ValueError(
                f"a player holds at most {MOST_STEPS:,} steps and {MOST_EDGES:,} edges, and this "
                "graph has more. Play one example of a smaller network, or use draw or walk"
            )
        self._title = f"Backpropagation from {view.names[view.roots[0]]}"
        self._frames: list[Frame]
        with keeping_grads(nodes):
            if isinstance(thing, Worked) and isinstance(thing.source, StackPass):
                self._frames = list(frames_of_solution(thing, thing.source, view))
                self._title = thing.title
            else:
                wanted = filter(thing.is_wanted, nodes) if isinstance(thing, Walk) else None
                view.walk = walk = Walk(view.roots[0], view.names, view.digits, wanted)
                self._frames = list(frames_of_walk(walk, view))
            view.widest = widest = dict[str, float]()
            for slot, text in (item for frame in self._frames for item in frame.texts.items()):
                widest[slot] = max(widest.get(slot, 0), text_width(Cell(text)))
            self._scene = scene_at(view, *checked_options(level, direction))
        self._widths: dict[str, float] = {}
        own = {cell.slot: cell.text for cell in self._scene.cells() if cell.slot}
        for texts in (own, *(frame.texts for frame in self._frames)):
            for slot in texts.keys() & own.keys():
                width = text_width(Cell(f" {texts[slot]} ")) + 3
                width *= 1 if self._scene.has_legend else 0.88  # a circle has no room to spare
                self._widths[slot] = max(self._widths.get(slot, 0), width)

    def __len__(self) -> int:
        return len(self._frames)

    def html(self) -> str:
        page, style, *scripts = (
            resources.files(__name__).joinpath(name).read_text("utf-8")
            for name in ("player.html", "player.css", "answers.js", "player.js")
        )
        content = self.data()
        picture = content.pop("picture")
        data = json.dumps(content).replace("<", "\\u003c")  # so that no label ends the script
        parts = {"title": html.escape(self._title), "style": STYLE + style, "picture": picture}
        parts |= {"data": data, "script": "".join(scripts)}
        return Template(page).substitute(parts)

    def data(self) -> dict[str, Any]:
        """All that a page needs, ready for JSON."""
        picture = Diagram(self._scene, dot.Moment(widths=self._widths)).svg()
        picture = re.sub(r"<title>.*?</title>|<!--.*?-->", "", picture)
        picture = re.sub(r'<g id="a_(\w+)"><a [^>]*>', r'<g data-slot="\1"><a>', picture)
        scene, view, ids = self._scene, self._view, dot.element_ids(self._scene)
        frames = [
            {
                "phase": frame.phase,
                "html": frame.html,
                "hidden": frame.hidden,
                "questions": [
                    [name, [_in_json(b) for b in bands]] for name, bands in frame.questions
                ],
                "texts": {slot: text for slot, text in frame.texts.items() if slot in self._widths},
                "lit": [ids[part] for part in self._lit(frame)],
                "added": frame.added,
            }
            for frame in self._frames
        ]
        boxes = {ids[box]: self._listed(box) for box in scene.boxes}
        return {
            "picture": picture,
            "frames": frames,
            "boxes": boxes,
            "names": [view.name(v) for v in view.index],
        }

    def _lit(self, frame: Frame) -> list[Box | Link]:
        return list(dict.fromkeys(part for v in frame.nodes for part in self._scene.lit_by(v)))

    def _listed(self, box: Box) -> list[int]:
        """The nodes that a click on this box explains: those whose gradient it shows."""
        slots = [cell.slot for row in box.rows for cell in row if cell.slot.startswith("g")]
        return [int(slot[1:]) for slot in slots] or [self._view.index[v] for v in box.nodes[:8]]

    def save(self, path: PathLike) -> Path:
        """Write the page, which works offline."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError("a player is a page: end the name with .html, or use save_frames")
        return write_atomically(path, self.html().encode())

    def save_frames(self, path: PathLike) -> list[Path]:
        """Write each frame as a picture: "talk/step.png" gives talk/step01.png, and so on."""
        if len(self) > MOST_PICTURES:
            raise ValueError(
                f"that would be {len(self):,} pictures, and the limit is {MOST_PICTURES}: "
                "save the page, or draw(w) at the steps you need"
            )
        captions = [[frame.phase, *frame.caption()] for frame in self._frames]
        rows, width = max(map(len, captions)), max(len(line) for c in captions for line in c) + 1
        base, texts, written = Path(path).expanduser(), {}, []
        if base.suffix:
            base.parent.mkdir(parents=True, exist_ok=True)
        for n, (frame, caption) in enumerate(zip(self._frames, captions, strict=True), 1):
            texts.update(frame.texts)
            caption += [""] * (rows - len(caption))
            moment = dot.Moment(self._lit(frame), texts, self._widths, caption, width)
            name = base.with_stem(f"{base.stem}{n:0{max(2, len(str(len(self))))}}")
            written.append(Diagram(self._scene, moment).save(name))
        return written

    def show(self) -> None:
        rendering.show(self, self.html().encode(), ".html")

    def _repr_html_(self) -> str | None:
        """A frame of its own keeps each player's keys, ids and styles from the rest of the page."""
        try:
            page = html.escape(self.html())
        except rendering.NoRenderer as error:
            print(error)
            return None
        style = "width:100%;height:640px;border:1px solid #c9ced6;border-radius:6px"
        # A notebook that is not trusted drops the frame and the style, which leaves the picture.
        still = f"still-{hashlib.sha256(page.encode()).hexdigest()[:12]}"
        start = Diagram(self._scene, dot.Moment(texts=self._frames[0].texts))
        picture = base64.b64encode(start.png()).decode()
        return (
            f'<iframe title="Backpropagation player" style="{style}" srcdoc="{page}"></iframe>'
            f'<style>.{still} {{ display: none; }}</style><div class="{still}">'
            f'<img alt="The graph" src="data:image/png;base64,{picture}"><p>This player is a still '
            "picture because the notebook is not trusted. Run this cell again to play it.</p></div>"
        )

    def __repr__(self) -> str:
        return f'<Player of {count(len(self), "frame")}: use .show() or .save("walk.html")>'


def _in_json(band: Band) -> list[object]:
    """JSON has no infinity, so that is written as the text that JavaScript reads as one."""
    return [*(x if math.isfinite(x) else json.dumps(x) for x in band[:2]), *band[2:]]
