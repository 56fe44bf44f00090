"""Putting the scalar work in an order in which as much as possible is done at once."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from engine.ops import Op

SHARED = 0
ROWS = 1
Kind = Op | Literal["matmul", "dot", "sum", "max", "pick"]


@dataclass(eq=False, slots=True)
class Cell:
    """One scalar of the plan. It stands for `size` nodes of the graph."""

    space: int
    learns: bool = False  # a parameter lies under it, so backward must pass through
    place: int = -1
    size: int = 1


@dataclass(eq=False, slots=True)
class Task:
    """It computes one cell from its inputs or, as a "matmul", a cell for each row of weights."""

    kind: Kind
    inputs: Sequence[Cell]
    cells: list[Cell] = field(default_factory=list)
    weights: list[list[Cell]] = field(default_factory=list)

    def likeness(self) -> Hashable:
        """Tasks with the same one can be one array operation."""
        if self.kind == "matmul":
            return len(self.inputs), *map(tuple, self.weights)
        if isinstance(self.kind, Op):
            return self.kind, *((cell.space, cell.learns) for cell in self.inputs)
        return self.kind, self.inputs[0].space, len(self.inputs) * (self.kind == "pick")


def in_batches(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    """Take the ready task with the longest way to go, and with it every ready task that is alike.

    So a task with time to spare waits for its like. In a sequence, the first positions wait for
    the last, and a layer then runs on all of them together.
    """
    maker = {cell: task for task in tasks for cell in task.cells}
    users: dict[Task, list[Task]] = defaultdict(list)
    missing: dict[Task, int] = {}
    for task in tasks:
        used = (cell for cells in (task.inputs, *task.weights) for cell in cells)
        needs = {maker[cell] for cell in used if cell in maker}
        missing[task] = len(needs)
        for other in needs:
            users[other].append(task)
    heights = _heights(tasks, users, dict(missing))
    ready: dict[Hashable, list[Task]] = defaultdict(list)
    urgency: dict[Hashable, int] = {}
    freed = [task for task in tasks if not missing[task]]
    while freed or ready:
        for task in freed:
            key = task.likeness()
            ready[key].append(task)
            urgency[key] = max(urgency.get(key, 0), heights[task])
        del urgency[key := max(urgency, key=urgency.__getitem__)]
        batch = ready.pop(key)
        yield batch
        freed = [user for task in batch for user in _freed_by(task, users, missing)]


def _freed_by(task: Task, users: dict[Task, list[Task]], missing: dict[Task, int]) -> list[Task]:
    for user in users[task]:
        missing[user] -= 1
    return [user for user in users[task] if not missing[user]]


def _heights(
    tasks: Sequence[Task], users: dict[Task, list[Task]], missing: dict[Task, int]
) -> dict[Task, int]:
    """For each task, the most tasks on a path from it to an output."""
    order = [task for task in tasks if not missing[task]]
    heights = dict[Task, int]()
    for task in order:
        order += _freed_by(task, users, missing)
    for task in reversed(order):
        heights[task] = 1 + max(map(heights.__getitem__, users[task]), default=0)
    return heights
