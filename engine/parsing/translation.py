"""From a formula as people type or paste it to Python's syntax, keeping track of each place."""

import re
import unicodedata

from engine.formatting import plain

SIGNS = {
    "^": "**",
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("×·⋅∙•∗", "*"),
    **dict.fromkeys("÷⁄∕", "/"),
    **dict.fromkeys("\ufeff\u200b", " "),
    **dict.fromkeys("\r\n;", "\n"),
    "π": "pi",
    **{"½": "(1/2)", "⅓": "(1/3)", "¼": "(1/4)", "¾": "(3/4)"},
}
SUPERSCRIPTS = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
NUMBER_WITH_COMMA = re.compile(r"(?<![\w.])(\d+),(\d+)(?![\d.])")
TAKES_TWO = re.compile(r"(max|min|maximum|minimum|pow)\s*$", re.IGNORECASE)


class FormulaError(ValueError):
    """The `cause`, and under it a picture that points at the place in the text."""

    def __init__(self, cause: str, pointer: str = "") -> None:
        super().__init__(cause + pointer)
        self.cause = cause


class AmbiguousComma(FormulaError):
    """1,500 is one and a half to some, and fifteen hundred to others."""


class Translation:
    """`source` is Python with one statement to a line; `error` points back into the text."""

    def __init__(self, text: str) -> None:
        self.original = text
        self._places: list[int] = []  # for each character of the source, where it came from
        pieces: list[str] = []
        powers = {match.start(): match.group() for match in SUPERSCRIPTS.finditer(text)}
        commas = {match.end(1): match for match in NUMBER_WITH_COMMA.finditer(text)}
        brackets: list[bool] = []  # for each open bracket: does a comma separate arguments in it?
        starts_line = True
        for place, c in enumerate(text):
            piece = SIGNS.get(c) or (" " if c.isspace() else unicodedata.normalize("NFKC", c))
            if place in powers:
                piece = "**" + unicodedata.normalize("NFKC", powers[place]).replace("−", "-")
            elif SUPERSCRIPTS.match(c):
                piece = ""
            elif c == "(":
                brackets.append(bool(TAKES_TWO.search(text[max(0, place - 20) : place])))
            elif c == ")":
                del brackets[-1:]
            elif place in commas and not any(brackets[-1:]):
                piece = self._decimal_point(commas[place])
            elif unicodedata.category(c) in ("Cc", "Cs") and piece == c not in "\n":
                raise self.error("this character has no meaning in a formula", place)
            if starts_line and piece == " ":
                continue
            starts_line = piece == "\n"
            pieces.append(piece)
            self._places += [place] * len(piece)
        self.source = "".join(pieces)

    def _decimal_point(self, match: re.Match[str]) -> str:
        whole, part = match.groups()
        if len(part) == 3 and len(whole) <= 3 and int(whole):
            message = f"{whole},{part} could be {whole}.{part} or {whole}{part}: write one of those"
            raise self.error(message, match.end(1), AmbiguousComma)
        return "."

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
        return kind(message, f"\n  {before}{after}\n  {' ' * len(before)}^")
