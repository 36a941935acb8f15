"""Which leaves to look at next, and what a finished tree says of its root's moves."""

from typing import Any, NamedTuple

import numpy as np

from ..core.compiling import njit
from .forest import NONE, Forest, Proof, back_up, best_exact_edge, start_node


class Rule(NamedTuple):
    """A search's settings, as plain numbers."""

    exploration: float
    unvisited_drop: float  # NaN: an unvisited move's value is 0.
    scale: float  # Of values. 0: the largest that the tree has seen.
    noise_share: float
    value_scale: float  # Gumbel's.
    schedule: np.ndarray  # (considered + 1, simulations) for Gumbel's root; empty for PUCT's


class Roots(NamedTuple):
    """By the place of each root's edges."""

    noise: np.ndarray  # (T, K) float32: Dirichlet or Gumbel
    visits: np.ndarray  # (T, K) int32: in this search alone


@njit(cache=True, nogil=True)
def select(
    forest: Forest,
    roots: Roots,
    trees: np.ndarray,
    simulations: int,
    leaves_each: int,
    rule: Rule,
    proof: Proof,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Adds up to `leaves_each` leaves to each unfinished tree. Returns them, their parents and actions.

    Leaves and parents are numbered through the whole forest. An exact value is backed up on the spot.
    """
    nodes, edges = forest.nodes, forest.edges
    found, count = np.empty((3, len(trees) * leaves_each), np.int32), 0
    returns = np.empty(forest.value.shape[2], np.float32)
    for tree in trees:
        info, enough = forest.trees[tree], count + leaves_each
        while count < enough and info.spent < simulations and nodes[tree, 0].plies == NONE:
            scale = np.float32(rule.scale if rule.scale else max(info.scale, 1e-3))
            if len(rule.schedule):
                due = rule.schedule[min(nodes[tree, 0].count, len(rule.schedule) - 1), info.spent]
                first = _gumbel_edge(forest, roots, tree, due, scale, rule)
            else:
                first = _puct_edge(forest, roots, tree, 0, scale, rule, proof)
            parent, place, child = 0, first, edges[tree, first].child
            while child != NONE and nodes[tree, child].visits and nodes[tree, child].plies == NONE:
                parent, place = child, _puct_edge(forest, roots, tree, child, scale, rule, proof)
                child = edges[tree, place].child
            if child != NONE and not nodes[tree, child].visits:
                break  # That leaf is in this batch already.
            info.spent += 1
            roots.visits[tree, first] += 1
            if child != NONE:
                back_up(forest, tree, child, 0, proof, returns)
                continue
            child = edges[tree, place].child = info.nodes
            info.nodes += 1
            start_node(nodes[tree], child, parent, place)
            found[0, count], found[1, count] = tree * nodes.shape[1] + child, tree * nodes.shape[1] + parent
            found[2, count], count = edges[tree, place].action, count + 1
            while child:
                edges[tree, nodes[tree, child].edge].virtual_visits += 1
                child = nodes[tree, child].parent
    return found[0, :count], found[1, :count], found[2, :count]


@njit(cache=True, inline="always")
def _puct_edge(
    forest: Forest, roots: Roots, tree: int, index: int, scale: float, rule: Rule, proof: Proof
) -> int:
    """argmax Q + c P sqrt(N) / (1 + n) (Silver et al. 2018). A virtual visit counts as a loss."""
    node = forest.nodes[tree, index]
    weight = np.float32(rule.exploration * scale * np.sqrt(node.visits))
    unvisited = np.float32(0)
    if not np.isnan(rule.unvisited_drop):
        unvisited = np.float32(forest.value[tree, index, node.mover] - rule.unvisited_drop * scale)
    chosen, best = node.first, np.float32(-np.inf)
    for place in range(node.first, node.first + node.count):
        edge = forest.edges[tree, place]
        prior, tries = edge.prior, np.float32(1 + edge.visits + edge.virtual_visits)
        if index == 0:
            prior += np.float32(rule.noise_share) * (roots.noise[tree, place] - prior)
        score = (edge.value if edge.visits else unvisited) + (
            weight * prior - scale * edge.virtual_visits
        ) / tries
        if score > best and not (edge.exact and proof.enabled and edge.value <= proof.worst):
            chosen, best = place, score
    return chosen


@njit(cache=True, inline="always")
def _gumbel_edge(forest: Forest, roots: Roots, tree: int, due: int, scale: float, rule: Rule) -> int:
    """Of the root's moves with `due` visits: argmax g + log P + sigma(Q) (Danihelka et al. 2022)."""
    unvisited, weight = _gumbel_terms(forest, tree, scale, rule)
    chosen, best = 0, -np.inf
    for place in range(forest.nodes[tree, 0].count):
        if roots.visits[tree, place] == due:
            edge = forest.edges[tree, place]
            score = roots.noise[tree, place] + np.log(edge.prior)
            score += weight * (edge.value if edge.visits else unvisited)
            if score > best:
                chosen, best = place, score
    return chosen


@njit(cache=True, inline="always")
def _gumbel_terms(forest: Forest, tree: int, scale: float, rule: Rule) -> tuple[float, float]:
    """An unvisited move's value, mixed from the network's and the visited moves'; and sigma's slope."""
    root, most, visits, mass, mean = forest.nodes[tree, 0], 0, 0, 1e-30, 0.0
    for place in range(root.count):
        edge = forest.edges[tree, place]
        if edge.visits:
            most, visits = max(most, edge.visits), visits + edge.visits
            mass, mean = mass + edge.prior, mean + edge.prior * edge.value
    return (root.model_value + visits * mean / mass) / (1 + visits), (50 + most) * rule.value_scale / (
        2 * scale
    )


@njit(cache=True, nogil=True)
def root_results(
    forest: Forest, roots: Roots, trees: np.ndarray, num_actions: int, rule: Rule, proof: Proof
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For R roots: the (R,) action that each search chose, its (R, A) policy, and (R, S) values by seat."""
    actions, policies = np.zeros(len(trees), np.int32), np.zeros((len(trees), num_actions), np.float32)
    values = np.zeros((len(trees), forest.value.shape[2]), np.float32)
    for row, tree in enumerate(trees):
        root = forest.nodes[tree, 0]
        edges = forest.edges[tree, : root.count]
        if root.plies != NONE:
            chosen = best_exact_edge(forest.nodes[tree], edges, 0)
            shares = np.array(
                [edge.prior * (edge.exact and edge.value == edges[chosen].value) for edge in edges]
            )
            policy, values[row] = shares.astype(np.float64), forest.value[tree, 0]
        else:
            chosen, policy = _root_policy(forest, roots, tree, rule, proof)
            values[row] = _root_values(forest, tree, policy)
        actions[row], total = edges[chosen].action, policy.sum()
        for place in range(root.count):
            policies[row, edges[place].action] = policy[place] / total
    return actions, policies, values


@njit(cache=True)
def _root_policy(forest: Forest, roots: Roots, tree: int, rule: Rule, proof: Proof) -> tuple[Any, np.ndarray]:
    """PUCT's policy is its visits, and Gumbel's softmax(log P + sigma(Q)). Neither holds a proven loss."""
    edges = forest.edges[tree, : forest.nodes[tree, 0].count]
    lost = np.array([proof.enabled and edge.exact and edge.value <= proof.worst for edge in edges])
    if not len(rule.schedule):
        visits = np.where(lost, 0.0, np.array([edge.visits for edge in edges]))
        if not visits.any():
            visits = np.where(lost, 0.0, np.array([edge.prior for edge in edges]))
        worth = np.array([edge.value if edge.visits else 0 for edge in edges])
        return np.where(visits == visits.max(), worth, -np.inf).argmax(), visits
    scale = rule.scale if rule.scale else max(forest.trees[tree].scale, 1e-3)
    unvisited, weight = _gumbel_terms(forest, tree, scale, rule)
    logits = np.array(
        [np.log(edge.prior) + weight * (edge.value if edge.visits else unvisited) for edge in edges]
    )
    logits[lost] = -np.inf
    chosen = _gumbel_edge(forest, roots, tree, roots.visits[tree].max(), scale, rule)
    return logits.argmax() if lost[chosen] else chosen, np.exp(logits - logits.max())


@njit(cache=True)
def _root_values(forest: Forest, tree: int, policy: np.ndarray) -> np.ndarray:
    """(S,) values under the policy. The root's own mean would count the poor moves that were tried."""
    total, mass = 1e-9 * forest.value[tree, 0], 1e-9
    for place, share in enumerate(policy):
        child = forest.edges[tree, place].child
        if child != NONE:
            for seat in range(len(total)):
                total[seat] += share * (forest.reward[tree, child, seat] + forest.value[tree, child, seat])
            mass += share
    return total / mass
