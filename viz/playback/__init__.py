"""player: a walk as one web page, or as numbered pictures. The page only shows these frames."""

import html
import json
import re
from importlib import resources
from pathlib import Path
from string import Template

from engine import Value, Walk
from engine.explain.names import Names
from engine.formatting import DIGITS, count
from engine.graph import expect_value, keeping_grads
from nn.files import PathLike, write_atomically
from viz import dot, rendering
from viz.diagram import Diagram, checked_options
from viz.graph_view import GraphView
from viz.levels import scene_at
from viz.playback.frames import frames_of
from viz.scene import Box, Cell, text_width

MOST_STEPS, MOST_EDGES = 2000, 20_000
MOST_PICTURES = 200


def player(
    root: Value | Walk, *, level: str = "auto", direction: str | None = None, digits: int = DIGITS
) -> "Player":
    """Play the forward and backward pass of root in a browser. No `.grad` changes."""
    if isinstance(root, Walk):
        return Player(root.root, root.names, level, direction, digits)
    return Player(root, Names([expect_value(root, "player")]), level, direction, digits)


class Player:
    def __init__(self, root: Value, names: Names, level: str, direction: str | None, digits: int):
        steps = sum(bool(node._prev) for node in names.nodes)
        if steps > MOST_STEPS or sum(len(node._prev) for node in names.nodes) > MOST_EDGES:
            raise ValueError(
                f"a player holds at most {MOST_STEPS:,} steps and {MOST_EDGES:,} edges, and this "
                "graph has more. Play one example of a smaller network, or use draw or walk"
            )
        with keeping_grads(names.nodes):
            walk = Walk(root, names, digits)
            self._view = GraphView([root], names, digits, walk=walk, playing=True)
            self._frames = list(frames_of(walk, self._view))
            self._scene = scene_at(self._view, *checked_options(level, direction))
        self._widths: dict[str, float] = {}
        own = {cell.slot: cell.text for cell in self._scene.cells() if cell.slot}
        for texts in (own, *(frame.texts for frame in self._frames)):
            for slot in texts.keys() & own.keys():
                width = text_width(Cell(f" {texts[slot]} ")) + 3
                self._widths[slot] = max(self._widths.get(slot, 0), width)

    def __len__(self) -> int:
        return len(self._frames)

    def html(self) -> str:
        picture = Diagram(self._scene, dot.Moment(widths=self._widths)).svg()
        picture = re.sub(r"<title>.*?</title>|<!--.*?-->", "", picture)
        picture = re.sub(r'<g id="a_(\w+)"><a [^>]*>', r'<g data-slot="\1"><a>', picture)
        page, style, script = (
            resources.files(__name__).joinpath(f"player.{kind}").read_text("utf-8")
            for kind in ("html", "css", "js")
        )
        title = html.escape(f"Backpropagation from {self._view.names[self._view.roots[0]]}")
        data = json.dumps(self._data()).replace("<", "\\u003c")  # so that no label ends the script
        parts = {"title": title, "style": style, "picture": picture, "data": data, "script": script}
        return Template(page).substitute(parts)

    def _data(self) -> dict[str, object]:
        scene, view, ids = self._scene, self._view, dot.element_ids(self._scene)
        frames = [
            {
                "phase": frame.phase,
                "lines": frame.lines,
                "question": frame.question,
                "texts": {slot: text for slot, text in frame.texts.items() if slot in self._widths},
                "lit": [ids[part] for part in scene.lit_by(frame.node)],
                "added": frame.added,
            }
            for frame in self._frames
        ]
        boxes = {ids[box]: self._listed(box) for box in scene.boxes}
        return {
            "frames": frames,
            "boxes": boxes,
            "names": [view.names[v] for v in view.index],
        }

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
        captions = [[frame.phase, *frame.lines] for frame in self._frames]
        rows, width = max(map(len, captions)), max(len(line) for c in captions for line in c) + 1
        base, texts, written = Path(path).expanduser(), {}, []
        if base.suffix:
            base.parent.mkdir(parents=True, exist_ok=True)
        for n, (frame, caption) in enumerate(zip(self._frames, captions, strict=True), 1):
            texts.update(frame.texts)
            caption += [""] * (rows - len(caption))
            moment = dot.Moment(self._scene.lit_by(frame.node), texts, self._widths, caption, width)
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
        return f'<iframe title="Backpropagation player" style="{style}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return f'<Player of {count(len(self), "frame")}: use .show() or .save("walk.html")>'
