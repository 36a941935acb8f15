// Cards as they look, and as they lie in a hand or a trick.

import { button, element, labelled, marked } from "./dom.js";

const SUITS = { D: ["♦", "diamonds"], H: ["♥", "hearts"], C: ["♣", "clubs"], S: ["♠", "spades"] };
const COLOURS = { B: ["●", "blue"], G: ["▲", "green"], R: ["◆", "red"], Y: ["★", "yellow"] };
const MOST_IN_A_ROW = 15;

export const isStandard = (name) => /^(10|[2-9TJQKA])[CDHS]$/.test(name);

function face(name, deck) {
  if (name === null) return { kind: "down", label: "a card face down" };
  if (deck === "colours") {
    const [sign, colour] = COLOURS[name[0]], rank = name.slice(1);
    return { rank, sign, kind: colour, label: `${colour} ${rank === "J" ? "joker" : rank}` };
  }
  if (!isStandard(name)) return { rank: name, kind: name.length > 2 ? "named" : "", label: name };
  const [sign, suit] = SUITS[name.at(-1)], rank = name.slice(0, -1).replace("T", "10");
  return { rank, sign: `${sign}\ufe0e`, kind: "DH".includes(name.at(-1)) ? "red" : "black", label: `${rank} of ${suit}` };
}

// With a `key` it is a button.
export function card(name, deck, key, onClick) {
  const { rank, sign, kind, label } = face(name, deck), parts = [element("b", "", rank), element("i", "", sign)];
  if (key) return labelled(button(`card ${kind}`, key, onClick, ...parts), label);
  return labelled(element("span", `card ${kind}`, ...parts), label, "img");
}

export const hand = (nodes, isTurn) =>
  labelled(marked(element("div", "hand", ...nodes), { turn: isTurn, long: nodes.length > MOST_IN_A_ROW }), "Hand", "group");

export const pile = (label, nodes, className = "") =>
  element("figure", className, element("div", "pile", ...nodes), element("figcaption", "", label));

// Each card over the name of whoever played it.
export const trick = (plays, deck, who) =>
  plays.map(({ seat, move }, place) => element("div", "play", card(move, deck), element("small", "", who(seat) + (place ? "" : " led"))));

// The last move that emptied a pile, of which `cardsIn` gives a scene's cards: those that went, and the next mover.
export function lastSweep({ trail, scene, movers }, cardsIn) {
  const after = (at) => trail[at + 1] ?? { scene, seat: movers[0] };
  const at = trail.findLastIndex((each, at) => cardsIn(each.scene)?.length && cardsIn(after(at).scene)?.length === 0);
  return at < 0 ? null : { ...trail[at], cards: cardsIn(trail[at].scene), next: after(at).seat, age: trail.length - 1 - at };
}

// A hand from which several cards are picked and then played. `plays` has each legal move's cards, by its name.
export function picking({ chosen, choose, play, offer }, names, plays, deck) {
  const count = (cards, name) => cards.filter((each) => each === name).length;
  const fitting = (places) => [...plays].filter(([, cards]) => places.every((at) => count(cards, names[at]) >= count(places.map((each) => names[each]), names[at])));
  const whole = (places) => fitting(places).find(([, cards]) => cards.length === places.length)?.[0];
  const nodes = names.map((name, at) => {
    const isPicked = chosen.includes(at), moves = fitting(isPicked ? chosen : [...chosen, at]).map(([move]) => move);
    const node = card(name, deck, `${name} ${at}`, moves.length && (() => choose(isPicked ? chosen.filter((each) => each !== at) : [...chosen, at])));
    node.setAttribute("aria-pressed", isPicked);
    node.addEventListener("keydown", (event) => {
      const move = event.key === "Enter" && !event.repeat && whole(chosen.length ? chosen : [at]);
      if (!move) return;
      event.preventDefault();
      play(move);
    });
    return offer(node, moves);
  });
  const move = whole(chosen);
  return [nodes, plays.size ? [button("primary", "play", move && (() => play(move)), "Play")] : []];
}

export const PICKING_KEYS = "Space picks a card, and Enter plays.";
