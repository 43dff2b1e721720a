"""Exact search on a GPU through PyTorch, for many columns."""

import threading

import numpy as np
import torch

from peakspread.numerics.arrays import Array
from peakspread.structure.neighbors.shortlist import Neighbors

GROUP = 64  # points whose least score is taken in one pass, which spares ranking all the scores
SPARE = 8  # candidates beyond the k asked for, to absorb rounding
TILE_BYTES = 2**30

# The calling threads take turns, so that a GPU holds one tile of scores however many they are.
_turn = threading.Lock()


class Gpu:
    """Float32 products pick candidates, which are then measured directly.

    Where rounding or a tie could have left out a nearer point, the query is repeated in float64.
    """

    block_size = 2**14

    def __init__(self, points: Array, device: str) -> None:
        self._points = torch.tensor(np.ascontiguousarray(points), device=device)
        self._center = self._points.mean(dim=0)  # products of centered points lose the least to rounding
        centered = self._points - self._center
        # A query with a 1 appended, times this table, gives squared distances less its own squared length.
        # Lines that nothing is near fill the last group; columns of zeros align the product for speed.
        n_points, n_columns = points.shape
        self._table = centered.new_zeros(n_points + -n_points % GROUP, n_columns + 4 - n_columns % 4)
        self._table[:n_points, :n_columns] = -2 * centered
        self._table[:n_points, n_columns] = centered.square().sum(dim=1)
        self._table[n_points:, n_columns] = torch.finfo(torch.float32).max

    def search(self, queries: Array, k: int) -> Neighbors:
        device = self._points.device
        width = max(len(self._table), (k + SPARE) * max(GROUP, self._table.shape[1]))
        with _turn, torch.autocast(device.type, enabled=False):
            asked = torch.tensor(np.ascontiguousarray(queries), device=device)
            found = [self._quickly(tile, k) for tile in asked.split(1 + TILE_BYTES // (4 * width))]
            rows, squared, unsure = map(torch.cat, zip(*found, strict=True))
            if unsure.any():
                for tile in unsure.nonzero()[:, 0].split(1 + TILE_BYTES // (32 * width)):
                    rows[tile], squared[tile] = self._carefully(asked[tile], k)
            return Neighbors(rows.int().cpu().numpy(), squared.cpu().numpy())

    def _quickly(self, queries: torch.Tensor, k: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return the neighbors' rows and squared distances, and the queries that may have nearer ones."""
        centered, n_columns = queries - self._center, queries.shape[1]
        padded = queries.new_zeros(len(queries), self._table.shape[1])
        padded[:, :n_columns], padded[:, n_columns] = centered, 1
        scores, rows = _least(padded @ self._table.T, min(k + SPARE, len(self._points)))
        squared = self._measure(queries, rows)
        scores += centered.square().sum(dim=1, keepdim=True)
        # The candidates show how far products stray, whatever precision PyTorch is set to give them.
        stray = (scores - squared).abs().amax(dim=1)
        rows, squared = _first(rows, squared, k)
        return rows, squared, ~(scores.amax(dim=1) - 3 * stray > squared[:, -1])

    def _carefully(self, queries: torch.Tensor, k: int) -> tuple[torch.Tensor, torch.Tensor]:
        center = self._center.double()
        squared = torch.cdist(queries - center, self._points - center).square_().float()
        rows = torch.arange(len(self._points), device=queries.device)
        rows, _ = _first(rows.expand_as(squared), squared, min(k + SPARE, len(rows)))
        return _first(rows, self._measure(queries, rows), k)

    def _measure(self, queries: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        return (self._points[rows] - queries[:, None]).square_().sum(dim=2)


def _least(scores: torch.Tensor, n: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Each line's `n` least scores and their columns. They lie in the `n` groups with the least minima."""
    n_groups = scores.shape[1] // GROUP
    minima = scores.unflatten(1, (GROUP, n_groups)).amin(dim=1)
    groups = minima.topk(min(n, n_groups), largest=False, sorted=False).indices
    columns = (groups[:, None] + n_groups * torch.arange(GROUP, device=scores.device)[:, None]).flatten(1)
    least, places = scores.gather(1, columns).topk(n, largest=False, sorted=False)
    return least, columns.gather(1, places)


def _first(rows: torch.Tensor, squared: torch.Tensor, k: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Keep the `k` nearest, the earlier row first in a tie. Non-negative floats sort as their bits do."""
    places = (squared.view(torch.int32).long() << 32 | rows).topk(k, largest=False).indices
    return rows.gather(1, places), squared.gather(1, places)
