"""A student with a calculator, who rounds each line and makes at most one mistake."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

Numbers = np.ndarray | float
Givens = SimpleNamespace


@dataclass(frozen=True)
class Mistake:
    """One way to go wrong in one exercise."""

    id: str
    kind: str | None  # None is an arithmetic slip, or another mistake that no kind fits.
    line: str  # The line that goes wrong first, asked or not. Empty for rounding.
    repeated: bool = False  # Made wherever it applies, also in the pass after the update.
    entry: int = 0  # The entry that a slip changes, counted row by row.
    off_by: float | None = None  # What a slip adds. With None, it swaps two digits.


ROUNDING = Mistake("two_decimals", "rounding", "", repeated=True)


def slip(line: str, off_by: float, entry: int = 0) -> Mistake:
    """Return the slip that adds an amount to one entry of a line."""
    return Mistake(f"slip_in_{line}", None, line, entry=entry, off_by=off_by)


def swap(line: str, entry: int = 0) -> Mistake:
    """Return the slip that swaps two digits in one entry of a line."""
    return Mistake(f"swap_in_{line}", None, line, entry=entry)


def unlisted(mistake_id: str, line: str, repeated: bool = False) -> Mistake:
    """Return a mistake of method that no kind fits. The working makes it, so no slip is added."""
    return Mistake(mistake_id, None, line, repeated, off_by=0.0)


def round_half_up(value: Numbers, decimals: int) -> np.ndarray:
    """Round as in school, where a half goes away from zero."""
    scale = 10.0**decimals
    nudge = 1e-7  # A float can lie just below the half that it stands for.
    size = np.floor(np.abs(value) * scale + 0.5 + nudge) / scale
    return np.sign(value) * size + 0.0  # Adding zero turns -0.0 into 0.0.


def swap_digits(number: float, decimals: int) -> float:
    """Swap two neighbouring decimals that differ, as from 0.0472 to 0.0742."""
    whole, fraction = f"{number:.{decimals}f}".split(".")
    places = [i for i in range(decimals - 1) if fraction[i] != fraction[i + 1]]
    if not places:
        return number + 0.01  # No swap would show, so a digit is misread instead.
    after_zeros = [i for i in places if fraction[i] != "0"]
    place = (after_zeros or places)[0]
    digits = list(fraction)
    digits[place], digits[place + 1] = digits[place + 1], digits[place]
    return float(whole + "." + "".join(digits))


class Student:
    """One working of one exercise. `lines` holds what she has written so far."""

    def __init__(self, givens: Givens, mistake: Mistake | None, decimals: int) -> None:
        self.givens = givens
        self.mistake = mistake
        self.decimals = 2 if mistake == ROUNDING else decimals
        self.lines: dict[str, np.ndarray] = {}
        self.relu_inputs: list[float] = []

    def makes(self, *mistake_ids: str) -> bool:
        """Tell whether her mistake is one of these."""
        return self.mistake is not None and self.mistake.id in mistake_ids

    def pick(self, right: Numbers, **wrong: Numbers) -> Numbers:
        """Return the value that is named after her mistake, or else the right one."""
        if self.mistake is None:
            return right
        return wrong.get(self.mistake.id, right)

    def jot(self, value: Numbers) -> np.ndarray:
        """Round a side result, such as a slope, that has no line of its own."""
        return round_half_up(value, self.decimals)

    def write(self, line: str, value: Numbers) -> np.ndarray:
        """Write a line down, rounded and with any slip, and return what she wrote."""
        written = np.array(self.jot(value))
        mistake = self.mistake
        if mistake is not None and mistake.kind is None and mistake.line == line:
            right = written.flat[mistake.entry]
            if mistake.off_by is None:
                wrong = swap_digits(right, self.decimals)
            else:
                wrong = right + mistake.off_by
            written.flat[mistake.entry] = self.jot(wrong)
        self.lines[line] = written
        return written

    def sigmoid(self, z: Numbers) -> np.ndarray:
        """Compute 1 / (1 + exp(-z)), with the exp written down first."""
        power = self.jot(np.exp(-z))
        return 1 / (1 + power)

    def softmax(self, z: Numbers) -> np.ndarray:
        """Compute the softmax, with each exp written down first."""
        powers = self.jot(np.exp(z))
        return powers / powers.sum()

    def relu(self, z: Numbers) -> np.ndarray:
        """Compute max(0, z), and keep z so that its distance from the kink can be checked."""
        self.relu_inputs.extend(np.ravel(z))
        return np.maximum(0, z)

    def learn(self, rate: float, **gradients: Numbers) -> None:
        """Write a step of gradient descent for each named given, as `new_W` for W.

        The mistakes uphill, no_rate, rate_times_10 and rate_over_10 affect every given.
        With a name attached, as in uphill_W, the first two affect that given alone.
        """
        rate = self.pick(rate, rate_times_10=rate * 10, rate_over_10=rate / 10)
        for name, gradient in gradients.items():
            step = rate * gradient
            if self.makes("no_rate", f"no_rate_{name}"):
                step = gradient
            if self.makes("uphill", f"uphill_{name}"):
                step = -step
            old = getattr(self.givens, name)
            self.write(f"new_{name}", old - step)

    def check_loss(self, loss: str, forward: Callable[["Student", Givens], object]) -> None:
        """Do the forward pass again with her new weights, and write the new loss."""
        old = vars(self.givens)
        new = {name: self.lines.get(f"new_{name}", value) for name, value in old.items()}
        repeats = self.mistake is not None and self.mistake.repeated
        mistake = self.mistake if repeats else None
        again = Student(Givens(**new), mistake, self.decimals)
        forward(again, again.givens)
        self.relu_inputs.extend(again.relu_inputs)
        self.write(f"new_{loss}", again.lines[loss])
