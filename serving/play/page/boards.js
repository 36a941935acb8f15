// The scenes that have a button for each move.

import { button, element, labelled, marked, WAYS } from "./dom.js";

export function moveButtons({ view, play, offer }) {
  const own = (move, text = move) => offer(button("", move, view.legal.includes(move) && (() => play(move)), text), [move]);
  if (!view.legal.length || !view.legal.every((move) => move in WAYS)) return view.legal.map((move) => own(move));
  return Object.entries(WAYS).map(([move, arrow]) => labelled(marked(own(move, arrow), { way: true }), move));
}

// A game's own text or picture. Where it could show another's cards, it is renewed only at the person's turn.
export function rendering({ text, url }, { isOld, count }) {
  const shown = url ? Object.assign(element("img"), { src: url, alt: "The game" }) : element("pre", "", text);
  return element("figure", isOld ? "rendering old" : "rendering", shown, element("figcaption", "", isOld && count > 0 && "Not the table as it is now: this was your last turn."));
}

export const text = { draw: (table) => [rendering(table.view.scene, table.view), moveButtons(table)] };
export const picture = text;

export const snake = {
  draw(table) {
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
  },
};

function isInAFour(rows, row, column) {
  const run = (down, across, step = 1) => (rows[row + step * down]?.[column + step * across] === rows[row][column] ? 1 + run(down, across, step + 1) : 0);
  return [[0, 1], [1, 0], [1, 1], [1, -1]].some(([down, across]) => run(down, across) + run(-down, -across) >= 3);
}

export const connect4 = {
  say: (_, move) => [`Column ${move}`],
  draw({ view, play, offer }) {
    const { rows } = view.scene;
    const columns = rows[0].map((_, index) => {
      const name = String(index + 1);
      const kinds = rows.map((row) => ({ X: "red", O: "yellow" })[row[index]] ?? "");
      const discs = kinds.map((kind, row) => marked(element("span", `disc ${kind}`), { winning: kind && isInAFour(rows, row, index) }));
      if (view.moves.at(-1)?.move === name) discs[kinds.findIndex(Boolean)].classList.add("newest");
      const column = button("column", name, view.legal.includes(name) && (() => play(name)), ...discs, name);
      return offer(labelled(column, `Column ${name}: ${kinds.filter(Boolean).reverse().join(", ") || "empty"}`), [name]);
    });
    return [element("div", "connect4", ...columns), []];
  },
};
