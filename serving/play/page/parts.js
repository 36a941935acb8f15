// Choosing a declared game's move part by part. `chosen` is a list of [part, label].

import { button, element, marked } from "./dom.js";

const LABEL = "kind"; // The part that says what kind of move it is.

const has = (parts, [name, label]) => parts.some((each) => each[0] === name && each[1] === label);
export const words = (name) => name.replace(/^entry_\d+_?/, "").replaceAll("_", " ");

// What a person calls one label of an axis or a part.
export function caption({ view, who }, name, label) {
  const own = view.scene.drawing[name]?.labels?.[label];
  if (own !== undefined) return String(own);
  return /(^|_)seat$/.test(name) && /^\d+$/.test(label) ? who(Number(label)) : label;
}

export function partInWords(table, [name, label]) {
  const text = caption(table, name, label);
  return /^-?\d+$/.test(text) ? `${words(name)} ${text}`.trim() : text;
}

export class Chooser {
  constructor(table) {
    this.table = table;
    this.moves = Object.entries(table.view.scene.parts).filter(([move, parts]) => parts && table.view.legal.includes(move));
    this.fitting = this.fit(table.chosen);
    this.touched = new Set(); // The moves that something on the table leads to.
  }

  fit(start) {
    return this.moves.filter(([, parts]) => start.every((each) => has(parts, each)));
  }

  // The first part of a move that is still open after `start`. Its kind mostly follows from the others.
  next(parts, start = this.table.chosen) {
    return parts.find(([name]) => name !== LABEL && !start.some(([other]) => other === name))?.[0];
  }

  // For a thing on the table that stands for some parts, the first of which must be the one that is due.
  // It gives the start of a move that touching the thing makes: after what is chosen, or else in its place.
  touch(own) {
    for (const start of [this.table.chosen, []]) {
      const isDue = ([, parts]) => this.next(parts, start) === own[0][0];
      const names = new Set(this.fit(start).filter(isDue).flatMap(([, parts]) => parts.map(([name]) => name)));
      const added = own.filter(([name]) => names.has(name) && !start.some(([other]) => other === name));
      const moves = added.length ? this.fit([...start, ...added]).filter(isDue).map(([move]) => move) : [];
      if (!moves.length) continue;
      const isChosen = start !== this.table.chosen && added.every((each) => has(this.table.chosen, each));
      if (start === this.table.chosen) moves.forEach((move) => this.touched.add(move));
      return { moves, isChosen, onClick: () => (isChosen ? this.table.choose([]) : this.take([...start, ...added])) };
    }
    return null;
  }

  // Makes what `make` builds from a key and a handler into a choice, if it is one.
  wrap(own, key, make) {
    const touch = own.length && this.touch(own), node = make(touch ? key : null, touch?.onClick);
    return touch ? this.table.offer(marked(node, { chosen: touch.isChosen }), touch.moves) : node;
  }

  take(start) {
    const fitting = this.fit(start);
    if (fitting.length === 1 && !this.next(fitting[0][1], start)) return this.table.play(fitting[0][0]);
    // A part that has one label is no choice, unless it is the last.
    const [[, parts]] = fitting, part = parts.find(([name]) => name === this.next(parts, start));
    const isForced = part && this.fit([...start, part]).length === fitting.length;
    return isForced && this.next(parts, [...start, part]) ? this.take([...start, part]) : this.table.choose(start);
  }

  // For the moves that nothing on the table leads to. Call it after the table is drawn.
  buttons() {
    const { table } = this, { chosen } = table, offered = new Map();
    const left = this.fitting.filter(([move]) => !this.touched.has(move));
    const kinds = new Set(left.map(([, parts]) => parts.find(([name]) => name === LABEL)?.[1]));
    for (const [move, parts] of left) {
      const open = parts.filter((each) => !has(chosen, each));
      const part = open.find(([name]) => name !== LABEL || kinds.size > 1) ?? open[0], key = part?.join(" ") ?? move;
      offered.set(key, { part, moves: [...(offered.get(key)?.moves ?? []), move] });
    }
    const nodes = [...offered].map(([key, { part, moves }]) =>
      table.offer(button("", key, () => (part ? this.take([...chosen, part]) : table.play(key)), part ? partInWords(table, part) : key), moves));
    if (!chosen.length) return nodes;
    const start = element("span", "start", `${chosen.map((each) => partInWords(table, each)).join(", ")}:`);
    return [start, ...nodes, button("quiet", "cancel", () => table.choose([]), "Cancel")];
  }

  prompt() {
    const names = new Set(this.fitting.map(([, parts]) => this.next(parts)));
    const name = names.size === 1 && words([...names][0] ?? "").replace(/row$/, "square");
    return name && `choose the ${name}`;
  }
}
