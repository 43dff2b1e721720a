"""The paper's data: generated moons, and four public sets from a folder or a checked download."""

import gzip
import hashlib
from urllib.request import urlopen

import numpy as np
from sklearn.datasets import make_blobs, make_moons

from peakspread.atomic import atomic_path

SOURCE = "https://raw.githubusercontent.com/gagolews/clustering-data-v1/master/sipu"
# SHA-256 of the values (x1, x2, label) as little-endian doubles, so that their formatting does not matter.
CHECKSUMS = {
    "D31": "581875d767856242ea173813fe5e8b00cee4bbfa3838146e60ee6c8853305551",
    "S2": "d760e0781f7af6601f9b6c4296acc20bfc69b267acc81c252a819274892e15d4",
    "Aggregation": "c2059bf915b7ea72d890c837d7372569d8df3495dd0a3dc953fd81b2cb645c06",
    "Flame": "04ddf866e59ab7fa8f93b78f0ac8a8588a1f45bd0694bd3bc29c296186b56f6f",
}


def moons(n_rows=3000, noise=0.16):
    return make_moons(n_rows, noise=noise, random_state=0)


def blobs(n_rows, n_classes):
    """A stand-in for the public sets in quick mode."""
    return make_blobs(n_rows, centers=n_classes, random_state=0)


def checksum(table):
    return hashlib.sha256(table.astype("<f8").tobytes()).hexdigest()


def public_set(name, folder, source=SOURCE):
    """Read `folder`/name.csv, downloading it first if it is not there."""
    path = folder / f"{name.lower()}.csv"
    if path.exists():
        table = _checked(name, np.loadtxt(path, delimiter=",", skiprows=1), path)
    else:
        parts = [_download(f"{source}/{name.lower()}.{part}.gz") for part in ("data", "labels0")]
        table = _checked(name, np.column_stack(parts), source)
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as temporary:
            np.savetxt(temporary, table, "%s", ",", header="x1,x2,label", comments="")
    return table[:, :2], np.unique(table[:, 2], return_inverse=True)[1]


def _download(url):
    try:
        with urlopen(url, timeout=30) as response, gzip.open(response) as file:
            return np.loadtxt(file)
    except (OSError, EOFError) as error:
        raise ValueError(
            f"Could not download {url} ({error}). Pass --data with a folder of the sets."
        ) from error


def _checked(name, table, origin):
    if checksum(table) != CHECKSUMS[name]:
        raise ValueError(f"{name} from {origin} does not match its checksum, so it is not the published set.")
    return table


def draws(truth, per_class, n_draws, seed):
    """Yield labelings with `per_class` random rows of each class, and -1 elsewhere."""
    rng = np.random.default_rng(seed)
    classes = [np.flatnonzero(truth == code) for code in range(truth.max() + 1)]
    for _ in range(n_draws):
        given = np.concatenate([rng.choice(rows, per_class, replace=False) for rows in classes])
        y = np.full(len(truth), -1)
        y[given] = truth[given]
        yield y
