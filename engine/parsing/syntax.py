"""The one parser, for formulas and for exercises: from tokens to a tree of syntax.

From the loosest to the tightest, the operators are + and -, then ⊙, then products and /, then a
leading minus, then powers, and then transposes and indices. There is a method for each level.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable, Collection, Iterator
from typing import Literal, NamedTuple

from engine.parsing import messages
from engine.parsing.source import AmbiguousComma, FormulaError, Source
from engine.parsing.tokens import Token, function_key, tokens_of

MAX_BRACKETS = 100  # inside one another
CLOSING = {"(": ")", "[": "]", "{": "}"}
# In a call of these functions, the comma of 2,5 separates two arguments.
TAKES_TWO = ("max", "min", "maximum", "minimum", "pow", "concat", "maxpool", "vector", "matrix")
MAY_TAKE_TWO = ("log", "leaky_relu")  # in other languages, they take a base and a slope
EQUATION_NUMBER = re.compile(  # as in: z = w x    (5.48)
    r"(?:\s\s|.\t)"  # two characters, which make a wide gap
    r"\(\d+(?:\.\d+)*\)"  # (5) or (5.48)
    r"\s*?(?:[\r\n#]|$)"  # the end of the line, or a comment
)
RAISED_LAYER = re.compile(r"⁽[⁰¹²³⁴-⁹]+⁾")  # as in W⁽²⁾
DECIMALS = re.compile(r"\d+(e.*)?", re.IGNORECASE)  # what follows the comma in 2,5 or 2,5e-3
Kind = Literal[
    "number", "name", "gradient", "chain", "minus", "power", "transpose", "index", "slice",
    "group", "list", "bars", "call", "slope", "keyword", "nothing", "equation", "learn",
]  # fmt: skip


class Syntax(NamedTuple):
    """A node of the syntax tree, with its children in `parts`.

    A "chain" such as a + b - c has one of the `signs` between each two parts. In a product that was
    typed with no sign, such as W x, the sign's text is " ".
    """

    kind: Kind
    token: Token
    parts: tuple[Syntax, ...] = ()
    signs: tuple[Token, ...] = ()

    @property
    def place(self) -> int:
        """The position in the text at which this tree starts."""
        return min([self.token.place, *(part.place for part in self.parts[:1])])

    @property
    def bare(self) -> Syntax:
        """This tree without the brackets that group it."""
        return self.parts[0].bare if self.kind == "group" else self

    def walk(self) -> Iterator[Syntax]:
        """This tree and every tree inside it, from left to right."""
        stack = [self]
        while stack:
            tree = stack.pop()
            yield tree
            stack += reversed(tree.parts)


def statements_of(
    source: Source, functions: Collection[str], names: Collection[str] = ()
) -> list[Syntax]:
    """Parse a text, and return a tree for each statement.

    A tree is an "equation", whose parts are its sides, or a "learn" line.
    """
    try:
        return list(_Parser(source, functions, names).statements())
    except RecursionError:
        raise source.error("this nests too deeply: split it into statements", 0) from None


class _Parser:
    """A recursive-descent parser. `position` is the index of the next token."""

    def __init__(self, source: Source, functions: Collection[str], names: Collection[str]) -> None:
        self.source = source
        self.is_exercise = source.is_exercise
        self.functions = functions
        self.names = names
        self.tokens = self._without_inner_line_ends(tokens_of(source, names))
        self.position = 0
        self.inside = [""]  # for each open bracket: its function's name, or the bracket itself

    def _without_inner_line_ends(self, tokens: list[Token]) -> list[Token]:
        """Return the tokens without the line ends that do not end a statement.

        A statement goes on inside brackets. In an exercise, it also goes on if a sign such as +
        stands before or after the line end.
        """
        kept: list[Token] = []
        depth = 0
        for token, following in zip(tokens, [*tokens[1:], tokens[-1]], strict=True):
            if token.text in CLOSING:  # its keys are the opening brackets
                depth += 1
            elif token.text in CLOSING.values():
                depth -= 1
            if depth > MAX_BRACKETS:
                raise self.error(f"brackets nest more than {MAX_BRACKETS} deep here", token)
            if self.is_exercise and token.text[:1] in ("Σ", "∑") and token.text not in self.names:
                raise self.error(messages.SUM_SIGN, token)
            if token.text == ";" and not self.is_exercise:
                token = token._replace(text="\n")
            last = kept[-1].text if kept else "\n"
            is_open = last in ("+", "-", "=", "·", "⊙") or following.text in ("+", "-", "=")
            goes_on = depth > 0 or (self.is_exercise and is_open)
            if token.text != "\n" or not goes_on:
                kept.append(token)
        return kept

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        token = self.peek()
        self.position += 1
        return token

    def accept(self, *texts: str) -> Token | None:
        """Take and return the next token if it is one of these texts. Otherwise return None."""
        return self.take() if self.peek().text in texts else None

    def error(self, message: str, token: Token) -> FormulaError:
        return self.source.error(message, token.place)

    def unexpected(self) -> FormulaError:
        message = messages.on_token(self.peek(), self.is_exercise, self.inside[-1])
        return self.error(message, self.peek())

    def statements(self) -> Iterator[Syntax]:
        separators = ("\n", ";", ",", ".") if self.is_exercise else ("\n",)
        while self.peek().kind != "end":
            if self.accept(*separators):
                continue
            is_learn = self.peek().text.lower() == "learn" and self.peek(1).text != "="
            yield self.learn() if self.is_exercise and is_learn else self.equation()
            if self.peek().text not in (*separators, ""):
                raise self.unexpected()
            if self.peek().text == "," and self.peek(1).kind == "number":
                raise self.error("write a vector in brackets, as in [1, 2]", self.peek())

    def equation(self) -> Syntax:
        first = self.peek()
        self._skip_arguments()
        sides = [self.sum()]
        while self.accept("="):
            sides.append(self.sum())
        return Syntax("equation", first, tuple(sides))

    def _skip_arguments(self) -> None:
        """Drop the (x, y) of f(x, y) = ..., so that the result is named f.

        That is for a formula. An exercise cannot define a function, so there it is an error.
        """
        kinds = ""  # a character for each token, so that f(x, y) gives "n(n,n)"
        while self.peek(len(kinds)).kind == "name" or self.peek(len(kinds)).text in list("(,)"):
            token = self.peek(len(kinds))
            kinds += "n" if token.kind == "name" else token.text
        if self.peek(len(kinds)).text != "=" or not re.fullmatch(r"n\(n(,n)*\)", kinds):
            return
        if self.is_exercise:
            raise self.error(messages.on_own_function(self.peek().typed), self.peek())
        del self.tokens[self.position + 1 : self.position + len(kinds)]

    def learn(self) -> Syntax:
        """Parse a line such as "learn W, v at 0.1".

        The tree's parts are the names, and then the rate, or "nothing" if there is no rate.
        """
        start = self.take()
        self.accept(":")
        parts = []
        while self.peek().kind == "name" and self.peek().text.lower() != "at":
            parts.append(Syntax("name", self.take()))
            self.accept(",")
            self.accept("and")
        rate = Syntax("nothing", start)
        if parts and self.accept("at", "At", "AT"):
            rate = self.chain(self.signed, "/")
        if rate.kind == "name" and self.accept("="):
            rate = Syntax("equation", rate.token, (rate, self.chain(self.signed, "/")))
        if not parts or self.peek().text not in ("\n", ";", ".", ""):
            raise self.error(messages.LEARN, self.peek())
        return Syntax("learn", start, (*parts, rate))

    def chain(self, operand: Callable[[], Syntax], *signs: str) -> Syntax:
        """Parse operands with any of these signs between them, as in a + b - c."""
        parts = [operand()]
        between = []
        while sign := self.accept(*signs):
            between.append(sign)
            parts.append(operand())
        return _chained(parts, between)

    def sum(self) -> Syntax:
        return self.chain(self.entrywise if self.is_exercise else self.product, "+", "-")

    def entrywise(self) -> Syntax:
        return self.chain(self.product, "⊙")

    def product(self) -> Syntax:
        written = ("*", "/", "·", "@") if self.is_exercise else ("*", "/", "·")
        parts = [self.signed()]
        signs: list[Token] = []
        while True:
            sign = self.accept(*written)
            if sign:
                signs.append(sign)
            elif self._is_at_factor():
                is_divisor = bool(signs) and signs[-1].text == "/"
                self._refuse_two_readings(parts[-1], is_divisor)
                signs.append(self.peek()._replace(kind="sign", text=" "))
            else:
                return _chained(parts, signs)
            parts.append(self.signed())

    def _is_at_factor(self) -> bool:
        """Whether a factor follows with no sign before it, as in 2x and W x."""
        self._split_double_bar()
        last = self.peek(-1)
        token = self.peek()
        starts_operand = token.kind in ("name", "gradient") or token.text in (*CLOSING, "√")
        if not self.is_exercise:
            needs_sign = last.kind == "name" and "π" not in (last.typed, token.typed)
            return starts_operand and (not needs_sign or token.text == "√")
        opens_bars = token.text in ("|", "‖") and token.text != self.inside[-1]
        is_fraction = "/" in token.text
        follows_number = last.kind == "number" and self.peek(-2).text != "^"
        is_factor = token.kind == "number" and not follows_number
        return starts_operand or opens_bars or (is_factor and (token.follows_space or is_fraction))

    def _split_double_bar(self) -> None:
        """Split a double bar in two if it closes two absolute values, as in |a - |b||."""
        if self.peek().typed == "||" and self.inside[-1] == "|":
            bar = self.peek()._replace(text="|", typed="|")
            self.tokens[self.position : self.position + 1] = [bar, bar]

    def _refuse_two_readings(self, factor: Syntax, is_divisor: bool) -> None:
        """Refuse a product with no sign that people read in different ways: 1/2x, e^2x or √2x.

        `factor` is the one before the missing sign, and `is_divisor` says that it follows a /.
        """
        token = self.peek()
        if self.is_exercise and EQUATION_NUMBER.match(self.source.text, max(0, token.place - 2)):
            raise self.error(messages.EQUATION_NUMBER, token)
        is_apart = self.is_exercise and token.follows_space
        is_bare = token.kind == "number" or (token.kind == "name" and not self._is_call())
        end = _last_operand(factor)
        is_exponent = end is not _unsigned(factor)
        is_typed_power = is_exponent and self.peek(-1).typed != ""
        if is_exponent and end.kind != "group" and not is_apart:
            example = "e^(2x) or (e^2)x"
        elif is_divisor and (is_bare or not is_apart) and (self.is_exercise or not is_typed_power):
            example = "a/(2 m) or (a/2) m" if is_apart else "1/(2x) or (1/2)x"
            if self.is_exercise and token.text == "(":
                example = "1/(2 (a + b)) or (1/2)(a + b)"
        elif end.token.typed == "√" and not (is_apart and end.parts[0].kind == "group"):
            example = "√(2x) or (√2)x"
        else:
            return
        raise self.error(f"this can be read in two ways: add brackets, as in {example}", token)

    def signed(self) -> Syntax:
        """Parse a power with any number of + and - signs before it."""
        minuses = []
        while sign := self.accept("+", "-"):
            if sign.text == "-":
                minuses.append(sign)
        if len(minuses) > MAX_BRACKETS:
            raise self.error("this nests too deeply: split it into statements", minuses[0])
        tree = self.power()
        for sign in reversed(minuses):
            tree = Syntax("minus", sign, (tree,))
        return tree

    def power(self) -> Syntax:
        base = self.postfixed() if self.is_exercise else self.operand()
        sign = self.accept("^")
        if not sign:
            return base
        if base.kind == "name" and RAISED_LAYER.fullmatch(sign.typed):
            raise self.error(messages.on_layer_or_power(base.token.typed, sign.typed), sign)
        if self.is_exercise and base.kind == "call" and base.token.text.lower() in ("sum", "mean"):
            raise self.error(messages.POWER_OF_SUM, sign)
        if base.token.typed == "√":
            raise self.error(messages.ROOT, sign)
        exponent = self.signed()
        if base.kind == "name" and self._is_function(base.token) and self.peek().text == "(":
            message = "write a function's power after its brackets, as in sin(x)^2"
            raise self.error(message, self.peek())
        return Syntax("power", sign, (base, exponent))

    def postfixed(self) -> Syntax:
        """Parse an operand with any transposes and indices after it, as in Wᵀ and x[0]."""
        tree = self.operand()
        while True:
            token = self.peek()
            if token.text == "^" and self.peek(1).text == "T" and "T" not in self.names:
                self.position += 2
                tree = Syntax("transpose", token, (tree,))
            elif self.accept("ᵀ", "'"):
                tree = Syntax("transpose", token, (tree,))
            elif token.text == "[" and not token.follows_space and tree.kind != "number":
                tree = Syntax("index", token, (tree, *self.bracketed(self.index, "[")))
            else:
                return tree

    def index(self) -> Syntax:
        """Parse one index, or a slice such as 1: with "nothing" for each bound that is left out."""
        start = self.peek()
        parts: list[Syntax] = []
        while not parts or self.accept(":"):
            is_left_out = self.peek().text in (":", ",", "]")
            parts.append(Syntax("nothing", self.peek()) if is_left_out else self.sum())
        return Syntax("slice", start, tuple(parts)) if len(parts) > 1 else parts[0]

    def operand(self) -> Syntax:
        token = self.peek()
        if token.kind == "number":
            return self.number()
        if token.kind == "name":
            return self.name_or_call()
        if token.kind == "gradient":
            start = self.take()  # the "dL/d" of dL/dz
            variable = Syntax("name", self.take())
            return Syntax("gradient", start, (variable,))
        if token.text == "[" and self.is_exercise:
            return self.list_or_group()
        if token.text in CLOSING:
            return self.group()
        if token.text in ("|", "‖") and self.is_exercise:
            return self.bars()
        if self.accept("√"):
            if self.peek().text in ("+", "-"):
                raise self.error(messages.ROOT, self.peek())
            return Syntax("call", token._replace(text="sqrt"), (self.operand(),))
        raise self.unexpected()

    def number(self) -> Syntax:
        token = self._with_decimal_comma(self.take())
        if "/" in self.peek().text and self.peek().kind == "number":
            raise self.error("write 1 + ½ or 1.5 for one and a half, or 1 * ½", self.peek())
        return Syntax("number", token)

    def _with_decimal_comma(self, whole: Token) -> Token:
        """Return a number token, joined with the digits after it if a decimal comma follows.

        0,5 is one number, unless the comma can separate two entries or arguments.
        """
        comma = self.peek()
        part = self.peek(1)
        is_tight = comma.text == "," and not (comma.follows_space or part.follows_space)
        has_digits = whole.text.isdigit() and DECIMALS.fullmatch(part.text)
        if not (is_tight and has_digits):
            return whole
        around = self.inside[-1]
        if around == "[" and re.match(r"0\d", part.text):
            raise self.error("inside [ ], a comma separates: write decimals with a point", comma)
        if around == "[" or around in TAKES_TWO:
            return whole
        if around in MAY_TAKE_TWO:
            raise self.error(messages.on_comma_in(around, whole.text, part.text), comma)
        may_be_thousands = len(part.text) == 3 and len(whole.text) <= 3 and int(whole.text) > 0
        if may_be_thousands:
            message = messages.on_thousands(whole.text, part.text)
            raise self.source.error(message, comma.place, AmbiguousComma)
        self.position += 2
        return whole._replace(text=f"{whole.text}.{part.text}", typed=f"{whole.text},{part.text}")

    def _is_function(self, token: Token) -> bool:
        return function_key(token) in self.functions and token.text not in self.names

    def _is_call(self) -> bool:
        """Whether the next tokens are a function's name and its opening bracket."""
        name = self.peek()
        bracket = self.peek(2 if self.peek(1).text == "'" and self.is_exercise else 1)
        if self._is_function(name):
            return bracket.text in CLOSING
        if self.is_exercise:
            is_known = name.text in self.names or name.text in ("pi", "e")
            return bracket.text == "(" and not (is_known or bracket.follows_space)
        return bracket.text in ("(", "{") and name.typed != "π"

    def name_or_call(self) -> Syntax:
        is_call = self._is_call()
        name = self.take()
        if is_call:
            kind: Kind = "slope" if self.accept("'") else "call"
            return Syntax(kind, name, self.bracketed(self.argument, name.text.lower()))
        if self._is_function(name) and self.peek().kind == "number" and "/" in self.peek().text:
            return Syntax("call", name, (self.number(),))  # sin½
        following = self.peek(1)
        if self.peek().text == "." and following.kind == "name" and not following.follows_space:
            raise self.error(messages.on_dot(following, self.peek(2), self.is_exercise), name)
        if self.is_exercise:
            return Syntax("name", name)
        if keyword.iskeyword(name.text):
            raise self.error(f"'{name.text}' is a Python keyword: choose another name", name)
        if self.peek().text == "[":
            raise self.error(messages.INDEX_IN_FORMULA, name)
        return Syntax("name", name)

    def argument(self) -> Syntax:
        if self.is_exercise and self.peek().kind == "name" and self.peek(1).text == "=":
            name = self.take()
            self.take()
            return Syntax("keyword", name, (self.sum(),))
        return self.sum()

    def bracketed(self, item: Callable[[], Syntax], inside: str) -> tuple[Syntax, ...]:
        """Parse the items between the next bracket and its partner, with commas between them.

        `item` parses one of them. `inside` is the function's name or the kind of bracket.
        """
        opening = self.take()
        closing = [CLOSING[opening.text]] if self.is_exercise else list(CLOSING.values())
        self.inside.append(inside)
        items = [item()]
        while inside != "(" and self.accept(",") and self.peek().text not in closing:
            items.append(item())
        if self.peek().kind == "end" or (self.peek().text == "=" and self.is_exercise):
            raise self.error(f"'{opening.text}' was never closed", opening)
        if not self.accept(*closing):
            raise self.unexpected()
        self.inside.pop()
        return tuple(items)

    def group(self) -> Syntax:
        opening = self.peek()
        return Syntax("group", opening, self.bracketed(self.sum, "("))

    def list_or_group(self) -> Syntax:
        """Parse a vector [1, 2], a matrix [[1], [2]], or brackets that group, as in [a + b]."""
        opening = self.peek()
        items = self.bracketed(self.sum, "[")
        for item in items:
            self._refuse_missing_comma(item)
        is_row = items[0].kind in ("list", "group") and items[0].token.text == "["
        return Syntax("list" if len(items) > 1 or is_row else "group", opening, items)

    def _refuse_missing_comma(self, item: Syntax) -> None:
        """Refuse [0.09 -0.17], which is two entries in print but a difference in a program."""
        for sign, operand in zip(item.signs, item.parts[1:], strict=False):
            is_attached = sign.follows_space and operand.place == sign.place + 1
            is_row = sign.text == " " and operand.token.text == item.parts[0].token.text == "["
            if is_row or (sign.text in "+-" and is_attached):
                raise self.error(messages.MISSING_COMMA, sign)

    def bars(self) -> Syntax:
        """Parse |a| or ‖w‖. A subscript, as in ‖w‖₂, becomes the token of a second part."""
        opening = self.take()
        self.inside.append(opening.text)
        inner = self.sum()
        if not self.accept(opening.text):
            raise self.error(f"'{opening.text}' was never closed", opening)
        self.inside.pop()
        order = self.peek()
        if opening.text == "|" or order.follows_space or order.typed[:1] not in list("_₁₂"):
            return Syntax("bars", opening, (inner,))
        subscript = Syntax("nothing", self.take())
        return Syntax("bars", opening, (inner, subscript))


def _chained(parts: list[Syntax], signs: list[Token]) -> Syntax:
    return Syntax("chain", signs[0], tuple(parts), tuple(signs)) if signs else parts[0]


def _unsigned(tree: Syntax) -> Syntax:
    while tree.kind == "minus":
        tree = tree.parts[0]
    return tree


def _last_operand(tree: Syntax) -> Syntax:
    """Return what a factor ends in: its innermost exponent, or else itself without its minus."""
    while tree.kind in ("minus", "power"):
        tree = tree.parts[-1]
    return tree
