"""Checking that the targets of a data set suit a built-in loss and the model's outputs."""

from collections.abc import Iterator

from engine.support.formatting import count
from nn.losses import BUILT_IN, PADDING, TARGETS, Loss, TargetRule, cross_entropy


def rules_for(loss: Loss, n: int, width: int, positions: int = 0) -> Iterator[TargetRule]:
    """The rules that the targets of a loss must follow.

    The model has n outputs, or n at each of some positions, and a row of y has `width` targets.
    """
    if positions:
        yield from _rules_for_a_sequence(loss, n, width, positions)
        return
    if loss is cross_entropy and width == 1:
        yield _whole_numbers(0, n, f"class numbers from 0 to {n - 1}")
        return
    if width != n:
        raise ValueError(
            f"the model has {count(n, 'output')}, but each row of y has {width}: "
            f"{loss.__name__} needs one target per output (cross_entropy takes class numbers)"
        )
    if loss in TARGETS:
        yield TARGETS[loss]
    if loss is cross_entropy:
        needs = "rows that add up to 1, or class numbers"
        yield TargetRule(lambda total: abs(total - 1) < 1e-3, needs, of_sums=True)


def _rules_for_a_sequence(loss: Loss, n: int, width: int, positions: int) -> Iterator[TargetRule]:
    gives = f"the model gives scores for {count(positions, 'position')}, so it needs"
    if loss is not cross_entropy:
        raise ValueError(f"{gives} cross_entropy as its loss, not {loss.__name__}")
    if width != positions:
        raise ValueError(f"{gives} as many classes in a row of y, not {width}: pad it with -1")
    yield _whole_numbers(PADDING, n, f"class numbers from 0 to {n - 1}, or -1 for padding")
    needs = "at least one target that is not padding"
    yield TargetRule(lambda total: total > width * PADDING, needs, of_sums=True)


def _whole_numbers(start: int, stop: int, needs: str) -> TargetRule:
    """The rule that each target is in range(start, stop)."""
    return TargetRule(lambda y: (y >= start) & (y < stop) & (y % 1 == 0), needs)


def unsuitable(loss: Loss, rule: TargetRule, row: int, label: float) -> ValueError:
    return ValueError(
        f"row {row} of y gives the label {label:g}, but {loss.__name__} needs {rule.needs}"
    )


def check_targets_of(loss: Loss, n: int, y: list[float]) -> None:
    """Refuse the targets y of one example if they do not suit a loss on n outputs."""
    if loss not in BUILT_IN:
        return
    for rule in rules_for(loss, n, len(y)):
        for label in [sum(y)] if rule.of_sums else y:
            if not rule.suits(label):
                raise unsuitable(loss, rule, 0, label)
