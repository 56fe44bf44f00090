"""Cutting a typed or pasted text into numbers, names and signs."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from engine.parsing.source import Source

# Other ways to type or paste a sign, and the one spelling under which the parser knows each.
SIGNS = {
    "**": "^",
    "ˆ": "^",
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("×·⋅∙•", "·"),
    "∗": "*",
    **dict.fromkeys([*"÷⁄∕", "./"], "/"),
    **dict.fromkeys([*"⊙∘○◦⨀", ".*"], "⊙"),
    **dict.fromkeys(["‖", "∥", "||"], "‖"),
    **dict.fromkeys("'′’ʹ´", "'"),
    **dict.fromkeys("ᵀ⊤⊺", "ᵀ"),
    **dict.fromkeys("\r\n", "\n"),
    ".^": "^",
    "∣": "|",
}
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
FRACTIONS = "¼½¾⅐-⅞"
LETTER = rf"(?:(?![{RAISED}{FRACTIONS}πᵀʹˆ])[\w\u0300-\u036f])"
INDEX = r"[\w, +−-]+"  # as in w_{1,2} and h_{t-1}
WORD = rf"(?:π|{LETTER}+(?:(?<=_)\{{{INDEX}\}})?)"
NUMBER = r"(?:\d+(?:\.(?![*/^]))?(?:(?<=\.)\d+)?|\.\d+)(?:[eE][-+−]?\d+)?"
# What may follow the word of a name in an exercise, as in W^(1), W^[1]_12, σ² and W'.
MARK = re.compile(
    rf"\^(?:\({INDEX}\)|\[{INDEX}\]|<{INDEX}>|\{{[\w()\[\]<>+−-]+\}}|[^\W_]+)|[{RAISED}]+"
    rf"|['′’ʹ´]|ᵀ|_(?:\{{{INDEX}\}}|\w+)|[₀-₉]+"
)
NAME = rf"(?!\d){WORD}(?:{MARK.pattern}){{0,4}}"
DEFINITION = re.compile(rf"(?:^|[\r\n;,])[^\S\r\n]*+[\ufeff\u200b]?((?>{NAME}))\s*+:?=")
GRADIENT = re.compile(rf"(?P<top>(?:d|[∂𝜕] ?)(?P<of>(?>{NAME}))) */ *(?:d|[∂𝜕] ?)(?={NAME})")
BLANK = r"[^\S\r\n]+|[\ufeff\u200b]"
COMMON = rf"(?P<raised>[{RAISED}]+)|(?P<number>{NUMBER}|[{FRACTIONS}])"
IN_FORMULAS = re.compile(
    rf"(?P<space>{BLANK}|#[^\r\n;]*)|{COMMON}|(?P<name>π|(?:(?!π){WORD}|ᵀ)+)"
    r"|(?P<sign>\*\*|\.(?:\*\*|[*/^])|.)",
    re.DOTALL,
)
IN_EXERCISES = re.compile(
    rf"(?P<space>{BLANK}|#[^\r\n]*)|{COMMON}|(?P<name>{WORD})"
    r"|(?P<transpose>\.T\b|\^ ?(?:[⊤⊺]|\\top\b|\{(?:T|⊤|\\top)\}))"
    r"|(?P<sign>\*\*|\.[*/^]|\|\||:=|.)",
    re.DOTALL,
)


class Token(NamedTuple):
    """One number, name or sign of a text, which starts at the character `place`.

    `text` is the one spelling under which the parser knows it, and `typed` is the user's spelling.
    """

    kind: Literal["number", "name", "sign", "gradient", "end"]
    text: str
    typed: str
    place: int
    follows_space: bool = False


def canonical_name(name: str) -> str:
    """The one form under which a name is looked up, however it was typed.

    >>> canonical_name("W⁽¹⁾"), canonical_name("W^{(1)}"), canonical_name("x₁′")
    ('W^(1)', 'W^(1)', "x1'")
    """
    name = re.sub(f"[{RAISED}]+", r"^\g<0>", name)
    name = re.sub("[′’ʹ´]", "'", name)
    name = re.sub("[{} ]", "", unicodedata.normalize("NFKC", name).replace("−", "-"))
    return {"lambda": "lambda_", "π": "pi"}.get(name, name)


def defined_names(text: str) -> set[str]:
    """The names that stand left of an = in an exercise."""
    without_comments = re.sub(r"#[^\r\n]*", "", text)
    return {canonical_name(name) for name in DEFINITION.findall(without_comments)}


def tokens_of(source: Source, names: Collection[str] = ()) -> list[Token]:
    """Cut a text into tokens. The last token has the kind "end".

    In an exercise, one of the `names` wins over a power or a transpose that looks like it. So W^(1)
    is a single token if the exercise defines that name.
    """
    tokens: list[Token] = []
    text = source.text
    pattern = IN_EXERCISES if source.is_exercise else IN_FORMULAS
    place = 0
    follows_space = False
    while match := pattern.match(text, place):
        if match.lastgroup == "space":
            found = []
        elif source.is_exercise and (gradient := _gradient(text, place, names)):
            found = gradient
        elif source.is_exercise and match.lastgroup == "name":
            found = [_longest_name(text, place, names)]
        else:
            found = list(_tokens_in(match, source))
        if found:
            tokens += [found[0]._replace(follows_space=follows_space), *found[1:]]
            place = max(match.end(), found[-1].place + len(found[-1].typed))
        else:
            place = match.end()
        follows_space = not found
    return [*tokens, Token("end", "", "", len(text))]


def _tokens_in(match: re.Match[str], source: Source) -> Iterator[Token]:
    """Yield the tokens of one match. Only raised characters, as in x², give more than one."""
    typed = match[0]
    place = match.start()
    text = unicodedata.normalize("NFKC", typed).replace("−", "-")
    match match.lastgroup:
        case "number":
            yield Token("number", text.replace("⁄", "/"), typed, place)
        case "name":
            yield Token("name", canonical_name(typed), typed, place)
        case "transpose":
            yield Token("sign", "ᵀ", typed, place)
        case "raised":  # x²⁺¹ is x^(2+1)
            yield Token("sign", "^", typed, place)
            for token in tokens_of(Source(f"({text})"))[:-1]:
                yield token._replace(typed=token.typed if token.kind == "name" else "", place=place)
        case _ if unicodedata.category(typed[0]) in ("Cc", "Cs") and typed not in "\r\n":
            raise source.error("this character has no meaning in a formula", place)
        case _ if typed.startswith(".*") and not source.is_exercise:  # as in 2.*x
            yield Token("sign", SIGNS.get(typed[1:], "*"), typed, place)
        case _:
            yield Token("sign", SIGNS.get(typed, text.replace(":=", "=")), typed, place)


def _longest_name(text: str, place: int, names: Collection[str]) -> Token:
    """The longest of the names that starts at this place, or else the bare word there."""
    word = re.compile(WORD).match(text, place)
    assert word
    ends = [word.end()]
    # As in NAME, up to four marks may follow the word.
    while len(ends) < 5 and (mark := MARK.match(text, ends[-1])):
        ends.append(mark.end())
    spellings = [text[place:end] for end in reversed(ends)]
    typed = next((name for name in spellings if canonical_name(name) in names), word[0])
    return Token("name", canonical_name(typed), typed, place)


def _gradient(text: str, place: int, names: Collection[str]) -> list[Token]:
    """Return two tokens for a gradient at this place: for dL/dz, one for "dL/d" and one for z.

    The list is empty if no gradient starts here, or if dL is itself one of the `names`.
    """
    match = GRADIENT.match(text, place)
    if not match or canonical_name(match["top"]) in names:
        return []
    start = Token("gradient", canonical_name(match["of"]), match["of"], place)
    return [start, _longest_name(text, match.end(), names)]
