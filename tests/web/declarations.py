"""Declare the page's messages in TypeScript. Run this module to write messages.d.ts again."""

from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from starlette.responses import Response

from peakspread.web import app, messages

PATH = Path(messages.__file__).with_suffix(".d.ts")
HEADER = "// Written from messages.py by `python -m tests.web.declarations`. Do not edit it by hand."
PLAIN_TYPES = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    NoneType: "null",
    Any: "string",  # a class's name, which the page always gets as text
    Response: "null",  # an empty answer
}


def declarations():
    """The text of messages.d.ts: each message, each type within one, and the answer of each GET route."""
    records = [value for value in vars(messages).values() if is_typeddict(value)]

    def spell(hint):
        origin, arguments = get_origin(hint), get_args(hint)
        if is_typeddict(hint):
            if hint not in records:
                records.append(hint)
            return hint.__name__
        if origin is Literal:
            return " | ".join(f'"{value}"' for value in arguments)
        if origin in (Union, UnionType):
            return " | ".join(map(spell, arguments))
        if origin is list:
            return f"Array<{spell(arguments[0])}>"
        return PLAIN_TYPES[hint]

    def interface(name, hints, optional=()):
        members = [f"    {key}{'?' * (key in optional)}: {spell(hint)};" for key, hint in hints.items()]
        return [f"  interface {name} {{", *members, "  }"]

    answers = {route: get_type_hints(getattr(app.Api, route))["return"] for route in app.VIEWS}
    lines = interface("Answers", answers)
    for record in records:  # the list grows as `spell` meets new ones
        lines += interface(record.__name__, get_type_hints(record), record.__optional_keys__)
    return "\n".join([HEADER, "declare namespace Api {", *lines, "}", ""])


if __name__ == "__main__":
    PATH.write_text(declarations(), "utf-8", newline="\n")
