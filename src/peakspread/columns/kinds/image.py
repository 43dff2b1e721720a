"""A column of pictures' paths or bytes, which a pretrained model turns into vectors."""

import logging
from dataclasses import dataclass

import polars as pl

from peakspread.columns.content import to_pictures
from peakspread.columns.kinds.column import Context, VectorColumn
from peakspread.embedding import DEFAULT_IMAGE_MODEL, embed_images
from peakspread.embedding.images import WHOLE
from peakspread.features import Embedding
from peakspread.numerics.arrays import Array
from peakspread.sources.names import listed

log = logging.getLogger("peakspread.columns")


@dataclass(frozen=True)
class ImageColumn(VectorColumn):
    kind = "image"
    preparation = WHOLE
    model: str = DEFAULT_IMAGE_MODEL

    def encode(self, cells: pl.Series, context: Context) -> Embedding:
        vectors, reasons = self._read(cells, context)
        if reasons:
            log.warning("These labels are guesses: %s.", listed(list(reasons.values())))
        return Embedding(vectors)

    def unreadable_rows(self, cells: pl.Series, context: Context) -> dict[int, str]:
        _, reasons = self._read(cells, context)  # the vectors come from the cache
        return reasons

    def _read(self, cells: pl.Series, context: Context) -> tuple[Array, dict[int, str]]:
        pictures = to_pictures(cells)
        vectors, causes = embed_images(
            pictures,
            context.folder,
            self.model,
            preparation=self.preparation,
            device=context.machine.device,
            n_jobs=context.machine.n_jobs,
            progress=context.machine.progress,
        )
        reasons = {}
        for position, cause in causes.items():
            picture = pictures[position]
            row = int(context.rows[position])
            name = repr(picture) if isinstance(picture, str) else f"in row {row + 1:,}"
            reasons[row] = f"the picture {name} cannot be read ({cause})"
        return vectors, reasons
