"""The clusters' means as prototypes that imitate the ensemble. They suit embeddings and many classes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from peakspread.model.saving import Arrays, Dimensions, floats, require
from peakspread.numerics.arrays import Array, Sparse, require_columns
from peakspread.numerics.probabilities import softmax
from peakspread.numerics.threads import map_blocks
from peakspread.structure.neighbors import Index, fast_index
from peakspread.structure.placed_rows import PlacedRows

N_NEAREST = 3
REACH = 2.0  # of a prototype, in mean squared distances of its own rows


@dataclass(frozen=True, eq=False)
class Prototypes:
    """A row gets a weighted mean of the votes of its nearest prototypes."""

    means: Array  # (n_prototypes, n_components)
    reach: Array  # (n_prototypes,) the squared distance beyond which a row is unusual
    votes: Array  # (n_prototypes, n_classes + 1); the last column is for "unusual"
    index: Index  # of the means

    @staticmethod
    def inputs(rows: PlacedRows) -> Array:
        return np.asarray(rows.points)

    @staticmethod
    def fit(means: Array, scatter: Array, points: Array, votes: Array) -> "Prototypes":
        """Give each of the `means` the mean of the `votes` of the `points` around it.

        `scatter` is the mean squared distance of each one's own rows from it.
        """
        means = means.astype(np.float32)
        reach = (REACH * scatter).astype(np.float32)
        unfitted = Prototypes(means, reach, np.empty(0), fast_index(means))
        parts = map_blocks(lambda block: unfitted._memberships(points[block])[0], len(points), 4096)
        memberships = sparse.vstack(parts, "csr")
        n_seen = memberships.sum(axis=0)
        mean_votes = memberships.T @ votes / np.maximum(n_seen, 1e-9)[:, None]
        mean_votes[n_seen < 1, -1] = 1  # it has seen too little to answer
        return replace(unfitted, votes=mean_votes.astype(np.float32))

    def vote(self, points: Array) -> Array:
        """Return (n_rows, n_classes + 1) votes."""
        memberships, is_out_of_reach = self._memberships(points)
        votes = np.asarray(memberships @ self.votes)
        votes[is_out_of_reach, -1] = 1
        return votes

    def to_arrays(self) -> Arrays:
        return {"prototypes": self.means, "reach": self.reach, "votes": self.votes}

    @staticmethod
    def from_arrays(arrays: Arrays, dimensions: Dimensions) -> "Prototypes":
        n_prototypes = len(arrays["prototypes"])
        require(n_prototypes)
        means = floats(arrays["prototypes"], n_prototypes, dimensions.n_components)
        votes = floats(arrays["votes"], n_prototypes, dimensions.n_classes + 1)
        return Prototypes(means, floats(arrays["reach"], n_prototypes), votes, fast_index(means))

    def _memberships(self, points: Array) -> tuple[Sparse, Array]:
        """Divide each row among its nearest prototypes, as (n_rows, n_prototypes).

        Also mark the rows out of reach.
        """
        require_columns(points, self.means.shape[1])
        k = min(N_NEAREST, len(self.means))
        nearest = self.index.search(points, k).rows
        gaps = points[:, None] - self.means[nearest]  # the search's own distances vary with the batch
        squared = np.einsum("ijk,ijk->ij", gaps, gaps)
        # Gaussians with twice the variance that the nearest prototype's distance suggests.
        shares = softmax(-squared * (points.shape[1] / 4) / (squared[:, :1] + np.float32(1e-20)))
        row_starts = np.arange(len(points) + 1) * k
        memberships = sparse.csr_array(
            (shares.ravel(), nearest.ravel(), row_starts), (len(points), len(self.means))
        )
        return memberships, squared[:, 0] > self.reach[nearest[:, 0]]
