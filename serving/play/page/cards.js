// The card games: the other seats, the cards that lie face up, and the hand.

import { button, element, labelled } from "./dom.js";

const SUITS = { D: ["♦", "diamonds"], H: ["♥", "hearts"], C: ["♣", "clubs"], S: ["♠", "spades"] };
const COLOURS = { B: ["●", "blue"], G: ["▲", "green"], R: ["◆", "red"], Y: ["★", "yellow"] };

function face(name, deck) {
  if (deck === "colours") {
    const [sign, colour] = COLOURS[name[0]];
    const rank = name.slice(1);
    return { rank, sign, colour, label: `${colour} ${rank === "J" ? "joker" : rank}` };
  }
  const [sign, suit] = SUITS[name[1]];
  const rank = name[0].replace("T", "10");
  return { rank, sign: `${sign}\ufe0e`, colour: "DH".includes(name[1]) ? "red" : "black", label: `${rank} of ${suit}` };
}

function card(name, deck, make = (className, ...parts) => labelled(element("span", className, ...parts), "", "img")) {
  const { rank, sign, colour, label } = face(name, deck);
  return labelled(make(`card ${colour}`, element("b", "", rank), element("i", "", sign)), label);
}

const isWord = (move) => /^[a-z]/.test(move);

function lastMove({ view }, seat) {
  const entry = view.moves.slice(-2 * view.scene.seats.length).findLast((each) => each.seat === seat);
  if (!entry?.move || isWord(entry.move)) return element("div", "last", entry?.move ?? "");
  return element("div", "last", ...entry.move.split(" ").map((name) => card(name, view.scene.deck)));
}

function seatBox(table, seat) {
  const { cards, note } = table.view.scene.seats[seat];
  const className = table.view.movers.includes(seat) ? "seat moving" : "seat";
  const count = element("span", "", element("span", "back"), ` ${cards} card${cards === 1 ? "" : "s"}`);
  return element("div", className, element("b", "", table.who(seat)), count, element("em", "", note), lastMove(table, seat));
}

export function cards(table) {
  const { view, chosen, play, redraw } = table;
  const { scene, legal } = view;
  const [own, count] = [view.seat ?? 0, scene.seats.length];
  const plays = legal.filter((move) => !isWord(move)).map((move) => move.split(" "));
  const fitting = plays.filter((each) => [...chosen].every((name) => each.includes(name)));

  const inHand = (name) => {
    const toggle = () => {
      if (!chosen.delete(name)) chosen.add(name);
      redraw();
    };
    const onClick = fitting.some((each) => each.includes(name)) && (scene.several ? toggle : () => play(name));
    const node = card(name, scene.deck, (className, ...parts) => button(className, name, onClick, ...parts));
    if (scene.several) node.setAttribute("aria-pressed", chosen.has(name));
    return node;
  };
  const pile = ({ label, cards }) =>
    element("figure", "", element("div", "pile", ...cards.map((name) => card(name, scene.deck))), element("figcaption", "", label));

  const complete = fitting.find((each) => each.length === chosen.size);
  const actions = legal.filter(isWord).map((move) => button("word", move, () => play(move), move));
  if (scene.several && plays.length) {
    actions.unshift(button("primary", "play", complete && (() => play(complete.join(" "))), "Play"));
  }
  const others = Array.from({ length: count - 1 }, (_, offset) => seatBox(table, (own + 1 + offset) % count));
  const facts = [...scene.facts, scene.seats[own].note && `${table.who(own)}: ${scene.seats[own].note}`];
  const felt = element(
    "div",
    "felt",
    element("div", "seats", ...others),
    element("div", "piles", ...scene.piles.map(pile)),
    element("div", "facts", ...facts.filter(Boolean).map((fact) => element("span", "", fact))),
    labelled(element("div", legal.length ? "hand turn" : "hand", ...scene.hand.map(inHand)), "Hand", "group"),
  );
  return [felt, actions];
}
