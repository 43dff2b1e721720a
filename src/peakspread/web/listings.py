"""Pages of rows to label at once: similar ones, those that a search finds, or those in a lasso."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from peakspread.errors import InputError
from peakspread.job import Job
from peakspread.job.search import Query, find_rows, similar_rows
from peakspread.numerics.arrays import Array
from peakspread.web.messages import Listing, Page, Selection
from peakspread.web.questions import BRIEF_COLUMNS, make_cards
from peakspread.web.steps import read_rows
from peakspread.web.workspace import Workspace

PAGE_ROWS = 24
SIMILAR_ROWS = 12  # few enough to take in at a glance
_CONFIDENCES = {"": (0, 1), "0-0.5": (0, 0.5), "0.5-0.9": (0.5, 0.9), "0.9-1": (0.9, 1)}


def similar(workspace: Workspace, page: int) -> Page:
    job = workspace.current_job()
    rows = similar_rows(job, page, SIMILAR_ROWS)
    return {**_listing(workspace, job, rows), "page": page, "more": True}


def search(workspace: Workspace, query: Mapping[str, str], page: int) -> Page:
    job = workspace.current_job()
    likely: dict[int, str] = {}
    if "suspects" in query and job.fit:
        suspects = job.suspects()
        rows = suspects.rows
        likely = dict(zip(rows.tolist(), map(str, suspects.likely), strict=True))
    elif "group" in query:
        numbers = [read_number(word) for word in query["group"].split()]
        rows = np.array(read_rows(numbers, job.n_rows), np.int64)
    elif "step" in query:
        entries = workspace.state.entries
        rows = np.array([e.row for e in entries if e.step == query["step"] and e.action == "label"], np.int64)
    else:
        rows = find_rows(job, _query(job, query))
    last_page = max(len(rows) - 1, 0) // PAGE_ROWS
    page = min(page, last_page)
    listing = _listing(workspace, job, rows[page * PAGE_ROWS :])
    for card in listing["cards"]:
        card["likely"] = likely.get(card["row"])
    return {**listing, "page": page, "total": len(rows), "more": page < last_page}


def selection(workspace: Workspace, rows: list[int]) -> Selection:
    job = workspace.current_job()
    others = np.setdiff1d(rows[PAGE_ROWS:], job.labels.rows).astype(np.int64)
    return {**_listing(workspace, job, np.array(rows, np.int64)), "others": others.tolist()}


def _listing(workspace: Workspace, job: Job, rows: Array) -> Listing:
    """A class is proposed if the model gives it to most of the unlabeled rows that are shown."""
    cards = make_cards(job, workspace.display, rows[:PAGE_ROWS], BRIEF_COLUMNS)
    votes = Counter(card["guesses"][0]["name"] for card in cards if card["guesses"] and card["label"] is None)
    proposed = next((name for name, count in votes.items() if 2 * count > votes.total()), None)
    return {"cards": cards, "total": len(rows), "proposed": proposed}


def _query(job: Job, query: Mapping[str, str]) -> Query:
    code_of = {str(name): code for code, name in enumerate(job.labels.classes.tolist())}
    try:
        codes = tuple(code_of[query[part]] for part in ("class", "rival") if part in query)
        confidence = _CONFIDENCES[query.get("confidence", "")]
    except KeyError as error:
        raise InputError(f"There is no {error.args[0]!r} to filter by.") from None
    return Query(query.get("text", ""), codes, confidence, query.get("status", ""))


def read_number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise InputError(f"{text!r} is not a whole number.")
    return int(text)
