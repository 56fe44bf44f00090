"""From a formula as people type or paste it to Python's syntax, keeping track of each place."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

from engine.formatting import plain

SIGNS = {
    "^": "**",
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("×·⋅∙•∗", "*"),
    **dict.fromkeys("÷⁄∕", "/"),
    **dict.fromkeys("\r\n;", "\n"),
    **{"½": "(1/2)", "⅓": "(1/3)", "¼": "(1/4)", "¾": "(3/4)"},
}
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
LETTER = rf"(?:(?![{RAISED}½⅓¼¾π])[\w\u0300-\u036f])"
TOKEN = re.compile(
    rf"(?P<space>[^\S\r\n]+|[\ufeff\u200b]|#[^\r\n;]*)|(?P<raised>[{RAISED}]+)"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+−]?\d+)?)"
    rf"|(?P<name>π|{LETTER}+(?:(?<=_)\{{\w+\}})?)|(?P<sign>\*\*|.)",
    re.DOTALL,
)
TAKES_TWO = ("max", "min", "maximum", "minimum", "pow")
MAY_TAKE_TWO = ("log", "leaky_relu")  # elsewhere: a base, and a slope


class FormulaError(ValueError):
    """The `cause`, and under it a picture that points at the place in the text."""

    def __init__(self, cause: str, pointer: str = "", place: int = 0) -> None:
        super().__init__(cause + pointer)
        self.cause, self.place = cause, place


class AmbiguousComma(FormulaError):
    """1,500 is one and a half to some, and fifteen hundred to others."""


def python_name(name: str) -> str:
    """The one form under which a name is looked up, however it was typed."""
    name = unicodedata.normalize("NFKC", name).replace("{", "").replace("}", "")
    return {"lambda": "lambda_", "π": "pi"}.get(name, name)


@dataclass
class Token:
    kind: str  # "number", "name", "raised", "sign", "open" or "close"
    text: str  # in Python
    place: int
    start: int  # which token the operand that ends here starts with
    function: str = ""  # for a bracket: the function that it belongs to


class Translation:
    """`source` is Python with one statement to a line; `error` points back into the text."""

    def __init__(self, text: str, functions: Collection[str]) -> None:
        self.original, self._functions = text, functions
        self.spelling: dict[str, str] = {}  # each name as it was typed
        self._tokens: list[Token] = []
        self._open: list[Token] = []
        self._has_index = False  # then square brackets stay, and the parser says what to write
        for match in TOKEN.finditer(text):
            if match.lastgroup != "space":
                self._read(str(match.lastgroup), match[0], match.start())
        self._close_roots(len(text))
        pieces = [(t.text + " " * (t.text != "\n"), t.place) for t in self._tokens if t.text]
        self.source = "".join(piece for piece, _ in pieces)
        self._places = [place for piece, place in pieces for _ in piece]

    def _read(self, kind: str, typed: str, place: int) -> None:
        tokens, text = self._tokens, SIGNS.get(typed) or unicodedata.normalize("NFKC", typed)
        last = tokens[-1] if tokens else Token("sign", "\n", 0, 0)
        function = last.text.lower() if last.kind == "name" else ""
        self._has_index |= text == "[" and bool(function) and function not in self._functions
        if kind == "number" and self._join_decimal(text, place):
            return
        if kind == "name":
            text = self._name(typed, place)
        elif kind == "raised" and function and re.fullmatch(r"\(\d+\)", text):
            name, n = last.text, text[1:-1]
            message = f"{name}{typed} could be a layer or a power: write {name}{n} or {name}^{n}"
            raise self.error(message, place)
        elif kind == "sign" and unicodedata.category(typed[0]) in ("Cc", "Cs") and text != "\n":
            raise self.error("this character has no meaning in a formula", place)
        elif text in ("(", "{") or (text == "[" and not self._has_index):
            kind, text = "open", "("
        elif text in (")", "}") or (text == "]" and self._open and not self._has_index):
            kind, text = "close", ")"
        elif text == "=":
            self._drop_arguments()
        if last.text != "sqrt(" and not (kind == "open" and function) and not self._is_comma(text):
            self._close_roots(place, is_power=kind == "raised" or text == "**")
        is_operand = kind in ("name", "open") or typed == "√"
        after_name = bool(function) and function not in self._functions and typed in ("√", "π")
        after_pi = last.kind == "name" and self.original[last.place] == "π"
        after_operand = bool(tokens) and tokens[-1].kind in ("number", "close", "raised")
        if is_operand and (after_operand or after_name or after_pi):
            self._multiply(place)
        self._append(Token(kind, text.replace("−", "-"), place, len(tokens)), typed, function)

    def _append(self, token: Token, typed: str, function: str) -> None:
        tokens = self._tokens
        if typed == "√":
            token.kind, token.text = "open", "sqrt("
        elif token.text.startswith("(1/") and token.kind == "sign":
            if tokens and tokens[-1].kind == "number":
                raise self.error("write 1 + ½ or 1.5 for one and a half, or 1 * ½", token.place)
            token.kind = "close"
        elif token.kind == "raised":
            token.text, token.start = f"**({token.text})", tokens[-1].start if tokens else 0
        elif token.kind == "close" and self._open:
            token.start = self._open.pop().start
        elif token.kind == "open" and function and tokens[-1].kind == "name":
            token.function, token.start = function, token.start - 1
        if token.kind == "open":
            self._open.append(token)
        tokens.append(token)

    def _name(self, typed: str, place: int) -> str:
        name = python_name(typed)
        first = self.spelling.setdefault(name, typed)
        if first[0] != typed[0] and name != "pi" and not (first + typed).isascii():
            raise self.error(f"{first} and {typed} would be one name: rename one of them", place)
        return name

    def _is_comma(self, text: str) -> bool:
        return text == "," and bool(self._tokens) and self._tokens[-1].kind == "number"

    def _join_decimal(self, part: str, place: int) -> bool:
        """0,5 is one number, unless the comma can separate two arguments."""
        if len(self._tokens) < 2 or not part[0].isdigit() or "." in part:
            return False
        whole, comma = self._tokens[-2:]
        if (
            comma.text != ","
            or not whole.text.isdigit()
            or place != whole.place + len(whole.text) + 1
        ):
            return False
        function = self._open[-1].function if self._open else ""
        if function in TAKES_TWO:
            return False
        if function in MAY_TAKE_TWO:
            message = f"{function} takes one argument, so write {whole.text}.{part} for a decimal"
            raise self.error(
                message + ", or log(a)/log(b) for a base" * (function == "log"), comma.place
            )
        if len(part) == 3 and len(whole.text) <= 3 and int(whole.text):
            message = f"{whole.text},{part} could be {whole.text}.{part} or {whole.text}{part}"
            raise self.error(f"{message}: write one of those", comma.place, AmbiguousComma)
        whole.text += f".{part}"
        self._tokens.pop()
        return True

    def _close_roots(self, place: int, is_power: bool = False) -> None:
        """√ takes the one operand that follows it."""
        while self._open and self._open[-1].text == "sqrt(" and self._tokens[-1].kind != "open":
            if is_power or self._tokens[-1].kind == "sign":
                raise self.error("it is not clear where this root ends: write sqrt(...)", place)
            self._tokens.append(Token("close", ")", place, self._open.pop().start, "√"))

    def _multiply(self, place: int) -> None:
        """2x is 2*x. But 1/2x, e^2x and √2x are read in two ways."""
        last = self._tokens[-1]
        before = [token.text for token in self._tokens[: last.start]][::-1]
        is_bare = last.kind != "close" or self.original[self._tokens[last.start].place] not in "({"
        if len(self._tokens) > 1 and self._is_function_to_a_power(last):
            raise self.error("write a function's power after its brackets, as in sin(x)^2", place)
        sign = next((text for text in before if text not in ("+", "-")), "")
        if sign == "/" or (sign == "**" and is_bare) or last.function == "√":
            example = {"/": "1/(2x) or (1/2)x", "**": "e^(2x) or (e^2)x"}.get(
                sign, "√(2x) or (√2)x"
            )
            raise self.error(f"this can be read in two ways: add brackets, as in {example}", place)
        self._tokens.append(Token("sign", "*", place, len(self._tokens)))

    def _is_function_to_a_power(self, last: Token) -> bool:
        base = self._tokens[-2 if last.kind == "raised" else max(0, len(self._tokens) - 3)]
        is_power = last.kind == "raised" or self._tokens[-2].text == "**"
        return is_power and base.text.isascii() and base.text.lower() in self._functions

    def _drop_arguments(self) -> None:
        """f(x, y) = ... names the result f."""
        line = "".join(token.text for token in self._tokens).rpartition("\n")[2]
        if re.fullmatch(r"\w+\([^\W\d]\w*(,[^\W\d]\w*)*\)", line):
            del self._tokens[self._tokens[-1].start + 1 :]

    def place(self, line: int, column: int) -> int:
        """Where in the text a line (from 1) and column (from 0) of the source came from."""
        index = sum(len(before) + 1 for before in self.source.split("\n")[: line - 1]) + column
        return self._places[index] if 0 <= index < len(self._places) else len(self.original)

    def error(
        self, message: str, place: int, kind: type[FormulaError] = FormulaError
    ) -> ValueError:
        flat = re.sub(r"\s", " ", self.original)
        start = max(0, place - 40)
        before, after = plain(flat[start:place]), plain(flat[place : place + 30])
        return kind(message, f"\n  {before}{after}\n  {' ' * len(before)}^", place)
