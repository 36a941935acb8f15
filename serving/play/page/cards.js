// The built-in card games: the other seats, the cards that lie face up, and the hand.

import { button, element } from "./dom.js";
import { card, hand, lastSweep, picking, PICKING_KEYS, pile, trick } from "./faces.js";

const isWord = (move) => /^[a-z]/.test(move);
const say = ({ view }, move) => (isWord(move) ? [move] : move.split(" ").map((name) => card(name, view.scene.deck)));

// A pile is a set, and the moves tell in what order its cards came.
function played(view, names) {
  const place = (name) => view.moves.findLastIndex(({ move }) => move === name);
  return names.map(place).sort((a, b) => a - b).map((at) => view.moves[at]);
}

// Attacks and defences alternate.
const bout = (plays, deck) =>
  plays.flatMap(({ move }, at) => (at % 2 ? [] : [element("div", "pair", card(move, deck), plays[at + 1] && card(plays[at + 1].move, deck))]));

function piles({ view, who }) {
  const { scene } = view, plain = ({ label, cards }) => pile(label, cards.map((name) => card(name, scene.deck)));
  if (!scene.trick && !scene.bout) return scene.piles.map(plain);
  const [first, ...others] = scene.piles, laid = (plays) => (scene.trick ? trick : bout)(plays, scene.deck, who);
  const sweep = lastSweep(view, (each) => (each.trick || each.bout) && each.piles[0].cards), shown = [];
  if (sweep) {
    const before = { moves: view.moves.slice(0, view.moves.length - sweep.age) };
    const plays = played(before, [...sweep.cards, ...(isWord(sweep.move) ? [] : [sweep.move])]);
    const taker = scene.trick ? sweep.next ?? scene.taker : sweep.move === "take" ? sweep.seat : null;
    const label = taker === null ? "Beaten off" : `${who(taker)} took ${scene.trick ? "the trick" : "these"}`;
    shown.push(pile(label, laid(plays), first.cards.length ? "swept past" : "swept"));
  }
  if (first.cards.length || !sweep) shown.push(pile(first.label, laid(played(view, first.cards)), "current"));
  return [...shown, ...others.map(plain)];
}

function seatBox(table, seat) {
  const { view, who } = table, { cards, note } = view.scene.seats[seat];
  const count = element("span", "", element("span", "back"), ` ${cards} card${cards === 1 ? "" : "s"}`);
  const move = view.moves.slice(-2 * view.scene.seats.length).findLast((each) => each.seat === seat)?.move;
  const last = !view.scene.trick && element("div", "last", ...(move ? say(table, move) : []));
  return element("div", view.movers.includes(seat) ? "seat moving" : "seat", element("b", "", who(seat)), count, element("em", "", note), last);
}

export const cards = {
  say,
  keys: ({ view }) => view.scene.several && PICKING_KEYS,
  notice({ view, who }) {
    const { opening } = view.scene;
    return opening && view.count < view.scene.seats.length && `${who(opening.seat)} opened with the ${card(opening.move).ariaLabel}`;
  },

  draw(table) {
    const { view, play, offer, who } = table, { scene, legal } = view;
    const [own, count] = [view.seat ?? 0, scene.seats.length];
    const single = (name) => offer(card(name, scene.deck, name, legal.includes(name) && (() => play(name))), [name]);
    const plays = new Map(legal.filter((move) => !isWord(move)).map((move) => [move, move.split(" ")]));
    const [held, actions] = scene.several ? picking(table, scene.hand, plays, scene.deck) : [scene.hand.map(single), []];
    const words = legal.filter(isWord).map((move) => offer(button("word", move, () => play(move), move), [move]));
    const others = Array.from({ length: count - 1 }, (_, offset) => seatBox(table, (own + 1 + offset) % count));
    const facts = [...scene.facts, scene.seats[own].note && `${who(own)}: ${scene.seats[own].note}`];
    const felt = element(
      "div",
      "felt",
      element("div", "seats", ...others),
      element("div", "piles", ...piles(table)),
      element("div", "facts", ...facts.filter(Boolean).map((fact) => element("span", "", fact))),
      hand(held, legal.length),
    );
    return [felt, [...actions, ...words]];
  },
};
