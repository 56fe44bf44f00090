"""Putting the scalar work in an order in which as much as possible is done at once."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from engine.ops import Op

# The two tables, or spaces, in which a plan keeps its numbers.
SHARED = 0  # for a node with one number for the whole batch, such as a parameter
ROWS = 1  # for a node with a number for each row of the batch
Kind = Op | Literal["matmul", "dot", "sum", "max", "pick"]


@dataclass(eq=False, slots=True)
class Cell:
    """One scalar of the plan. It stands for `size` nodes of the graph."""

    space: int  # its table: SHARED or ROWS
    learns: bool = False  # it depends on a parameter, so backward must pass through it
    place: int = -1  # its line in that table, or -1 until the plan gives it one
    size: int = 1


@dataclass(eq=False, slots=True)
class Task:
    """The work of computing one cell from its inputs.

    A "matmul" task computes several cells: one for each row of its weights.
    """

    kind: Kind
    inputs: Sequence[Cell]
    cells: list[Cell] = field(default_factory=list)
    weights: list[list[Cell]] = field(default_factory=list)

    def likeness(self) -> Hashable:
        """Return a key that is equal for tasks that can be done as one array operation."""
        if self.kind == "matmul":
            return len(self.inputs), *map(tuple, self.weights)
        if isinstance(self.kind, Op):
            return self.kind, *((cell.space, cell.learns) for cell in self.inputs)
        width = len(self.inputs) if self.kind == "pick" else 0  # the other kinds can be padded
        return self.kind, self.inputs[0].space, width


def in_batches(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    """Yield lists of similar tasks, each after the tasks that compute its inputs.

    Each time, take the ready task with the longest path to an output, and with it every ready task
    that is similar. So a task with time to spare waits for others like it. In a sequence, the first
    positions wait for the last, and a layer then runs on all of them together.
    """
    maker = {cell: task for task in tasks for cell in task.cells}
    users: dict[Task, list[Task]] = defaultdict(list)
    missing: dict[Task, int] = {}  # how many tasks each one is still waiting for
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
        most_urgent = max(urgency, key=urgency.__getitem__)
        del urgency[most_urgent]
        batch = ready.pop(most_urgent)
        yield batch
        freed = []
        for task in batch:
            freed += _mark_done(task, users, missing)


def _mark_done(task: Task, users: dict[Task, list[Task]], missing: dict[Task, int]) -> list[Task]:
    """Count a task as done in `missing`, and return the tasks that are ready as a result."""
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
        order += _mark_done(task, users, missing)
    for task in reversed(order):
        heights[task] = 1 + max(map(heights.__getitem__, users[task]), default=0)
    return heights
