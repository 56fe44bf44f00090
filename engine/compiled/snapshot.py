"""A copy of all the state that some code can reach, which tells whether that state has changed."""

import copy
from collections.abc import Iterable
from typing import Any

from engine.compiled.reach import Reach
from engine.value import Value


class Snapshot:
    """The state that some code can reach, as it was when the snapshot was taken.

    `containers`, `attributes` and `places` hold a copy of each item in the list of the same name in
    `reach`.
    """

    def __init__(self, roots: Iterable[object], params: Iterable[Value] = ()) -> None:
        self.reach = Reach(roots, params)
        self.containers = [copy.copy(container) for container in self.reach.containers]
        self.attributes = [attributes.copy() for attributes in self.reach.attributes]
        self.places = [place.read() for place in self.reach.places]

    def is_current(self) -> bool:
        """Tell whether everything is still as it was."""
        reach = self.reach
        now = reach.containers, reach.attributes, [place.read() for place in reach.places]
        return is_same(now, (self.containers, self.attributes, self.places))


def is_same(a: Any, b: Any) -> bool:
    """Tell whether two things are equal. Things that refuse to be compared count as different."""
    try:
        return bool([a] == [b])  # in a list, a thing equals itself, even if it is an array or nan
    except (TypeError, ValueError):  # an array or a traced number has replaced something
        return False
