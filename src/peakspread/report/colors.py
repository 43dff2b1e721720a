"""The classes' colors, in the page, the report and the plots."""

from colorsys import hls_to_rgb

# Petroff, "Accessible color sequences for data visualization" (2021): apart for the common kinds of color
# blindness. The grays come last, since they look like rows without a class.
_PALETTE = (
    "#3f90da", "#ffa90e", "#bd1f01", "#92dadd", "#832db6",
    "#a96b59", "#e76300", "#b9ac70", "#94a4a2", "#717581",
)  # fmt: skip


def class_colors(n_classes: int) -> list[str]:
    """A color for each class. Past the first ten, hues step by the golden angle."""
    more = [_stepped_color(position) for position in range(len(_PALETTE), n_classes)]
    return [*_PALETTE[:n_classes], *more]


def _stepped_color(position: int) -> str:
    hue = position * 0.618034 % 1
    lightness = (0.42, 0.68, 0.55)[position % 3]
    rgb = hls_to_rgb(hue, lightness, 0.55)
    return "#" + bytes(round(255 * part) for part in rgb).hex()
