"""Reading what was typed into a field, or came in a link."""

import math
from collections.abc import Collection
from typing import Any

from engine.parsing.formulas import read_number


class FieldError(ValueError):
    """`place` names the field to point at."""

    def __init__(self, message: str, place: str) -> None:
        super().__init__(message)
        self.place = place


def number_in(typed: Any, field: str, low: float = -math.inf, high: float = math.inf) -> float:
    if not str(typed).strip():
        raise FieldError(f"{field} is empty: type a number", field)
    try:
        x = float(typed) if type(typed) in (int, float) else read_number(str(typed))
    except (ValueError, ArithmeticError) as error:
        cause = getattr(error, "cause", error)
        raise FieldError(f"{field} is not a number: {cause}", field) from None
    if not (math.isfinite(x) and low <= x <= high):
        limits = f"from {low:g} to {high:g}" if math.isfinite(high) else "finite"
        raise FieldError(f"{field} must be {limits}, not {x:g}", field)
    return x


def whole_in(typed: Any, field: str, low: int, high: int) -> int:
    if not (x := number_in(typed, field, low, high)).is_integer():
        raise FieldError(f"{field} must be a whole number, not {x:g}", field)
    return int(x)


def choice_in(typed: Any, field: str, choices: Collection[str]) -> str:
    if (text := str(typed).strip()) not in choices:
        raise FieldError(f"{field} must be one of {', '.join(choices)}, not {text!r:.40}", field)
    return text
