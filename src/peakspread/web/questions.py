"""Which rows the page asks about next, and the cards that show them."""

from itertools import takewhile
from typing import NamedTuple

import numpy as np

from peakspread.job import Job
from peakspread.labels.overlay import Overlay
from peakspread.numerics.arrays import Array
from peakspread.report.cards import Display
from peakspread.web.messages import Card, Guess, Reason

QUEUED = 12  # rows sent ahead, so that fast keys do not outrun a refit
FULL_COLUMNS = 100
BRIEF_COLUMNS = 5
AUDIT_EVERY = 10  # answers. An audited row teaches nothing, so this is a tax on the rest
_GUESSES = 6
_LEAST_GUESS = 0.005  # it would show as 0%


class Questions(NamedTuple):
    chosen: list[Card]  # best first
    random: list[Card]


def make_cards(job: Job, display: Display, rows: Array, most: int, asked: Reason = "chosen") -> list[Card]:
    """An audited row gets no guesses: they would sway the answer that is to judge them."""
    names = list(map(str, job.labels.classes.tolist()))
    given = job.labels.names_of(rows)
    guessing = job.fit and len(rows) and asked != "audit"
    probabilities = job.probabilities(rows) if guessing else np.empty((len(rows), 0))
    cells = display.fields(job, rows, most)
    return [
        {
            "row": row,
            "asked": asked,
            "fields": fields,
            "omitted": len(display.kinds) - len(fields),
            "label": str(given[row]) if row in given else None,
            "guesses": _guesses(of_row, names),
        }
        for row, fields, of_row in zip(rows.tolist(), cells, probabilities, strict=True)
    ]


def _guesses(probabilities: Array, names: list[str]) -> list[Guess]:
    """One row's likeliest classes. The best is listed however unlikely it is."""
    return [
        {"name": names[code], "probability": round(float(probabilities[code]), 4)}
        for code in np.argsort(-probabilities, stable=True)[:_GUESSES]
        if probabilities[code] >= min(_LEAST_GUESS, probabilities.max())
    ]


def prepare_questions(job: Job, display: Display, overlay: Overlay) -> Questions:
    unticked = np.array([row for row, e in overlay.answers.items() if e.action == "untick"], np.int64)
    unticked = unticked[~np.isin(unticked, job.labels.rows)][:QUEUED]  # a form may have labeled some since
    # Before each class has a label, a random row may be the first of its class, and is better learned from.
    can_audit = len(job.labels.rows) >= max(AUDIT_EVERY, 2 * len(overlay.names))
    random = job.audit(2 if can_audit else 0)
    suggested = job.suggest(QUEUED)
    return Questions(
        make_cards(job, display, unticked, FULL_COLUMNS, "unticked")
        + make_cards(job, display, suggested[~np.isin(suggested, unticked)], FULL_COLUMNS, "suggested"),
        make_cards(job, display, random, FULL_COLUMNS, "audit"),
    )


def queue(questions: Questions, overlay: Overlay) -> list[Card]:
    """The questions that are still open, with a random one wherever it falls due."""

    def is_open(card: Card) -> bool:
        answer = overlay.answers.get(card["row"])
        return answer is None or answer.action in ("clear", "untick")

    cards = list(filter(is_open, questions.chosen))
    random = next(filter(is_open, questions.random), None)
    due = max(0, AUDIT_EVERY - 1 - _answers_since_audit(overlay))
    if random and due <= len(cards):
        cards = [card for card in cards if card["row"] != random["row"]]
        cards.insert(due, random)
    # A class may have been renamed or deleted since the cards were made.
    return [
        {**card, "guesses": [guess for guess in card["guesses"] if guess["name"] in overlay.names]}
        for card in cards
    ]


def _answers_since_audit(overlay: Overlay) -> int:
    """Answers in bulk do not count."""
    single = (entry for entry in reversed(overlay.answers.values()) if entry.asked != "bulk")
    return len(list(takewhile(lambda entry: entry.asked != "audit", single)))
