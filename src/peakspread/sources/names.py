"""Match column names the way people mean them, and keep them apart."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from peakspread.errors import InputError


def plain_name(name: str) -> str:
    """What is left of a name without its letter case, spacing and underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def matching(wanted: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The columns that go by one of the `wanted` names."""
    plain = {plain_name(name) for name in wanted}
    return [column for column in columns if plain_name(column) in plain]


def find_column(name: str, columns: Sequence[str], why: str, *options: str) -> str:
    found = [name] if name in columns else matching([name], columns)
    if len(found) != 1:
        problem = "matches several columns" if found else "is missing"
        raise InputError(
            f"Column {name!r}, named {why}, {problem}. The table has {listed(columns)}.", *options
        )
    return found[0]


def free_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Number each name that is taken or repeats, as in `status_2`."""
    used = {plain_name(name) for name in taken}
    result = []
    for name in names:
        free = name
        number = 1
        while plain_name(free) in used:
            number += 1
            free = f"{name}_{number}"
        used.add(plain_name(free))
        result.append(free)
    return result


def numbered_names(count: int) -> list[str]:
    return [f"column_{place + 1}" for place in range(count)]


def column_names(header: Sequence[str]) -> list[str]:
    """Distinct names for a header that may have blanks and repeats."""
    names = [name if name.strip() else f"column_{place}" for place, name in enumerate(header, 1)]
    # Polars would take these for patterns.
    names = [f"{name} " if name == "*" or name[0] + name[-1] == "^$" else name for name in names]
    return names if len(set(names)) == len(names) else free_names(names)


def counting_order(name: str) -> str:
    """A sort key that puts "part 10" after "part 9"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def listed(items: Sequence[object], most: int = 12) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(str(item).strip() for item in items[:most]) + more
