"""What the page and the server send each other as JSON. Rows count from 0.

messages.d.ts declares the same types for the page's scripts. After a change here, write it again with
`python -m tests.web.declarations`.
"""

from typing import Literal, NotRequired, TypedDict

from peakspread.job.findings import ClassFindings, ConfusedPair, Estimate, NewGroup, Suspect, Verdict
from peakspread.report.cards import Field

Reason = Literal["suggested", "audit", "bulk", "unticked", "chosen"]  # why a row was put before the user


# Requests. The server trusts none of them: steps.py checks each value that it reads.


class RowsStep(TypedDict):
    action: Literal["label", "skip", "clear"]
    rows: list[int]
    asked: Reason
    label: NotRequired[str]
    unticked: NotRequired[list[int]]  # rows that the user took out of a page of similar ones


class ClassStep(TypedDict):
    action: Literal["add", "rename", "delete"]
    label: NotRequired[str]  # the new name
    former: NotRequired[str]


class UndoStep(TypedDict):
    action: Literal["undo"]
    target: str  # the id of a step


class Envelope(TypedDict):
    """What every step is sent with."""

    id: str  # so that sending it twice does no harm
    table: str  # as in `Identity`
    made: int  # in milliseconds since 1970


class SelectionRequest(TypedDict):
    rows: list[int]


# Answers


class Guess(TypedDict):
    name: str
    probability: float


class Card(TypedDict):
    """One row, as the page shows it."""

    row: int
    asked: Reason
    fields: list[Field]
    omitted: int  # how many columns are not among the fields
    label: str | None
    guesses: list[Guess]  # the likeliest first
    likely: NotRequired[str | None]  # the class that it looks like, if its label is suspect


class Listing(TypedDict):
    cards: list[Card]
    total: int  # how many rows were found
    proposed: str | None  # a class for all of them


class Page(Listing):
    page: int
    more: bool


class Selection(Listing):
    others: list[int]  # the unlabeled rows for which there is no room


class Identity(TypedDict):
    name: str  # of the input
    store: str  # the path of the label file
    file: str  # names the store in the browser's storage, which other programs on this port could read
    table: str  # changes whenever the input does


class Opening(TypedDict):
    """How far opening the table has come."""

    phase: Literal["loading", "failed"]
    task: NotRequired[str]
    done: NotRequired[int]
    total: NotRequired[int | None]
    failure: NotRequired[str]


class OpeningState(Identity, Opening):
    pass


class ClassColor(TypedDict):
    name: str
    color: str


class PastStep(TypedDict):
    """A saved step, by its first entry in the store."""

    id: str
    count: int  # of its entries
    step: str
    action: str
    label: str | None
    former: str | None
    row: int | None
    row_check: str | None
    asked: str | None
    preview: NotRequired[str]


class ReadyState(Identity):
    phase: Literal["ready"]
    stamp: str  # changes whenever anything else here does
    rows: int
    sampled: int  # how many rows can be searched and asked about
    labeled: int
    lost: int  # saved labels whose rows the table no longer has
    removed: int  # labels in the user's files whose class is deleted
    fitted: int  # rises with each refit
    behind: bool  # a refit is due
    failure: str | None  # of the last refit
    accuracy: Estimate | None
    classes: list[ClassColor]
    queue: list[Card]
    history: list[PastStep]  # the latest first


class CurvePoint(Estimate):
    labels: int


class ShownSuspect(Suspect):
    preview: str | None  # only the worst few have one


class ShownGroup(NewGroup):
    preview: str


class ProgressView(Verdict):
    classes: list[ClassFindings]
    confused: list[ConfusedPair]
    suspects: list[ShownSuspect]
    new_groups: list[ShownGroup]
    curve: list[CurvePoint]  # by rising `labels`


class MapClass(TypedDict):
    name: str
    color: str | None
    count: int  # of its points
    anchor: int | None  # a central point


class MapView(TypedDict):
    """`rows`, `x`, `y` and `codes` have an item for each point. Coordinates run from 0 to 1."""

    rows: list[int]
    x: list[float]
    y: list[float]
    codes: list[int]  # a position in `classes`, or -1
    labeled: list[int]  # points
    axes: list[str]
    classes: list[MapClass]


class Download(TypedDict):
    name: str
