"""Carry the given labels to the centers, and the centers' results back to the points."""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.paper.class_counts import class_counts
from peakspread.paper.peaks import Peaks
from peakspread.structure.clusters import NO_PARENT, Clusters, follow_parents


def label_centers(
    peaks: Peaks, centers: Array, labeled: Array, codes: Array, reach: float
) -> tuple[Clusters, Array]:
    """Return the clusters and Y: each center has the majority class of its cluster, and a tie is shared.

    A class would vanish if it won no cluster, or won only across links longer than `reach`.
    Its labels are then given centers of their own. `labeled` and `codes` hold each label's point and class,
    and Y has the shape (n_centers, n_classes).
    """
    pinned = np.zeros(len(codes), bool)  # the labels that have been given a center
    attached = _pieces(peaks, centers, reach)[labeled] < len(centers)
    while True:
        clusters = follow_parents(peaks.parents, centers)
        cluster = clusters.of_row[labeled]
        votes = class_counts(cluster, codes, len(centers))
        seeds = (votes > 0) & (votes == votes.max(axis=1, keepdims=True))
        seeds[cluster[pinned]] = False
        seeds[cluster[pinned], codes[pinned]] = True
        has_one_class = seeds.sum(axis=1) == 1
        wins = seeds[cluster, codes] & has_one_class[cluster] & attached
        outvoted = ~np.isin(codes, codes[wins | pinned])
        if not outvoted.any():
            return clusters, seeds / np.maximum(seeds.sum(axis=1, keepdims=True), 1)
        for code in np.unique(codes[outvoted]):
            summits = _summits(peaks, centers, labeled[codes == code], labeled[codes != code])
            centers = np.append(centers, np.setdiff1d(summits, centers))
        pinned |= outvoted


def _summits(peaks: Peaks, centers: Array, starts: Array, rivals: Array) -> list[int]:
    """Climb from each start to where a rival's chain of parents joins, and pick the foot of the longest link.

    That is the top of the start's own hill, so a class too sparse to have had a center gets its rows back.
    """
    taken = set(centers.tolist())
    for point in rivals:
        while point not in taken:
            taken.add(point)
            point = peaks.parents[point]
    summits = []
    for point in starts:
        summit = point
        while point not in taken:
            summit = point if peaks.delta[point] > peaks.delta[summit] else summit
            point = peaks.parents[point]
        summits.append(summit)
    return summits


def adrift(peaks: Peaks, clusters: Clusters, labeled: Array, reach: float) -> Array:
    """Flag the points that have no label nearby and join their cluster by a link longer than `reach`."""
    pieces = _pieces(peaks, clusters.centers, reach)
    return np.asarray((pieces >= len(clusters.centers)) & ~np.isin(pieces, pieces[labeled]))


def _pieces(peaks: Peaks, centers: Array, reach: float) -> Array:
    """Number the clusters as usual, and after them the pieces that fall off when long links are cut."""
    parents_within_reach = np.where(peaks.delta > reach, NO_PARENT, peaks.parents)
    return follow_parents(parents_within_reach, centers).of_row
