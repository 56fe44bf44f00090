"""Marking an answer in symbols, such as δ xᵀ, by comparing it with the working at random points."""

from collections.abc import Collection

from engine.equations.expressions import Expression, variable
from engine.equations.short_cuts import Comparison, agree
from engine.equations.working import Working
from engine.marking.marker import RIGHT, Mark, Marker
from engine.parsing.functions import CALLS
from engine.parsing.messages import on_name
from engine.parsing.right_sides import RightSides
from engine.parsing.shapes import FORMS, Misfit, Shaped, as_shaped
from engine.parsing.source import FormulaError, Source
from engine.parsing.statements import check_parts
from engine.parsing.syntax import Syntax, statements_of
from engine.parsing.tokens import canonical_name
from engine.printing.notation import name_in_book

MAX_LENGTH = 500  # characters


def mark_formula(marker: Marker, name: str, text: str, moved: Collection[str]) -> Mark:
    """Mark the formula `text` as an answer for the line `name`.

    `moved` has the givens that get random numbers. The others, such as targets, keep their own.
    """
    working = marker.working
    right = working.by_name[name].variable
    trial = Comparison(working.exercise, working.equations[len(working.exercise.forward) :])

    def equals(formula: Expression, other: Expression) -> bool:
        points = list(trial.at_random([formula, other], moved))
        return bool(points) and all(agree(*values) for values in points)

    readings, cause = _readings(working, name, text)
    if not readings:
        return Mark("wrong", "unreadable", f"This cannot be read: {cause}.", name)
    fitting = [formula for formula in readings if formula.shape == right.shape]
    if any(equals(right, formula) for formula in fitting):
        return RIGHT
    if not fitting and readings[0].T.shape == right.shape and equals(right, readings[0].T):
        words = "got the result transposed"
        return Mark("wrong", "transpose", f"In {marker.spell(name)}, you {words}.", name, words)
    if not fitting:
        return Mark("wrong", None, f"This has another shape than {marker.spell(name)}.", name)
    own = [mistake for mistake in marker.mistakes if list(mistake.formulas) == [name]]
    found = [mistake for mistake in own if equals(mistake.formulas[name], fitting[0])]
    if len({mistake.kind for mistake in found}) == 1:
        message = f"In {marker.spell(name)}, you {found[0].words}."
        return Mark("wrong", found[0].kind, message, name, found[0].words)
    if equals(-right, fitting[0]):
        return Mark("wrong", "sign", "This has the wrong sign.", name, "got the wrong sign")
    return Mark("wrong", None, f"This is not equal to {marker.spell(name)}.", name)


def _readings(working: Working, name: str, text: str) -> tuple[list[Expression], str]:
    """Return the ways to read an answer, and the cause of the first failure, or "" if none.

    The text is read twice: by the language's rules, in which a vector turns to fit, and then with
    each vector as the row or the column that is printed.
    """
    if len(text) > MAX_LENGTH:
        return [], f"it is longer than {MAX_LENGTH} characters"
    found = []
    causes = []
    for is_literal in (False, True):
        try:
            found.append(_Scope(working, name, is_literal).read(text))
        except (FormulaError, Misfit) as error:
            causes.append(getattr(error, "cause", str(error)).removeprefix("line 1: "))
    first_cause = causes[0] if causes else ""
    return found, first_cause


class _Scope:
    """Reads an answer, in which it looks up the names of the working.

    The answer may use any name but the one that is asked for, and those that are computed from it.
    """

    def __init__(self, working: Working, asked: str, is_literal: bool) -> None:
        self.working = working
        self.asked = asked
        self.is_literal = is_literal
        about = working.by_name[asked].about
        self.barred = {
            e.name for e in working.equations if e.about == about and e.role == "gradient"
        }
        self.barred.add(asked)
        for equation in working.equations:
            if not self.barred.isdisjoint(equation.formula.names):
                self.barred.add(equation.name)
        self.names = {canonical_name(name): name for name in working.exercise.depths}
        self.source = Source("")

    def read(self, text: str) -> Expression:
        """Return the expression of an answer. Of "dL/dW = δ xᵀ", only the last side is read."""
        self.source = Source(text, is_exercise=True)
        statements = statements_of(self.source, CALLS, self.names)
        if len(statements) != 1 or statements[0].kind != "equation":
            raise Misfit("write one formula")
        check_parts(statements[0], self.source)
        sides = RightSides(
            self.source, set(self.names), self._look_up, self.working.exercise.givens
        )
        found = sides.read(statements[0].parts[-1])
        shape = self.working.shape(self.asked)
        is_turned = found.form != "matrix" and self.working.depth(self.asked) == 1
        return found.expression.T if is_turned and found.shape != shape else found.expression

    def _name(self, tree: Syntax) -> str:
        """Return the working's name for a typed one.

        A name may be spelled in any way that is typeset alike, as delta2 and δ_2 are.
        """
        symbol = name_in_book(tree.token.typed)
        # "".join turns a Name from `nn` into plain text, which is typeset as a typed name is.
        alike = (name for name in self.names.values() if name_in_book("".join(name)) == symbol)
        found = self.names.get(tree.token.text) or next(alike, None)
        if found is None:
            message = on_name(tree.token.typed, self.names, CALLS, " ")
            advice = message.partition(", or ")[2]
            problem = f"there is no {tree.token.typed} here"
            raise Misfit(f"{problem}: {advice}" if advice else problem)
        return found

    def _look_up(self, tree: Syntax) -> Shaped:
        working = self.working
        name = self._name(tree.parts[0] if tree.kind == "gradient" else tree)
        if tree.kind == "gradient":
            is_of_loss = tree.token.text == canonical_name(working.exercise.loss)
            name = working.exercise.gradient_name(name)
            if not is_of_loss or name not in (*working.by_name, *working.exercise.shapes):
                raise Misfit("write out each derivative but those of the loss by earlier steps")
        if name in self.barred:
            raise Misfit(f"the formula may not use {name}, which is what it is to give")
        form = "matrix" if self.is_literal else FORMS[working.depth(name)]
        return as_shaped(variable(name, working.shape(name)), form)
