"""Which rows the page asks about next, and the cards that show them."""

from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from peakspread.job import Job
from peakspread.labels.overlay import Overlay
from peakspread.numerics.arrays import Array
from peakspread.report.cards import Display

Card = dict[str, Any]

QUEUED = 12  # rows sent ahead, so that fast keys do not outrun a refit
FULL_COLUMNS, BRIEF_COLUMNS = 100, 5
AUDIT_EVERY = 10  # answers. An audited row teaches nothing, so this is a tax on the rest
_GUESSES = 6
_LEAST_GUESS = 0.005  # it would show as 0%


class Questions(NamedTuple):
    chosen: list[Card]  # best first
    random: list[Card]


def make_cards(job: Job, display: Display, rows: Array, most: int, asked: str = "chosen") -> list[Card]:
    """An audited row gets no guesses: they would sway the answer that is to judge them."""
    names, labels = list(map(str, job.labels.classes.tolist())), job.labels
    listed = np.isin(labels.rows, rows)
    given = dict(zip(labels.rows[listed].tolist(), labels.codes[listed].tolist(), strict=True))
    guessing = job.fit and len(rows) and asked != "audit"
    probabilities = job.probabilities(rows) if guessing else np.empty((len(rows), 0))
    return [
        {
            "row": row,
            "asked": asked,
            "fields": fields,
            "omitted": len(display.kinds) - len(fields),
            "label": names[given[row]] if row in given else None,
            "guesses": [
                {"name": names[code], "probability": round(float(line[code]), 4)}
                for code in np.argsort(-line, stable=True)[:_GUESSES]
                if line[code] >= min(_LEAST_GUESS, line.max())
            ],
        }
        for row, fields, line in zip(
            rows.tolist(), display.fields(job, rows, most), probabilities, strict=True
        )
    ]


def prepare_questions(job: Job, display: Display, overlay: Overlay) -> Questions:
    unticked = np.array([row for row, e in overlay.answers.items() if e.action == "untick"], np.int64)
    unticked = unticked[~np.isin(unticked, job.labels.rows)][:QUEUED]  # a form may have labeled some since
    # Before each class has a label, a random row may be the first of its class, and is better learned from.
    random = job.audit(2 if len(job.labels.rows) >= max(AUDIT_EVERY, 2 * len(overlay.names)) else 0)
    suggested = job.suggest(QUEUED)
    return Questions(
        make_cards(job, display, unticked, FULL_COLUMNS, "unticked")
        + make_cards(job, display, suggested[~np.isin(suggested, unticked)], FULL_COLUMNS, "suggested"),
        make_cards(job, display, random, FULL_COLUMNS, "audit"),
    )


def queue(questions: Questions, overlay: Overlay) -> list[Card]:
    """The questions that are still open, with a random one wherever it falls due."""

    def is_open(card: Card) -> bool:
        return card["row"] not in overlay.answers or overlay.answers[card["row"]].action in (
            "clear",
            "untick",
        )

    cards = list(filter(is_open, questions.chosen))
    single = (entry for entry in reversed(overlay.answers.values()) if entry.asked != "bulk")
    due = max(0, AUDIT_EVERY - 1 - len(list(takewhile(lambda entry: entry.asked != "audit", single))))
    if (random := next(filter(is_open, questions.random), None)) and due <= len(cards):
        cards = [card for card in cards if card["row"] != random["row"]]
        cards.insert(due, random)
    return [
        {**c, "guesses": [guess for guess in c["guesses"] if guess["name"] in overlay.names]} for c in cards
    ]
