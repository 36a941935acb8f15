// A declared game, drawn from its fields and zones: the other seats, the table, and the person's own things.

import { moveButtons, rendering } from "./boards.js";
import { element, marked, WAYS } from "./dom.js";
import { card, hand, isStandard, lastSweep, picking, PICKING_KEYS, pile, trick } from "./faces.js";
import { drawField } from "./fields.js";
import { Chooser, partInWords, words } from "./parts.js";

const MOST_SHOWN = 12; // Of a pile's cards that cannot be chosen. The others are folded away.
const unfolded = new Set();

function say(table, move) {
  const { parts, forms, sets } = table.view.scene, labels = move.split(" ");
  if (labels.every(isStandard) || (sets && parts[move] === null)) return labels.map((name) => card(name));
  const own = parts[move] ?? forms.find((form) => form.length === labels.length)?.map((name, at) => [name, labels[at]]);
  return own?.flatMap((part, at) => [at ? ", " : "", isStandard(part[1]) ? card(part[1]) : partInWords(table, part)]);
}

// The scene that changes are marked against: just after the person's last move, or before it if none came since.
function earlier({ trail, seat }) {
  const at = trail.findLastIndex((each) => each.seat === seat);
  return (at < 0 ? trail.at(-1) : trail[at + 1] ?? trail[at])?.scene;
}

function draw(table) {
  const { view, who } = table, { scene } = view, own = view.seat ?? 0, before = earlier(view);
  const isPicking = Boolean(scene.sets) && table.chosen.every(Number.isInteger);
  const chooser = new Chooser(isPicking ? { ...table, chosen: [] } : table), offered = new Set(), actions = [];
  const index = ({ per }, seat) => (per === "team" ? scene.teams.findIndex((team) => team.includes(seat)) : seat);
  const owned = (item, seat) => (seat === undefined ? item?.value : item?.value[index(item, seat)]);

  // A card is touched in the first place where it lies, and the person's own zones are drawn first.
  function cardNode(name, at, zone, isOpen) {
    const parts = chooser.moves.flatMap(([, parts]) => parts.filter((each) => each[1] === name && each[0] === chooser.next(parts, [])));
    if (!isOpen || !parts.length || (offered.has(name) && !offered.has(`${zone} ${name}`))) return card(name);
    offered.add(name).add(`${zone} ${name}`);
    return chooser.wrap(parts.slice(0, 1), `${zone} ${name} ${at}`, (key, onClick) => card(name, null, key, onClick));
  }

  function drawPile(zone, label, cards, seat) {
    if (!Array.isArray(cards)) return cards > 0 && element("span", "fact", element("span", "back"), label, element("b", "", String(cards)));
    const isMine = seat === own, nodes = cards.map((name, at) => cardNode(name, at, zone.name, isMine || seat === undefined));
    if (isMine && zone.name === scene.sets) {
      const plays = new Map(view.legal.filter((move) => scene.parts[move] === null).map((move) => [move, move.split(" ")]));
      const [picked, buttons] = picking(isPicking ? table : { ...table, chosen: [] }, cards, plays);
      actions.push(...buttons);
      return hand(picked, view.legal.length);
    }
    if (isMine && zone.isHand) return hand(nodes, view.legal.length);
    const hasChoice = nodes.some((node) => node.matches("button"));
    if (!hasChoice && cards.length > (zone.isHeap ? 0 : MOST_SHOWN)) {
      const key = `${label} ${seat}`, fold = element("details", "fold", element("summary", "", `${label} (${cards.length})`), element("div", "pile", ...nodes));
      fold.open = unfolded.has(key);
      fold.addEventListener("toggle", () => unfolded[fold.open ? "add" : "delete"](key));
      return fold;
    }
    if (seat !== undefined || zone.hasPiles) return cards.length > 0 && pile(label, nodes, "small");
    if (zone.isHeap && !cards.length) return null;

    // A pile of the last few moves is a trick.
    const plays = (names, end) => {
      const last = view.moves.slice(Math.max(0, end - names.length), end);
      return names.length && last.length === names.length && last.every(({ move }, at) => move === names[at]) && last;
    };
    const sweep = lastSweep(view, (each) => each.zones.find(({ name }) => name === zone.name).value);
    const swept = sweep && plays([...sweep.cards, sweep.move], view.moves.length - sweep.age), current = plays(cards, view.moves.length);
    const title = swept && `last ${label}${sweep.next === undefined ? "" : `, then ${who(sweep.next)}`}`;
    return [
      swept && pile(title, trick(swept, null, who), cards.length ? "swept past" : "swept"),
      (cards.length > 0 || !swept) && pile(label, current && !hasChoice ? trick(current, null, who) : nodes, "current"),
    ];
  }

  // The things of a seat or, with none, of the table.
  function things(seat) {
    const isFor = ({ per }) => Boolean(per) === (seat !== undefined);
    const zones = scene.zones.filter(isFor).flatMap((zone) => {
      const value = owned(zone, seat), label = words(zone.name);
      return zone.hasPiles ? value.flatMap((each, at) => drawPile(zone, `${label} ${at}`, each, seat)) : drawPile(zone, label, value, seat);
    });
    const fields = scene.fields.filter((field) => isFor(field) && !(field.per && owned(field, seat) === null)).map((field) => {
      const was = owned(before?.fields.find(({ name }) => name === field.name), seat) ?? undefined;
      return drawField(table, chooser, field, owned(field, seat), was, seat === own || seat === undefined);
    });
    const all = [...zones, ...fields].filter(Boolean), of = (selector) => all.filter((node) => node.matches(selector));
    const groups = [["piles", of("figure")], ["facts", of(".fact, .fold")]];
    return [...groups.filter(([, nodes]) => nodes.length).map(([name, nodes]) => element("div", name, ...nodes)), ...of(".hand")];
  }

  function seatBox(seat) {
    const held = things(seat), hasBoard = held.some((node) => node.querySelector(".lines, .grid"));
    const stone = scene.fields.some(({ isGrid, kind }) => isGrid && kind === "seat") && element("span", `stone s${seat % 6}`);
    const box = element("div", "seat", element("b", "", stone, who(seat)), ...held);
    return marked(box, { moving: view.movers.includes(seat), own: seat === own, board: hasBoard });
  }

  const mine = seatBox(own), middle = things();
  const others = Array.from({ length: scene.seats - 1 }, (_, offset) => seatBox((own + 1 + offset) % scene.seats));
  const last = view.moves.at(-1), hasBoards = mine.matches(".board");
  const lastMove = scene.seats > 1 && !middle.some((node) => node.querySelector(".play")) && element("p", "latest", last && `${who(last.seat)}: `, ...(last ? (last.move === null ? ["(hidden)"] : say(table, last.move) ?? [last.move]) : []));
  const isAlone = scene.seats === 1 && mine.children.length === 1, steers = view.legal.length && view.legal.every((move) => move in WAYS);
  const buttons = steers ? moveButtons(table) : [...actions, ...chooser.buttons()];
  // Large boards put the others last, so that the table, the person's board and the buttons fit a phone together.
  const seats = hasBoards
    ? [...middle, lastMove, element("div", "seats", mine, element("div", "nearby", ...buttons.splice(0)), ...others)]
    : [others.length > 0 && element("div", "seats", ...others), ...middle, lastMove, !isAlone && mine];
  return [element("div", scene.zones.length ? "felt declared" : "felt declared wood", ...seats, view.rendering && rendering(view.rendering, view)), buttons];
}

export const declared = {
  draw,
  say,
  keys: ({ view }) => (view.scene.sets ? PICKING_KEYS : "Enter takes it, and Escape starts the move anew."),
  notice: (table) => !table.view.scene.sets && new Chooser(table).prompt(),
};
