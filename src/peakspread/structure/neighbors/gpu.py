"""Exact search on a GPU through PyTorch, for many columns.

One float32 matrix product gives each query q a *score* for each point p: |p|² − 2 q·p, which is their squared
distance less |q|². The points with the least scores are the *candidates*, which are then measured directly.
Where rounding or a tie could have left out a nearer point, the query is repeated in float64.
"""

import threading

import numpy as np
import torch
from torch import Tensor

from peakspread.numerics.arrays import Array
from peakspread.structure.neighbors.shortlist import Neighbors

GROUP_SIZE = 64  # points whose least score is taken in one pass, which spares ranking all the scores
SPARE_CANDIDATES = 8  # beyond the k asked for, to absorb rounding
ROUNDING_MARGIN = 3  # a point that was left out may be off by this many times the worst candidate's error
TILE_BYTES = 2**30  # the memory for one *tile*, the queries that are searched together

# The calling threads take turns, so that a GPU holds one tile however many they are.
_turn = threading.Lock()


class Gpu:
    """An index of float32 `points`, of shape (n_points, n_columns), held on a PyTorch `device`."""

    block_size = 2**14  # how many queries to pass to `search` at a time

    def __init__(self, points: Array, device: str) -> None:
        self._points = torch.tensor(np.ascontiguousarray(points), device=device)
        self._center = self._points.mean(dim=0)  # products of centered points lose the least to rounding
        centered = self._points - self._center

        # A query with a 1 appended, times this table, gives its scores. Rows that nothing is near fill the
        # last group, and columns of zeros make the width a multiple of 4, which is faster.
        n_points, n_columns = points.shape
        n_table_rows = n_points + -n_points % GROUP_SIZE
        n_table_columns = n_columns + 4 - n_columns % 4
        self._table = centered.new_zeros(n_table_rows, n_table_columns)
        self._table[:n_points, :n_columns] = -2 * centered
        self._table[:n_points, n_columns] = centered.square().sum(dim=1)
        self._table[n_points:, n_columns] = torch.finfo(torch.float32).max

    def search(self, queries: Array, k: int) -> Neighbors:
        """Find the `k` nearest points for each of the (n_queries, n_columns) `queries`."""
        device = self._points.device
        # A query's largest array holds its scores, or its candidates' groups, or their coordinates.
        n_table_rows, n_table_columns = self._table.shape
        values_a_query = max(n_table_rows, (k + SPARE_CANDIDATES) * max(GROUP_SIZE, n_table_columns))
        quick_tile_size = 1 + TILE_BYTES // (4 * values_a_query)
        careful_tile_size = 1 + TILE_BYTES // (32 * values_a_query)  # it makes several 8-byte arrays

        with _turn, torch.autocast(device.type, enabled=False):
            on_device = torch.tensor(np.ascontiguousarray(queries), device=device)
            by_tile = [self._search_quickly(tile, k) for tile in on_device.split(quick_tile_size)]
            rows, squared, is_unsure = map(torch.cat, zip(*by_tile, strict=True))
            if is_unsure.any():
                for tile in is_unsure.nonzero()[:, 0].split(careful_tile_size):
                    rows[tile], squared[tile] = self._search_carefully(on_device[tile], k)
            return Neighbors(rows.int().cpu().numpy(), squared.cpu().numpy())

    def _search_quickly(self, queries: Tensor, k: int) -> tuple[Tensor, Tensor, Tensor]:
        """Return (n_queries, k) rows and squared distances, and whether each query may have nearer ones."""
        n_queries, n_columns = queries.shape
        centered = queries - self._center
        padded = queries.new_zeros(n_queries, self._table.shape[1])
        padded[:, :n_columns] = centered
        padded[:, n_columns] = 1
        n_candidates = min(k + SPARE_CANDIDATES, len(self._points))
        scores, candidates = _least_scores(padded @ self._table.T, n_candidates)
        estimated = scores + centered.square().sum(dim=1, keepdim=True)
        measured = self._measure(queries, candidates)
        rows, squared = _keep_nearest(candidates, measured, k)

        # The candidates show how far products stray, whatever precision PyTorch is set to give them.
        worst_error = (estimated - measured).abs().amax(dim=1)
        bound_on_the_rest = estimated.amax(dim=1) - ROUNDING_MARGIN * worst_error
        is_sure = bound_on_the_rest > squared[:, -1]
        return rows, squared, ~is_sure

    def _search_carefully(self, queries: Tensor, k: int) -> tuple[Tensor, Tensor]:
        """Return (n_queries, k) rows and squared distances, from candidates that are chosen in float64."""
        center = self._center.double()
        squared = torch.cdist(queries - center, self._points - center).square_().float()
        all_rows = torch.arange(len(self._points), device=queries.device).expand_as(squared)
        candidates, _ = _keep_nearest(all_rows, squared, min(k + SPARE_CANDIDATES, len(self._points)))
        return _keep_nearest(candidates, self._measure(queries, candidates), k)

    def _measure(self, queries: Tensor, candidates: Tensor) -> Tensor:
        """The squared distance from each query to each of its candidates: (n_queries, n_candidates)."""
        return (self._points[candidates] - queries[:, None]).square_().sum(dim=2)


def _least_scores(scores: Tensor, n: int) -> tuple[Tensor, Tensor]:
    """Return each row's `n` least scores and their columns, both (n_queries, n), in no order.

    They lie in the `n` groups with the least minima. Group g holds the columns g, g + n_groups, and so on.
    """
    n_groups = scores.shape[1] // GROUP_SIZE
    minima = scores.unflatten(1, (GROUP_SIZE, n_groups)).amin(dim=1)
    groups = minima.topk(min(n, n_groups), largest=False, sorted=False).indices
    offsets = n_groups * torch.arange(GROUP_SIZE, device=scores.device)
    columns = (groups[:, None] + offsets[:, None]).flatten(1)
    least, places = scores.gather(1, columns).topk(n, largest=False, sorted=False)
    return least, columns.gather(1, places)


def _keep_nearest(rows: Tensor, squared: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Keep each query's `k` nearest `rows` and their `squared` distances, the earlier row first in a tie."""
    # Non-negative floats sort as their bits do, so one integer holds the distance and then the row.
    keys = squared.view(torch.int32).long() << 32 | rows
    places = keys.topk(k, largest=False).indices
    return rows.gather(1, places), squared.gather(1, places)
