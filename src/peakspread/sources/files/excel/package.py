"""The XML parts of a workbook (ECMA-376). Tags go by their local names, which both its dialects share."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any
from zipfile import ZipFile

from lxml import etree

WORKBOOK = "xl/workbook.xml"
Element = Any


def suffix_of(archive: ZipFile) -> str:
    """Excel opens a workbook only under the ending that fits its kind."""
    return ".xlsm" if b"macroEnabled.main" in archive.read("[Content_Types].xml") else ".xlsx"


def parse(archive: ZipFile, part: str) -> Element:
    return etree.fromstring(archive.read(part))


def related_parts(archive: ZipFile, part: str) -> dict[str, str]:
    """The parts that `part` refers to, by the references' identifiers."""
    folder, name = posixpath.split(part)
    if (listing := f"{folder}/_rels/{name}.rels") not in archive.namelist():
        return {}
    return {
        link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/")
        for link in parse(archive, listing).iter("{*}Relationship")
    }


def referred_part(element: Element, related: dict[str, str]) -> str:
    return related[next(value for key, value in element.items() if key.endswith("}id"))]


def sheet_part(archive: ZipFile, position: int) -> str:
    sheet = list(parse(archive, WORKBOOK).iter("{*}sheet"))[position]
    return referred_part(sheet, related_parts(archive, WORKBOOK))


def numbered(elements: Iterable[Element]) -> Iterator[tuple[int, Element]]:
    """Rows or cells with their places, from 1. One that states no place follows the one before."""
    place = 0
    for element in elements:
        stated = element.get("r")
        if stated is None:
            place += 1
        elif stated.isdigit():
            place = int(stated)
        else:
            place = column_number(stated)
        yield place, element


def column_number(reference: str) -> int:
    """28 for AB7."""
    number = 0
    for letter in re.sub(r"[^A-Z]", "", reference.upper()):
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def column_letters(number: int) -> str:
    before, last = divmod(number - 1, 26)
    return (column_letters(before) if before else "") + chr(ord("A") + last)
