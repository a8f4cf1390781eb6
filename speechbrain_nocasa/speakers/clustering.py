"""Spectral clustering of speaker embeddings, on a sparse graph."""

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.csgraph import connected_components, laplacian
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

_FEWEST_NEIGHBOURS = 10
_DENSE_UP_TO = 1000


def cluster_speakers(
    embeddings: np.ndarray, fewest: int, most: int, pruning: float, seed: int
) -> np.ndarray:
    """Return each embedding's cluster, from 0.

    Arguments
    ---------
    embeddings : numpy.ndarray
        [clips, width], with more than `most` clips.
    fewest, most : int
        The range in which the widest eigengap sets the number of clusters.
    pruning : float
        The share of all clips that each keeps as neighbours; at least 10.
    seed : int
        For the eigensolver and k-means.

    Example
    -------
    >>> noise = np.random.default_rng(0).normal(0, 0.01, (60, 3))
    >>> voices = np.eye(3).repeat(20, 0) + noise
    >>> np.bincount(cluster_speakers(voices, 2, 5, 0.01, seed=0)).tolist()
    [20, 20, 20]
    """
    values, vectors = smoothest_modes(
        affinity(embeddings, pruning), most + 1, seed
    )
    count = fewest + int(np.diff(values)[fewest - 1 :].argmax())
    k_means = KMeans(count, n_init=10, random_state=seed)
    return k_means.fit_predict(vectors[:, :count])


def affinity(embeddings: np.ndarray, pruning: float) -> scipy.sparse.spmatrix:
    """Link each centred embedding to its nearest, weighted by their cosine."""
    clips = len(embeddings)
    directions = normalize(embeddings - embeddings.mean(0))
    kept = min(max(round(pruning * clips), _FEWEST_NEIGHBOURS), clips)
    nearest = kneighbors_graph(
        directions, kept, mode="distance", include_self=True
    )
    # A Laplacian's eigenvalues show clusters only if no weight is negative.
    nearest.data = (1 - nearest.data**2 / 2).clip(min=0)
    nearest.eliminate_zeros()
    return (nearest + nearest.T) / 2


def smoothest_modes(
    graph: scipy.sparse.spmatrix, count: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the lowest eigenvalues of the Laplacian D - A, and their vectors.

    Each connected part is solved alone. Every part has an eigenvalue of zero,
    and Lanczos iteration on the whole graph would miss such repeats.
    """
    matrix = laplacian(graph).tocsr()
    parts, part_of = connected_components(graph)
    modes = []
    for part in range(parts):
        members = np.flatnonzero(part_of == part)
        block, wanted = matrix[members][:, members], min(count, len(members))
        if len(members) <= max(_DENSE_UP_TO, 2 * wanted):
            values, vectors = scipy.linalg.eigh(
                block.toarray(), subset_by_index=(0, wanted - 1)
            )
        else:
            start = np.random.default_rng(seed).normal(size=len(members))
            values, vectors = eigsh(
                block, wanted, which="SA", v0=start, tol=1e-8
            )
        modes += [(values[i], members, vectors[:, i]) for i in range(wanted)]
    modes = sorted(modes, key=lambda mode: mode[0])[:count]
    lowest = np.zeros((len(part_of), count))
    for column, (_, members, vector) in enumerate(modes):
        lowest[members, column] = vector
    return np.array([value for value, *_ in modes]), lowest
