"""What to write instead, for the formulas that people try and `parse` does not take."""

import ast
import difflib
import keyword
import re
from collections.abc import Collection

NAME = r"[^\W\d]\w*"
MISTAKES = {  # each pattern ends at the place to point at
    r"(?=\|)": "write abs(x) for |x|",
    rf"(?=, *{NAME} *=)": "put ; between statements, not a comma",
    r"[\w)] +(?=\w)": "something is missing here: write x*y for a product, or sin(x) with brackets",
}


def on_syntax(line: str, error: SyntaxError) -> tuple[str, int]:
    """For a line that Python cannot read: a message, and the column to point at."""
    for word in re.finditer(r"\w+", line):
        if keyword.iskeyword(word[0]):
            return f"'{word[0]}' is a Python keyword: choose another name", word.start()
    for pattern, message in MISTAKES.items():
        if found := re.search(pattern, line):
            return message, found.end()
    column = error.offset - 1 if error.offset else len(line)
    if "=" in line and not re.match(rf"{NAME} *=(?!.*=)", line):
        return "only a name may come before =, as in q = x + y", column
    return f"the formula cannot be read here: {error.msg}", column


def on_form(node: ast.expr) -> str:
    """For good Python that is no formula."""
    match node:
        case ast.Call(func=ast.Attribute(attr=function)):
            return f"write a function with no dot, as in {function}(x)"
        case ast.Subscript():
            return "a name takes no square brackets here: write w1 or w_1 for w[1]"
    return "only numbers, names, + - * / ^ and functions are allowed here"


def on_function(name: str, functions: Collection[str]) -> str:
    close = difflib.get_close_matches(
        name.lower(), functions, 1, 0.9
    )  # any looser, and tan gets tanh
    remedy = f"did you mean {close[0]}?" if close else f"use {', '.join(functions)}"
    return f"unknown function '{name}': {remedy}"


def on_name(name: str, known: Collection[str], functions: Collection[str]) -> str:
    remedy = f"give it one, as in {name}=2"
    if name == "e":
        remedy += ", or write exp(1) for Euler's number"
    elif name.lower() in functions:
        remedy = f"call it with brackets, as in {name}(x)"
    elif alike := [other for other in known if other.lower() == name.lower()]:
        remedy += f", or write {alike[0]}, since letter case counts in names"
    elif len(name) == 2 and all(letter in known for letter in name):
        remedy += f", or write {name[0]}*{name[1]}"
    return f"{name} has no value: {remedy}"
