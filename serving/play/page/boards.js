// Each function gives a scene, and the buttons that go under it.

import { button, element, labelled } from "./dom.js";

function moveButtons({ view, play }) {
  return view.legal.map((move) => button("", move, () => play(move), move));
}

export function text(table) {
  return [element("pre", "", table.view.scene.text), moveButtons(table)];
}

export function picture(table) {
  const image = Object.assign(element("img"), { src: table.view.scene.url, alt: "The game" });
  return [image, moveButtons(table)];
}

export function snake(table) {
  const { rows, fruits } = table.view.scene;
  const cell = Math.ceil(600 / rows.length);
  const canvas = Object.assign(element("canvas"), { width: cell * rows.length, height: cell * rows.length });
  const pen = canvas.getContext("2d");
  rows.forEach((row, y) =>
    row.forEach((kind, x) => {
      pen.fillStyle = ["#202a36", "#e9f29b", "#e2574c", "#58b068"][kind];
      pen.beginPath();
      pen.roundRect((x + 0.05) * cell, (y + 0.05) * cell, 0.9 * cell, 0.9 * cell, cell * (kind === 2 ? 0.45 : 0.18));
      pen.fill();
    }),
  );
  const count = element("div", "facts", element("span", "", `Fruits ${fruits}`));
  return [element("div", "snake", labelled(canvas, "The board", "img"), count), moveButtons(table)];
}

export function connect4({ view, play }) {
  const { rows } = view.scene;
  const columns = rows[0].map((_, index) => {
    const name = String(index + 1);
    const kinds = rows.map((row) => ({ X: "red", O: "yellow" })[row[index]] ?? "");
    const discs = kinds.map((kind) => element("span", `disc ${kind}`));
    if (view.moves.at(-1)?.move === name) discs[kinds.findIndex(Boolean)].classList.add("newest");
    const column = button("column", name, view.legal.includes(name) && (() => play(name)), ...discs, name);
    return labelled(column, `Column ${name}: ${kinds.filter(Boolean).reverse().join(", ") || "empty"}`);
  });
  return [element("div", "connect4", ...columns), []];
}

const PIECES = { k: ["♚", "king"], q: ["♛", "queen"], r: ["♜", "rook"], b: ["♝", "bishop"], n: ["♞", "knight"], p: ["♟", "pawn"] };

// `chosen` holds the square that the piece leaves and, while a promotion is being picked, where it arrives.
export function chess({ view, chosen, play, redraw }) {
  const [source, target] = chosen;
  const choose = (...squares) => {
    chosen.clear();
    squares.forEach((each) => chosen.add(each));
    redraw();
  };
  const last = view.moves.at(-1)?.move ?? "";
  const square = (letter, file, row) => {
    const name = "abcdefgh"[file] + (8 - row);
    const arrivals = view.legal.filter((move) => move.startsWith(source + name));
    let onClick = view.legal.some((move) => move.startsWith(name)) && (() => (name === source ? choose() : choose(name)));
    if (arrivals.length) onClick = () => (arrivals.length > 1 ? choose(source, name) : play(arrivals[0]));
    const [sign, piece] = PIECES[letter.toLowerCase()] ?? [];
    const side = letter < "a" ? "white" : "black";
    const node = button(`square ${side}`, name, onClick, sign ? `${sign}\ufe0e` : "");
    const marks = {
      dark: (file + row) % 2,
      chosen: chosen.has(name),
      target: arrivals.length,
      moved: last.includes(name),
      check: letter === view.scene.checked,
    };
    for (const [mark, holds] of Object.entries(marks)) node.classList.toggle(mark, Boolean(holds));
    const edge = view.seat === 1 ? 0 : 7;
    node.dataset.name = (row === edge ? name[0] : "") + (file === 7 - edge ? name[1] : "");
    return labelled(node, piece ? `${name}, ${side} ${piece}` : name);
  };
  const squares = view.scene.ranks.flatMap((rank, row) => [...rank].map((letter, file) => square(letter, file, row)));
  const promotions = view.legal
    .filter((move) => target && move.startsWith(source + target))
    .map((move) => button("word", move, () => play(move), PIECES[move[4]][1]));
  return [element("div", "chess", ...(view.seat === 1 ? squares.reverse() : squares)), promotions];
}
