"""t-SNE's forces, in compiled loops. Points and forces have the shape (2, n)."""

import numpy as np
from numba import njit

_ONE = np.float32(1)
# Interpolation is then right to about one part in a thousand; a Barnes-Hut tree is right to a few in a hundred.
_ACCURACY = 7.0
# Below this size, summing over all pairs takes less time than compiling the alternative.
_ALWAYS_EXACT = 1500

compiled = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")


@compiled
def attract(points: np.ndarray, starts: np.ndarray, neighbours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The attractive term of the gradient for each of `points`, in the shape (2, n).

    `starts`, `neighbours` and `weights` are the indptr, indices and data of the affinities' CSR matrix.
    """
    x, y = points[0], points[1]
    forces = np.empty_like(points)
    for i in range(len(x)):
        force_x = force_y = np.float32(0)
        for edge in range(starts[i], starts[i + 1]):
            dx, dy = x[i] - x[neighbours[edge]], y[i] - y[neighbours[edge]]
            pull = weights[edge] / (_ONE + dx * dx + dy * dy)
            force_x += pull * dx
            force_y += pull * dy
        forces[0, i], forces[1, i] = force_x, force_y
    return forces


def repel(points: np.ndarray) -> np.ndarray:
    """The repulsive term of the gradient for each of `points`, in the shape (2, n): exact, or else interpolated.

    While exaggeration keeps the map small, the kernel is smooth across it, and a few nodes can stand in.
    """
    size = points.shape[1]
    if size > _ALWAYS_EXACT:
        radius = max(float(np.abs(points).max()), 1e-30)
        order = 2 + int(_ACCURACY / np.arcsinh(1 / radius))
        if order**2 < size / 8:
            return repel_through_nodes(points, radius, order)
    return repel_exactly(points)


@compiled
def repel_exactly(points: np.ndarray) -> np.ndarray:
    """The repulsive term for each of `points`, in the shape (2, n), from a sum that visits each pair once."""
    x, y = points[0], points[1]
    forces = np.empty_like(points)
    forces_x, forces_y = forces[0], forces[1]
    total = 0.0
    for i in range(len(x)):
        own_x, own_y = x[i], y[i]
        force_x = force_y = kernel_sum = np.float32(0)
        for j in range(i):
            dx, dy = own_x - x[j], own_y - y[j]
            kernel = _ONE / (_ONE + dx * dx + dy * dy)
            push_x, push_y = kernel * kernel * dx, kernel * kernel * dy
            kernel_sum += kernel
            force_x += push_x
            force_y += push_y
            forces_x[j] -= push_x
            forces_y[j] -= push_y
        forces_x[i], forces_y[i] = force_x, force_y
        total += float(kernel_sum)
    return forces / np.float32(2 * total)


def repel_through_nodes(points: np.ndarray, radius: float, order: int) -> np.ndarray:
    """The repulsive term for `points` within `radius` along each axis, in the shape (2, n), by interpolation.

    It spreads the points on a Chebyshev grid of `order` nodes a side, sums between the nodes, and interpolates the
    forces back.
    """
    nodes = np.cos((np.arange(order) + 0.5) * np.pi / order)
    along_x, along_y = _weigh_nodes(points / np.float32(radius), nodes.astype(np.float32))
    masses = (along_x @ along_y.T).ravel()
    grid_x, grid_y = np.repeat(radius * nodes, order), np.tile(radius * nodes, order)
    dx, dy = grid_x[:, None] - grid_x, grid_y[:, None] - grid_y
    kernel = 1 / (1 + dx * dx + dy * dy)
    total = masses @ kernel @ masses - points.shape[1]
    fields = np.stack([(kernel**2 * offset) @ masses / total for offset in (dx, dy)]).astype(np.float32)
    return ((fields.reshape(2, order, order) @ along_y) * along_x).sum(axis=1)


@compiled
def _weigh_nodes(points: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Lagrange's basis at each coordinate, with the shape (2, nodes, n)."""
    weights = np.ones((2, len(nodes), points.shape[1]), dtype=np.float32)
    for axis in range(2):
        for own in range(len(nodes)):
            for other in range(len(nodes)):
                if other != own:
                    node, scale = nodes[other], _ONE / (nodes[own] - nodes[other])
                    for i in range(points.shape[1]):
                        weights[axis, own, i] *= (points[axis, i] - node) * scale
    return weights
