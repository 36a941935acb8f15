// What stands beside the table: the hint, the scores and the moves.

import { $, element, signed } from "./dom.js";

const LISTED = 4, MARKED = 3;

// The moves of a hint, the best first. They are sorted here, since an object orders keys that look like numbers.
export function ranked(hint) {
  const worth = hint.values ?? hint.q_values ?? {}, share = hint.probabilities;
  const order = (a, b) => (b === hint.move && hint.values) - (a === hint.move && hint.values) || share[b] - share[a] || (worth[b] ?? -1e9) - (worth[a] ?? -1e9);
  const moves = Object.keys(share).sort((a, b) => order(a, b) || 0);
  return moves
    .filter((move, place) => !place || share[move] >= 0.005 || worth[move] != null)
    .slice(0, LISTED)
    .map((move) => ({ move, share: share[move], figure: worth[move] == null ? `${Math.round(100 * share[move])}%` : signed(worth[move]) }));
}

// Marks a card, a square or a button with the best of the hinted moves that it leads to.
export function hinted(node, moves, hint) {
  const best = hint ? ranked(hint).slice(0, MARKED) : [], place = best.findIndex(({ move }) => moves.includes(move));
  if (place >= 0) {
    node.classList.add("hinted", ...(place ? [] : ["best"]));
    node.dataset.hint = best[place].figure;
  }
  return node;
}

export function drawHint(hint, say) {
  if (!hint) return $("hint").replaceChildren();
  const rows = ranked(hint).map(({ move, share, figure }) =>
    element("div", "", element("span", "", ...say(move, true)), Object.assign(element("progress"), { value: share }), element("span", "", figure)));
  const value = hint.value === null ? "" : `It expects ${signed(hint.value)} from here.`;
  const line = hint.line?.length > 1 ? [" Likely line: ", ...hint.line.slice(0, 6).flatMap((move, at) => [at ? ", " : "", ...say(move)])] : [];
  $("hint").replaceChildren(...rows, element("p", "", value, ...line));
}

const pairs = (entries) => entries.flatMap(([name, figure]) => [element("dt", "", name), element("dd", "", figure)]);

export function drawScores(view, who, rivalry) {
  $("result").hidden = !view.scores;
  $("scores").replaceChildren(...pairs((view.scores ?? []).map((score, seat) => [who(seat), signed(score)])));

  // By table, so that a game which is taken back or loaded again counts once.
  const stored = JSON.parse(sessionStorage.series ?? "{}"), games = stored.rivalry === rivalry ? stored.games : {};
  delete games[view.table];
  if (view.scores && view.seat !== null) games[view.table] = [view.scores[view.seat], ...view.scores.filter((_, seat) => seat !== view.seat)];
  sessionStorage.series = JSON.stringify({ rivalry, games });
  const all = Object.values(games), total = (figure) => all.reduce((sum, game) => sum + figure(game), 0);
  const won = total(([own, ...others]) => own >= Math.max(...others) && own > Math.min(...others));
  const lost = total(([own, ...others]) => own < Math.max(...others));
  const rivals = all[0]?.length > 1 && [
    [all[0].length > 2 ? "Each other seat" : "The bot", signed(total(([, ...others]) => others.reduce((a, b) => a + b) / others.length))],
    ["Won, drawn, lost", `${won}, ${all.length - won - lost}, ${lost}`],
  ];
  $("series").hidden = !all.length;
  $("series").querySelector("h2").textContent = `Over ${all.length} game${all.length === 1 ? "" : "s"}`;
  $("series").querySelector("dl").replaceChildren(...pairs([["You", signed(total(([own]) => own))], ...(rivals || [])]));
}

export function drawMoves(view, who, say) {
  $("moves").start = view.count + Boolean(view.scene.opening);
  const entry = ({ seat, move }) => element("li", "", element("span", "who", who(seat)), ...(move === null ? ["(hidden)"] : say(move)));
  $("moves").replaceChildren(...view.moves.map(entry).reverse());
}
