"""Twenty real tables as users hand them over, and the draws of their labels."""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd


class Source(NamedTuple):
    """A set of the UCI repository, and how to make it the table that is scored."""

    number: int
    target: str | None = None  # if it has several
    dropped: tuple[str, ...] = ()  # identifiers, and columns that give the class away
    n_rows: int = 30_000


SOURCES = {
    "adult": Source(2),
    "bank_marketing": Source(222, dropped=("duration",)),
    "car": Source(19),
    "cardiotocography": Source(193, "NSP"),
    "covertype": Source(31, n_rows=15_120),
    "frog_calls": None,  # these are not served by the repository's client
    "gas_sensor": None,
    "german_credit": Source(144),
    "har_weightlifting": None,
    "htru2": Source(372),
    "isolet": Source(54, n_rows=1500),
    "mice_protein": Source(342, dropped=("MouseID", "Genotype", "Treatment", "Behavior")),
    "mushroom": Source(73),
    "occupancy": Source(357, dropped=("id", "date")),
    "online_shoppers": Source(468),
    "rice": Source(545),
    "sdss_stars": None,
    "splice": Source(69),
    "steel_plates": Source(198),
    "student_dropout": Source(697),
}
SETS = tuple(SOURCES)
UNTUNED = SETS[2::3]  # no constant was fitted on these
BUDGETS, N_DRAWS = (20, 50, 200, 1000), 3


def add_options(parser):
    parser.add_argument("--real", type=Path, default=Path("../shared/real"), metavar="FOLDER")
    parser.add_argument("--tables", nargs="*", default=SETS, choices=SETS, metavar="SET")


def load_all(names, folder):
    """Yield each table's name, columns and classes. One that the folder lacks is fetched, or else skipped."""
    for name in names:
        if (path := folder / "tables" / f"{name}.csv.gz").exists():
            table = pd.read_csv(path, low_memory=False)
        elif SOURCES[name]:
            table = fetch(SOURCES[name])
        else:
            print(f"Skipped {name}: there is no {path}.", file=sys.stderr)
            continue
        yield name, table.drop(columns="label"), np.unique(table["label"].astype(str), return_inverse=True)[1]


def fetch(source):
    from ucimlrepo import fetch_ucirepo

    data = fetch_ucirepo(id=source.number).data
    targets = data.targets[[source.target]] if source.target else data.targets
    label = targets.idxmax(axis=1) if targets.shape[1] > 1 else targets.iloc[:, 0]  # one flag a class
    table = data.features.drop(columns=list(source.dropped), errors="ignore")[label.notna()]
    table = table.assign(label=label.astype(str).str.rstrip("."))  # adult's test part ends them with a dot
    return table.sample(min(source.n_rows, len(table)), random_state=0, ignore_index=True)


def draws(truth, budget):
    """Yield the rows to label: one of each class, then uniform ones up to the budget."""
    rng = np.random.RandomState(budget)
    for _ in range(N_DRAWS):
        first = [rng.choice(np.flatnonzero(truth == code)) for code in range(truth.max() + 1)]
        others = rng.permutation(np.setdiff1d(np.arange(len(truth)), first))
        yield np.concatenate([first, others[: max(budget - len(first), 0)]])


def budgets(truth):
    return [budget for budget in BUDGETS if budget <= 0.6 * len(truth)]
