"""Search trees in preallocated arrays, and what changes them. They know no game.

Shapes name T trees, N nodes and E edges in each, S seats, and L leaves. Node 0 is a tree's root. A node's
edges lie side by side, and both nodes and edges come after their parents.
"""

from typing import Any, NamedTuple

import numpy as np

from ..core.compiling import njit
from ..envs.chance import followed_by

NONE = -1
_TRUSTED_VISITS, _TRUSTED_SHARE = 16, 0.25
NODE = np.dtype(
    [
        ("line", np.uint64),  # A hash of the moves that lead here, by which the next search finds its root.
        # In a game with chance, `line` is a hash of what the node shows, by which an outcome is known again.
        ("sibling", np.int32),  # The next outcome of the same move.
        ("draws", np.int32),  # How often chance gave this one.
        ("parent", np.int32),
        ("edge", np.int32),  # From the parent.
        ("first", np.int32),  # Of its own edges.
        ("count", np.int32),
        ("mover", np.int32),
        ("visits", np.int32),  # 0 until the model has valued it.
        ("plies", np.int32),  # To the game's end, if its value is exact; otherwise NONE.
        ("model_value", np.float32),  # The model's value for the mover.
    ]
)
EDGE = np.dtype(
    [
        ("action", np.int32),
        ("child", np.int32),
        ("visits", np.int32),
        ("prior", np.float32),
        ("value", np.float32),  # For the seat that takes it: the reward, and the child's value.
        ("draws", np.int32),  # Of chance, for a move that has several outcomes. Otherwise 0.
        ("virtual_visits", np.int16),  # Virtual loss: leaves below it that the model has yet to value.
        ("exact", np.bool_),
    ],
    align=True,
)
TREE = np.dtype([("nodes", np.int32), ("edges", np.int32), ("spent", np.int32), ("scale", np.float32)])
Records = Any  # An array of one of those, whose fields numba reads as attributes.


class Forest(NamedTuple):
    trees: Records  # (T,): how much is in use, this search's simulations, and the size of a typical value
    nodes: Records  # (T, N)
    edges: Records  # (T, E)
    reward: np.ndarray  # (T, N, S) float32: for the move into a node
    value: np.ndarray  # (T, N, S) float32: all that is still to come there, as a mean over visits or exactly


class Proof(NamedTuple):
    """Whether exact values are passed up, and the worst and best that a move can lead to."""

    enabled: bool
    worst: float
    best: float
    has_chance: bool = False


def empty_forest(trees: int, nodes: int, edges: int, seats: int) -> Forest:
    by_seat = [np.zeros((trees, nodes, seats), np.float32) for _ in range(2)]
    return Forest(
        np.zeros(trees, TREE), np.zeros((trees, nodes), NODE), np.zeros((trees, edges), EDGE), *by_seat
    )


@njit(cache=True, nogil=True)
def set_roots(forest: Forest, trees: np.ndarray, lines: np.ndarray, most_kept: int) -> np.ndarray:
    """Makes each line its tree's root, and keeps the subtree that it already has, if that is small enough.

    Returns (T', N): the old place of each node that was kept, then NONE.
    """
    origins = np.full((len(trees), max(most_kept, 1)), NONE, np.int32)
    places = np.empty(forest.nodes.shape[1], np.int32)
    for row, tree in enumerate(trees):
        nodes, info, kept = forest.nodes[tree], forest.trees[tree], 0
        for old in range(info.nodes if most_kept else 0):
            is_inside = places[nodes[old].parent] != NONE if kept else nodes[old].line == lines[row]
            places[old] = kept if is_inside else NONE
            if is_inside and kept < most_kept:
                origins[row, kept] = old
            kept += is_inside
        info.spent = 0
        if 0 < kept <= most_kept and nodes[origins[row, 0]].count:
            _compact(forest, tree, origins[row, :kept], places)
        else:
            origins[row], info.nodes, info.edges, info.scale = NONE, 1, 0, 0
            start_node(nodes, 0, NONE, NONE)
            nodes[0].line = lines[row]
    return origins


@njit(cache=True)
def _compact(forest: Forest, tree: int, origins: np.ndarray, places: np.ndarray) -> None:
    nodes, edges, used = forest.nodes[tree], forest.edges[tree], 0
    for new, old in enumerate(origins):
        nodes[new] = nodes[old]
        forest.reward[tree, new], forest.value[tree, new] = forest.reward[tree, old], forest.value[tree, old]
        node = nodes[new]
        for offset in range(node.count):
            edges[used + offset] = edges[node.first + offset]
            edge = edges[used + offset]
            if edge.child != NONE:
                nodes[edge.child].parent, nodes[edge.child].edge = new, used + offset
                edge.child = places[edge.child]
        node.first, used = used, used + node.count
    nodes[0].parent = NONE
    forest.trees[tree].nodes, forest.trees[tree].edges = len(origins), used


@njit(cache=True, inline="always")
def start_node(nodes: Records, index: int, parent: int, edge: int) -> None:
    node = nodes[index]
    node.parent, node.edge, node.count, node.visits, node.plies = parent, edge, 0, 0, NONE
    node.sibling, node.draws = NONE, 1


@njit(cache=True, nogil=True)
def place_outcomes(
    forest: Forest,
    leaves: np.ndarray,
    parents: np.ndarray,
    places: np.ndarray,
    keys: np.ndarray,
    drew: np.ndarray,
) -> None:
    """Notes what L moves of a game with chance showed. One that was drawn again comes with no leaf, and gets
    one only if its outcome is new."""
    for row in range(len(leaves)):
        tree, parent = divmod(parents[row], forest.nodes.shape[1])
        nodes, edge, info = forest.nodes[tree], forest.edges[tree, places[row]], forest.trees[tree]
        if leaves[row] != NONE:
            nodes[edge.child].line, edge.draws = keys[row], drew[row]
            continue
        child = edge.child
        while nodes[child].line != keys[row] and nodes[child].sibling != NONE:
            child = nodes[child].sibling
        if nodes[child].line == keys[row]:
            nodes[child].draws += 1
        elif info.nodes < len(nodes):
            new, info.nodes = info.nodes, info.nodes + 1
            start_node(nodes, new, parent, places[row])
            nodes[child].sibling, nodes[new].line, leaves[row] = new, keys[row], tree * len(nodes) + new
            add_virtual_visit(forest, tree, new)


@njit(cache=True, inline="always")
def add_virtual_visit(forest: Forest, tree: int, index: int, count: int = 1) -> None:
    while index:
        forest.edges[tree, forest.nodes[tree, index].edge].virtual_visits += count
        index = forest.nodes[tree, index].parent


@njit(cache=True, nogil=True)
def record_moves(
    forest: Forest, leaves: np.ndarray, moves: np.ndarray, reward: np.ndarray, over: np.ndarray, proof: Proof
) -> None:
    """Notes what the moves into (L,) new leaves gave, and backs up those that ended the game.

    `moves` is empty where `place_outcomes` has set their lines.
    """
    returns = np.empty(reward.shape[1], np.float32)
    for row, leaf in enumerate(leaves):
        tree, index = divmod(leaf, forest.nodes.shape[1])
        node = forest.nodes[tree, index]
        if len(moves):
            node.line = followed_by(forest.nodes[tree, node.parent].line, moves[row])
        for seat in range(len(returns)):
            forest.reward[tree, index, seat], forest.value[tree, index, seat] = reward[row, seat], 0
        if over[row]:
            node.plies = 0
            back_up(forest, tree, index, 1, proof, returns)


@njit(cache=True, nogil=True)
def expand(
    forest: Forest,
    leaves: np.ndarray,
    movers: np.ndarray,
    legal: np.ndarray,
    logits: np.ndarray,
    values: np.ndarray,
    proof: Proof,
) -> None:
    """Gives (L,) leaves an edge for each of their ordered (P, 2) pairs of row and legal action, and backs up.

    Priors are a softmax over the legal ones of the (L, A) logits. The (L, S) values start at the mover's.
    """
    seats, pair = values.shape[1], 0
    returns = np.empty(seats, np.float32)
    for row, leaf in enumerate(leaves):
        tree, index = divmod(leaf, forest.nodes.shape[1])
        node, info, start, top = forest.nodes[tree, index], forest.trees[tree], pair, np.float32(-np.inf)
        while pair < len(legal) and legal[pair, 0] == row:
            top, pair = max(top, logits[row, legal[pair, 1]]), pair + 1
        node.first, node.count, node.mover = info.edges, pair - start, movers[row]
        info.edges += node.count
        total = np.float32(0)
        for offset in range(node.count):
            edge, action = forest.edges[tree, node.first + offset], legal[start + offset, 1]
            edge.action, edge.child, edge.visits, edge.virtual_visits, edge.exact = action, NONE, 0, 0, False
            edge.draws = 0
            gap = logits[row, action] - top
            edge.prior = np.exp(gap if gap > -60 else np.float32(-60))  # Never 0, and never NaN.
            total += edge.prior
        for offset in range(node.count):
            forest.edges[tree, node.first + offset].prior /= total
        for seat in range(seats):
            value = values[row, seat] if np.isfinite(values[row, seat]) else 0
            forest.value[tree, index, (node.mover + seat) % seats] = value
        node.model_value = forest.value[tree, index, node.mover]
        back_up(forest, tree, index, 1, proof, returns)


@njit(cache=True, inline="always")
def back_up(
    forest: Forest, tree: int, index: int, was_virtual: int, proof: Proof, returns: np.ndarray
) -> None:
    """Adds a visit with the node's value all the way up, where each seat keeps its own return."""
    nodes, edges, reward, value = forest.nodes, forest.edges, forest.reward, forest.value
    nodes[tree, index].visits += 1
    for seat in range(len(returns)):
        returns[seat] = value[tree, index, seat]
    while index:
        node = nodes[tree, index]
        parent, edge = nodes[tree, node.parent], edges[tree, node.edge]
        edge.visits, edge.virtual_visits = edge.visits + 1, edge.virtual_visits - was_virtual
        edge.exact = node.plies != NONE and not edge.draws
        edge.value = expected(forest, tree, node.edge, parent.mover)
        forest.trees[tree].scale = max(forest.trees[tree].scale, abs(edge.value))
        parent.visits += 1
        if proof.enabled and edge.exact and parent.plies == NONE:
            _prove(nodes[tree], edges[tree], reward[tree], value[tree], node.parent, proof.best)
        for seat in range(len(returns)):
            if parent.plies == NONE:
                returns[seat] += reward[tree, index, seat]
                value[tree, node.parent, seat] += (
                    returns[seat] - value[tree, node.parent, seat]
                ) / parent.visits
            else:
                returns[seat] = value[tree, node.parent, seat]
        if proof.has_chance and parent.plies == NONE and parent.visits > _TRUSTED_VISITS:
            # With chance little can be proven, and a mean would count every poor move that was tried.
            best = best_trusted_edge(nodes[tree], edges[tree], node.parent)
            for seat in range(len(returns)):
                value[tree, node.parent, seat] = expected(forest, tree, best, seat)
        index = node.parent


@njit(cache=True)
def best_trusted_edge(nodes: Records, edges: Records, index: int) -> int:
    """The move of greatest value, of those that are exact or nearly as well tried as any."""
    first, last = nodes[index].first, nodes[index].first + nodes[index].count
    most, chosen = 1, NONE
    for place in range(first, last):
        most = max(most, edges[place].visits)
    for place in range(first, last):
        is_trusted = edges[place].exact or edges[place].visits >= _TRUSTED_SHARE * most
        if is_trusted and (chosen == NONE or edges[place].value > edges[chosen].value):
            chosen = place
    return chosen


@njit(cache=True, inline="always")
def expected(forest: Forest, tree: int, place: int, seat: int) -> np.floating:
    """A move's worth to a seat: the mean over its outcomes that have a value, by how often each was drawn."""
    child = forest.edges[tree, place].child
    if not forest.edges[tree, place].draws:
        return forest.reward[tree, child, seat] + forest.value[tree, child, seat]
    total, draws = np.float32(0), np.float32(0)
    while child != NONE:
        weight = np.float32(forest.nodes[tree, child].draws * (forest.nodes[tree, child].visits > 0))
        total += weight * (forest.reward[tree, child, seat] + forest.value[tree, child, seat])
        child, draws = forest.nodes[tree, child].sibling, draws + weight
    return total / draws


@njit(cache=True)
def best_exact_edge(nodes: Records, edges: Records, index: int) -> int:
    """Of equals, the quickest way to a gain, or else the slowest."""
    chosen, best = NONE, (np.float32(-np.inf), 0)
    for place in range(nodes[index].first, nodes[index].first + nodes[index].count):
        if edges[place].exact:
            value, plies = edges[place].value, int(nodes[edges[place].child].plies)
            merit = (value, -plies if value > 0 else plies)
            if chosen == NONE or merit > best:
                chosen, best = place, merit
    return chosen


@njit(cache=True)
def _prove(
    nodes: Records, edges: Records, reward: np.ndarray, value: np.ndarray, index: int, best: float
) -> None:
    """A node's value is exact once all its moves' are, or one move is known to give the best there is."""
    node, edge = nodes[index], edges[best_exact_edge(nodes, edges, index)]
    if edge.value < best:
        for place in range(node.first, node.first + node.count):
            if not edges[place].exact:
                return
    node.plies = nodes[edge.child].plies + 1
    value[index] = reward[edge.child] + value[edge.child]
