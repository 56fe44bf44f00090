"""Which targets each built-in loss takes. The rules work on one number, and on an array of them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from engine.support.formatting import count
from nn import losses
from nn.losses import Loss


class Rule(NamedTuple):
    """A test that each target must pass, and what it needs in words."""

    suits: Callable[[Any], Any]
    needs: str
    of_sums: bool = False  # it is about the sum of each row


def rules_for(loss: Loss, n: int, width: int, positions: int = 0) -> Iterator[Rule]:
    """The rules that the targets of a loss must follow.

    The model has n outputs, or n at each of some positions, and a row of y has `width` targets.
    """
    if positions:
        gives = f"the model gives scores for {count(positions, 'position')}, so it needs"
        if loss is not losses.cross_entropy:
            raise ValueError(f"{gives} cross_entropy as its loss, not {loss.__name__}")
        if width != positions:
            raise ValueError(f"{gives} as many classes in a row of y, not {width}: pad it with -1")
        needs = f"class numbers from 0 to {n - 1}, or -1 for padding"
        yield Rule(lambda y: (y >= -1) & (y < n) & (y % 1 == 0), needs)
        yield Rule(lambda y: y > -width, "at least one target that is not padding", True)
        return
    if loss is losses.cross_entropy and width == 1:
        yield Rule(lambda y: (y >= 0) & (y < n) & (y % 1 == 0), f"class numbers from 0 to {n - 1}")
        return
    if width != n:
        raise ValueError(
            f"the model has {count(n, 'output')}, but each row of y has {width}: "
            f"{loss.__name__} needs one target per output (cross_entropy takes class numbers)"
        )
    if loss is losses.hinge:
        yield Rule(lambda y: abs(y) == 1, "-1 or 1; 2 * y - 1 makes them")
    elif loss not in (losses.mse, losses.half_squared_error):
        needs = "labels from 0 to 1; (y + 1) / 2 makes them from -1 and 1"
        yield Rule(lambda y: (y >= 0) & (y <= 1), needs)
    if loss is losses.cross_entropy:
        yield Rule(lambda y: abs(y - 1) < 1e-3, "rows that add up to 1, or class numbers", True)


def unsuitable(loss: Loss, rule: Rule, row: int, label: float) -> ValueError:
    return ValueError(
        f"row {row} of y gives the label {label:g}, but {loss.__name__} needs {rule.needs}"
    )


def check_targets_of(loss: Loss, n: int, y: list[float]) -> None:
    """Refuse the targets y of one example if they do not suit a loss on n outputs."""
    if loss not in losses.BUILT_IN:
        return
    for rule in rules_for(loss, n, len(y)):
        for label in [sum(y)] if rule.of_sums else y:
            if not rule.suits(label):
                raise unsuitable(loss, rule, 0, label)
