"""Finding each copy's numbers: near the teacher's, as hard as hers, and with answers of its own."""

import math
import random
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from decimal import Decimal
from operator import itemgetter

from chalkgrad.worksheets.exposure import Exposure
from chalkgrad.worksheets.question import Givens, Question, whole_name
from engine.equations.arrays import Array
from engine.marking.rounded import Rounded, RoundedWorking
from engine.support.callers import warn
from nn import cross_entropy, hinge

# The search goes through these levels as fair numbers get harder to find. Each level says how many
# times wider than at first the range of a number is, and how many decimals the number gains.
LEVELS = ((1, 0), (2, 0), (4, 0), (1, 1), (2, 1), (4, 1), (1, 2), (4, 2), (1, 3), (4, 3))
TRIES = 300  # for a copy, before the next level
CROWDED = 30  # when so many draws for a copy repeat earlier copies, the next level begins
LOSS_RATIO = 4  # a copy's loss should be within this factor of the teacher's loss
NO_NUMBERS = "it is outside the domain of a function"
Level = tuple[int, int]


class FairNumbers:
    """An endless supply of fair numbers for a question, each set with its rounded working.

    Numbers are fair if `_faults` finds nothing wrong with them. Each copy depends only on the seed
    and on the copies before it, so more can be added at the end.
    """

    def __init__(self, question: Question, seed: int) -> None:
        self.question = question
        self._random = random.Random(seed)
        self._level = 0
        self._answers = AnswerSets()
        self._repeated_draws = 0
        self._workings: dict[tuple[float, ...], RoundedWorking | None] = {}
        has_all = not any(map(math.isnan, question.given.values()))
        # Each copy is compared with the teacher's own numbers (`_hers`), with the working on them
        # (`_model`), and with the answers that can be guessed there already (`_her_plain`).
        self._hers = dict(question.given) if has_all else self._stand_in()
        self.decimals = question.decimals_for(self._hers)
        self._model = question.by_hand(self._hers, self.decimals)
        self._her_plain = question.guessable(self._model)
        self._largest = max(1e4, *(10 * abs(x.value) for x in self._model.numbers.values()))
        self._exposure = Exposure(question, self._hers, self._model)
        # An input that varies must stay at least this far from a kink, such as ReLU's at 0.
        self._gap = min(0.05, 0.1 * max(map(abs, self._hers.values())))

    def _stand_in(self) -> dict[str, float]:
        """Numbers to use as the teacher's when she left values open: the best of many draws."""

        def flaws(draw: dict[str, float]) -> tuple[float, ...]:
            working = self._work(draw, 4)
            if not working:
                return (math.inf,)
            sizes = sum(abs(x.value) > 1e4 for x in working.numbers.values())
            risks = sum(is_flat for is_flat, _ in working.saturation) + sizes
            risks += sum(abs(kink.value) < 0.05 for kink in working.kinks)
            return risks + len(self.question.guessable(working)) + _repeats(draw), sum(working.off)

        names = [name for name, x in self.question.given.items() if math.isnan(x)]
        draws = (self._redrawn(self.question.given, names, at) for at in LEVELS for _ in range(60))
        best = min(draws, key=flaws)
        if flaws(best)[0] == math.inf:
            raise ValueError(
                "no small numbers were found inside the formula's domain: "
                "give values that work, such as x=100"
            )
        self._workings.clear()
        return best

    def __iter__(self) -> Iterator[tuple[Givens, RoundedWorking]]:
        while True:
            start = self._level
            fault = ""
            is_crowded = self._repeated_draws > CROWDED and start + 1 < len(LEVELS)
            self._repeated_draws = 0
            for level in range(start + 1 if is_crowded else start, len(LEVELS)):
                self._level = level
                numbers, faults = self._search(LEVELS[level])
                if faults and not fault:
                    fault = faults[0]
                if not faults or not self.question.varied:
                    break
            if faults:
                raise ValueError(self._refusal(fault))
            if self._level != start:
                self._warn_of_level(LEVELS[start], LEVELS[self._level])
            working = self._work(numbers, self.decimals)
            assert working
            self._exposure.count(numbers, working)
            self._answers.add([working.numbers[name] for name in self.question.asked])
            self._workings.clear()
            yield numbers, working

    def _warn_of_level(self, old: Level, new: Level) -> None:
        """Tell the teacher when the numbers gain a decimal, or when their range first widens."""
        old_width, old_extra = old
        width, extra = new
        is_first_widening = old_width == 1 and width > 1 and old_extra == extra == 0
        if extra > old_extra:
            decimals = "decimals" if extra > 1 else "decimal"
            how = f"up to {extra} more {decimals}"
        elif is_first_widening:
            how = "a wider range"
        else:
            return
        warn(f"from copy {len(self._answers) + 1} on, fair copies need {how}.")

    def _refusal(self, fault: str) -> str:
        """The error message for when no fair numbers are found, with what the teacher can do."""
        varied = ", ".join(dict.fromkeys(map(whole_name, self.question.varied))) or "nothing"
        fewer = f", or ask for at most {len(self._answers)}" if self._answers else ""
        fixed = [whole_name(k) for k in self.question.given if k not in self.question.varied]
        remedy = (
            f"Name more in --vary, such as {fixed[0]}" if fixed else "Change the numbers or --ask"
        )
        return (
            f"with {varied} varied, no fair numbers were found for copy {len(self._answers) + 1}, "
            f"because {fault}. {remedy}{fewer}"
        )

    def _search(self, level: Level) -> tuple[Givens, list[str]]:
        """The best numbers found at this level, and their faults, of which a fair copy has none.

        All the varied numbers are drawn first. Then a few at a time are drawn again, and each new
        draw is kept unless it has more faults.
        """
        varied = self.question.varied
        best = self._redrawn(self._hers, varied, level)
        faults = self._faults(best)
        for _ in range(TRIES if varied else 0):
            if not faults:
                break
            some = self._random.sample(varied, self._random.randint(1, min(3, len(varied))))
            draw = self._redrawn(best, varied if NO_NUMBERS in faults else some, level)
            now = self._faults(draw)
            if len(now) <= len(faults):
                best = draw
                faults = now
        if not faults:
            best = self._improved(best, level)
        return best, faults

    def _improved(self, best: dict[str, float], level: Level) -> dict[str, float]:
        """Redraw a few numbers of a fair copy at a time, to bring its penalty down to 0."""
        varied = self.question.varied
        penalty = self._penalty(best)
        for _ in range(TRIES if varied else 0):
            if not penalty:
                break
            some = self._random.sample(varied, self._random.randint(1, min(4, len(varied))))
            draw = self._redrawn(best, some, level)
            if self._faults(draw):
                continue
            now = self._penalty(draw)
            if now <= penalty:
                best = draw
                penalty = now
        return best

    def _penalty(self, numbers: Givens) -> float:
        """A score for fair numbers, where more is worse.

        The score is 0 if the copy behaves like the teacher's own, and exposes each mistake that her
        numbers expose.
        """
        working = self._work(numbers, self.decimals)
        assert working
        unlike = self._unlikeness(working)
        return 1000 + unlike if unlike else self._exposure.shortfall(numbers, working)

    def _unlikeness(self, working: RoundedWorking) -> float:
        """How differently a copy behaves from the teacher's own numbers. 0 means alike.

        This is by how much the ratio of the two losses exceeds LOSS_RATIO, on a log scale, plus 1
        if the update lowers one loss but not the other.
        """
        loss = self.question.exercise.loss
        if self.question.example.formula or loss not in working.numbers:
            return 0
        own = working.numbers[loss].value
        hers = self._model.numbers[loss].value
        found = max(0, abs(math.log(abs(own / hers))) - math.log(LOSS_RATIO)) if own and hers else 0
        if f"new_{loss}" in working.numbers:
            after = working.numbers[f"new_{loss}"].value
            her_after = self._model.numbers[f"new_{loss}"].value
            if (after < own) != (her_after < hers):
                found += 1
        return found

    def notes(self) -> list[str]:
        """What the teacher should know about the copies so far."""
        return self._exposure.notes()

    def _redrawn(self, numbers: Givens, names: list[str], level: Level) -> dict[str, float]:
        """The same numbers, with a new random draw for each of `names`."""
        found = dict(numbers)
        for name in names:
            found |= self._class_target(name) or {name: self._near(name, *level)}
        return found

    def _class_target(self, name: str) -> Givens:
        """A new draw for a target that is a class, which stays a class. Other givens get {}."""
        question = self.question
        loss = self.question.example.loss
        if not question.is_network or whole_name(name) != "y":
            return {}
        if loss is cross_entropy or question.head == "softmax":
            row = [k for k in question.given if k.startswith(name[: name.rindex("[") + 1])]
            shares = [question.given[k] for k in row]
            return dict(zip(row, self._random.sample(shares, len(row)), strict=True))
        if loss is hinge:
            return {name: self._random.choice((-1.0, 1.0))}
        if question.head == "sigmoid":
            is_class = question.given[name] in (0, 1)
            return {name: self._random.choice((0.0, 1.0) if is_class else (0.1, 0.3, 0.7, 0.9))}
        return {}

    def _near(self, name: str, width: int, extra: int) -> float:
        """A random number near the teacher's number for this name.

        0, 1 and -1 make the work too easy. So the result is never 0, and is 1 or -1 only if the
        teacher's number is one of those three.
        """
        given = self.question.given
        group = [x for k, x in given.items() if whole_name(k) == whole_name(name)]
        centre = 0.0
        decimals = 0
        steps = 5
        if not math.isnan(given[name]):
            centre = given[name]
            decimals = max(map(_decimals, group))
            if not any(group) and not self.question.example.formula:  # biases of 0 take tenths
                decimals = 0 if whole_name(name) in ("x", "y") else 1
            steps = max(2, min(10, round(0.4 * max(map(abs, group)) * 10**decimals)))
        reach = steps * width * 10**extra
        decimals = decimals + extra
        while True:
            x: float = round(centre + self._random.randint(-reach, reach) / 10**decimals, decimals)
            if x and (abs(x) != 1 or abs(given[name]) in (0, 1)) and self._is_alike(name, x):
                return x

    def _is_alike(self, name: str, x: float) -> bool:
        """Whether x may take the place of the teacher's number for this name.

        A formula's name may be a rate or a probability. So a positive number stays positive, and
        one under 1 stays under 1.
        """
        hers = self.question.given[name]
        if name == "lr":
            return x > 0
        if self.question.is_signed(name) or not hers > 0:
            return True
        return x > 0 and (x < 1 or hers >= 1)

    def _work(self, numbers: Givens, decimals: int) -> RoundedWorking | None:
        """The rounded working for these numbers, or None if a step fails or is not finite."""
        key = tuple(numbers.values())
        if key not in self._workings:
            try:
                working = self.question.by_hand(numbers, decimals)
                is_finite = all(math.isfinite(x.value + x.error) for x in working.numbers.values())
                self._workings[key] = working if is_finite else None
            except (ArithmeticError, ValueError):
                self._workings[key] = None
        return self._workings[key]

    def _examples(self, numbers: Givens) -> int:
        """How many different rows x has."""
        x = Array(
            self.question.exercise.shapes["x"], [numbers[k] for k in self.question.entries("x")]
        )
        return len(set(map(tuple, x.rows())))

    def _faults(self, numbers: Givens) -> list[str]:
        """The reasons why these numbers would make an unfair copy, one for each occurrence."""
        working = self._work(numbers, self.decimals)
        if not working:
            return [NO_NUMBERS] * 1000  # so that it counts as worse than any other draw
        teacher = self._model
        question = self.question
        faults = [
            "other ReLUs are off" for a, b in zip(working.off, teacher.off, strict=True) if a != b
        ]
        for kink in working.kinks:
            is_clear = abs(kink.value) > max(4 * kink.error, self._gap * kink.varies, 1e-9)
            if not (is_clear or (not kink.varies and kink.value == kink.error == 0)):
                faults.append("an input is at a kink, where rounding decides the slope")
        for unit, hers in zip(working.saturation, teacher.saturation, strict=True):
            if unit.is_flat and unit.varies and not hers.is_flat:
                faults.append("a unit is saturated")
        faults += ["an answer is trivial"] * len(self.question.guessable(working) - self._her_plain)
        faults += [
            "a number is too large"
            for x in working.numbers.values()
            if abs(x.value) > self._largest
        ]
        most_repeats = max(_repeats(self._hers), len(numbers) - 5)
        if question.example.formula and _repeats(numbers) > most_repeats:
            faults.append("two names have the same value")
        if question.has_rows and self._examples(numbers) < self._examples(self._hers):
            faults.append("two examples are the same")
        mine = [working.numbers[name] for name in question.asked]
        if not faults and question.must_differ and mine in self._answers:
            self._repeated_draws += 1
            faults.append("its answers are those of another copy")
        return faults


class AnswerSets:
    """The answers of the copies so far. They are sorted by their sum, for a quick search."""

    def __init__(self) -> None:
        self._sorted: list[tuple[float, list[Rounded]]] = []
        self._widest = 0.0  # the largest sum of one copy's tolerances

    def __len__(self) -> int:
        return len(self._sorted)

    def add(self, answers: list[Rounded]) -> None:
        insort(self._sorted, (sum(x.value for x in answers), answers), key=itemgetter(0))
        self._widest = max(self._widest, sum(x.tolerance for x in answers))

    def __contains__(self, answers: list[Rounded]) -> bool:
        """Tell whether one student's answers could pass both for these and for an earlier copy."""
        total = sum(x.value for x in answers)
        reach = self._widest + sum(x.tolerance for x in answers)
        low = bisect_left(self._sorted, total - reach, key=itemgetter(0))
        high = bisect_right(self._sorted, total + reach, key=itemgetter(0))
        return any(_same(answers, other) for _, other in self._sorted[low:high])


def _same(first: list[Rounded], second: list[Rounded]) -> bool:
    """Whether one set of answers could pass for both."""
    pairs = zip(first, second, strict=True)
    return all(abs(a.value - b.value) <= a.tolerance + b.tolerance for a, b in pairs)


def _repeats(numbers: Givens) -> int:
    """How many of the numbers repeat an earlier one."""
    return len(numbers) - len(set(numbers.values()))


def _decimals(x: float) -> int:
    """How many decimals a number has: 2 for 0.25, and 0 for 3.0."""
    return max(0, -int(Decimal(repr(x)).normalize().as_tuple().exponent))
