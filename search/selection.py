"""Which leaves to look at next, and what a finished tree says of its root's moves."""

from typing import Any, NamedTuple

import numpy as np

from ..core.compiling import njit
from .forest import (
    NONE,
    Forest,
    Proof,
    Records,
    add_virtual_visit,
    back_up,
    best_exact_edge,
    best_trusted_edge,
    expected,
    start_node,
)

_DRAWS_FOR_EACH_LEAF, _MOST_DRAWS_AT_ONCE, _SPARE_DRAWS = 16, 8, 8
_MANY_VISITS = 32  # Past these, a position's moves get four draws for each visit.
_MOST_WITHOUT_A_LEAF = 256  # Simulations in one round, for each leaf: the clock is read between rounds.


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
) -> np.ndarray:
    """Adds up to `leaves_each` leaves to each unfinished tree. Gives (5, L) moves to make: each one's leaf,
    parent, edge, action and number of draws so far.

    Leaves and parents are numbered through the whole forest. An exact value is backed up on the spot. A move
    with chance on the way down may be drawn again, which gives it no leaf yet.
    """
    nodes, edges, size = forest.nodes, forest.edges, forest.nodes.shape[1]
    found, count = np.empty((5, len(trees) * leaves_each * (1 + _DRAWS_FOR_EACH_LEAF)), np.int32), 0
    returns, clashed = np.empty(forest.value.shape[2], np.float32), np.empty(leaves_each, np.int32)
    for tree in trees:
        info, leaves, clashes, draws_left = forest.trees[tree], 0, 0, leaves_each * _DRAWS_FOR_EACH_LEAF
        root, last = tree * size, min(simulations, info.spent + _MOST_WITHOUT_A_LEAF * leaves_each)
        listed, patience = count, info.spent + 8 + leaves_each
        while leaves < leaves_each and draws_left and info.spent < last and info.nodes < size:
            # Until its moves are made, virtual losses and old values would send visits the wrong way.
            if nodes[tree, 0].plies != NONE or (count > listed and info.spent >= patience):
                break
            scale: Any = np.float32(rule.scale if rule.scale else max(info.scale, 1e-3))
            if len(rule.schedule):
                due = int(rule.schedule[min(nodes[tree, 0].count, len(rule.schedule) - 1), info.spent])
                first = _gumbel_edge(forest, roots, tree, due, scale, rule)
            else:
                first = _puct_edge(forest, roots, tree, 0, scale, rule, proof)
            # A root's move that has fallen behind may only have been unlucky, so it is still drawn again.
            is_due = proof.has_chance and (info.spent < _SPARE_DRAWS or info.spent % _MOST_DRAWS_AT_ONCE == 0)
            for place in range(nodes[tree, 0].count * is_due):
                edge = edges[tree, place]
                if edge.draws and place != first:
                    for _ in range(min(_outcome(nodes[tree], edge, 0)[1], draws_left - 1)):
                        count = _listed(found, count, NONE, root, place, edge.action, edge.draws)
                        edge.draws, draws_left = edge.draws + 1, draws_left - 1
            parent, place = 0, first
            while True:
                edge = edges[tree, place]
                child = edge.child
                if edge.draws:
                    child, wanted = _outcome(nodes[tree], edge, parent)
                    for _ in range(min(wanted, draws_left)):
                        count = _listed(found, count, NONE, root + parent, place, edge.action, edge.draws)
                        edge.draws, draws_left = edge.draws + 1, draws_left - 1
                if child == NONE or not nodes[tree, child].count or nodes[tree, child].plies != NONE:
                    break
                parent, place = child, _puct_edge(forest, roots, tree, child, scale, rule, proof)
            if child != NONE and not nodes[tree, child].visits:
                # That leaf is in this batch already. One more virtual loss steers the next try elsewhere.
                if clashes == leaves_each:
                    break
                add_virtual_visit(forest, tree, child)
                clashed[clashes], clashes = child, clashes + 1
                continue
            info.spent += 1
            roots.visits[tree, first] += 1
            if child != NONE:
                back_up(forest, tree, child, 0, proof, returns)
                continue
            child = edges[tree, place].child = info.nodes
            info.nodes, leaves = info.nodes + 1, leaves + 1
            start_node(nodes[tree], child, parent, place)
            count = _listed(found, count, root + child, root + parent, place, edges[tree, place].action, 0)
            add_virtual_visit(forest, tree, child)
        for child in clashed[:clashes]:
            add_virtual_visit(forest, tree, child, -1)
    return found[:, :count].copy()


@njit(cache=True, inline="always")
def _listed(found: np.ndarray, at: int, leaf: int, parent: int, place: int, action: int, draw: int) -> int:
    found[0, at], found[1, at], found[2, at], found[3, at], found[4, at] = leaf, parent, place, action, draw
    return at + 1


@njit(cache=True, inline="always")
def _outcome(nodes: Records, edge: Records, parent: int) -> tuple[int, int]:
    """The move's outcome whose visits lag most behind its draws, and how many more draws to make."""
    child, chosen, most, outcomes, repeats = edge.child, edge.child, 0.0, 0, 0
    while child != NONE:
        if nodes[child].draws / (nodes[child].visits + 0.5) > most:
            chosen, most = child, nodes[child].draws / (nodes[child].visits + 0.5)
        child, outcomes, repeats = nodes[child].sibling, outcomes + 1, repeats + nodes[child].draws - 1
    if outcomes**2 > 4 * edge.visits:  # Progressive widening (Couetoux et al. 2011).
        return chosen, 0
    # A known outcome costs no model call. So a move whose outcomes repeat is drawn about as often as its
    # position is visited, and a few unlucky draws do not bury it.
    visits = nodes[parent].visits
    due = _SPARE_DRAWS * (parent == 0) + visits + 3 * max(0, visits - _MANY_VISITS) - edge.draws
    return chosen, min(_MOST_DRAWS_AT_ONCE, 1 + repeats, due)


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
        bonus = (weight * prior - scale * edge.virtual_visits) / tries
        score = (edge.value if edge.visits else unvisited) + bonus
        # With chance, a move that is known exactly would starve the open ones, whose first values are low.
        is_settled = edge.exact and proof.enabled and (proof.has_chance or edge.value <= proof.worst)
        if score > best and not is_settled:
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
    slope = (50 + most) * rule.value_scale / (2 * scale)
    return (root.model_value + visits * mean / mass) / (1 + visits), slope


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
            # With few draws, the policy leans toward the lucky moves, and would flatter the mover.
            is_noisy = proof.has_chance and len(rule.schedule)
            weights = np.array([np.float64(edge.prior) for edge in edges]) if is_noisy else policy
            values[row] = _root_values(forest, tree, weights)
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
        chosen = np.where(visits == visits.max(), worth, -np.inf).argmax()
        if proof.has_chance and forest.nodes[tree, 0].visits > 1:  # Visits lag behind what the draws show.
            best = best_trusted_edge(forest.nodes[tree], edges, 0)
            if not lost[best]:
                visits[best], visits[chosen], chosen = visits[chosen], visits[best], best
        return chosen, visits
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
        if forest.edges[tree, place].visits:
            for seat in range(len(total)):
                total[seat] += share * expected(forest, tree, place, seat)
            mass += share
    return total / mass
