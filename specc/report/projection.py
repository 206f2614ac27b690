"""Vectors in two dimensions. scikit-learn has both methods, but would slow every start of Keras."""

import numpy as np

_TSNE_DIMENSIONS = 50
_TSNE_STEPS, _EXAGGERATED_STEPS = 500, 100
_PERPLEXITY = 30


def principal_components(vectors: np.ndarray, count: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Each vector along the axes of greatest variance, and each axis's share of the variance."""
    centred = (vectors - vectors.mean(axis=0)).astype(np.float64)
    is_wide = centred.shape[1] > len(centred)
    variances, axes = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    variances, axes = variances.clip(0)[::-1], axes[:, ::-1][:, :count]
    points = axes * np.sqrt(variances[:count]) if is_wide else centred @ axes
    return points, variances[:count] / (variances.sum() or 1)


def tsne(vectors: np.ndarray) -> np.ndarray:
    """Exact t-SNE (van der Maaten and Hinton, 2008), started from the principal components, so repeatable."""
    reduced = principal_components(vectors, _TSNE_DIMENSIONS)[0]
    wanted = _affinities(_squared_distances(reduced / (reduced.std() or 1))).astype(np.float32)
    points = (reduced[:, :2] / (reduced[:, 0].std() or 1) * 1e-4).astype(np.float32)
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    rate = max(len(points) / 48, 50)
    for step in range(_TSNE_STEPS):
        early = step < _EXAGGERATED_STEPS
        nearness = 1 / (1 + _squared_distances(points))
        np.fill_diagonal(nearness, 0)
        pull = ((12 * wanted if early else wanted) - nearness / nearness.sum()) * nearness
        gradient = 4 * (pull.sum(axis=1, keepdims=True) * points - pull @ points)
        gains = np.where(velocity * gradient < 0, gains + 0.2, gains * 0.8).clip(0.01)
        velocity = (0.5 if early else 0.8) * velocity - rate * gains * gradient
        points += velocity
    return points


def _squared_distances(points: np.ndarray) -> np.ndarray:
    squares = np.square(points).sum(axis=1, keepdims=True)
    ones = np.ones_like(squares)
    return (np.hstack([squares, ones, -2 * points]) @ np.hstack([ones, squares, points]).T).clip(0)


def _affinities(distances: np.ndarray) -> np.ndarray:
    """Bisects each point's bandwidth until it has `_PERPLEXITY` neighbours in effect."""
    size = len(distances)
    nearest = np.argsort(distances + np.diag(np.full(size, np.inf)), axis=1)[
        :, : min(size - 1, 3 * _PERPLEXITY)
    ]
    near = np.take_along_axis(distances, nearest, axis=1)
    near -= near[:, :1]
    entropy = np.log(max(min(_PERPLEXITY, (size - 1) / 3), 1))
    low, high = np.full((size, 1), -30.0), np.full((size, 1), 30.0)
    for _ in range(40):
        middle = (low + high) / 2
        shares = np.exp(-near * np.exp(middle))
        shares /= shares.sum(axis=1, keepdims=True)
        too_wide = -(shares * np.log(shares + 1e-30)).sum(axis=1, keepdims=True) > entropy
        low, high = np.where(too_wide, middle, low), np.where(too_wide, high, middle)
    affinities = np.zeros_like(distances)
    np.put_along_axis(affinities, nearest, shares, axis=1)
    return (affinities + affinities.T) / (2 * size)
