// The chess board. `chosen` holds the square that a piece leaves and, while a promotion is picked, where it arrives.

import { button, element, labelled, marked } from "./dom.js";

const PIECES = { k: ["♚", "king"], q: ["♛", "queen"], r: ["♜", "rook"], b: ["♝", "bishop"], n: ["♞", "knight"], p: ["♟", "pawn"] };
const LEAST_DRAG = 8; // Pixels. Anything less is a click.

// The piece follows the pointer, and `drop` gets the name of the square where it is let go.
function draggable(node, targets, drop) {
  node.addEventListener("pointerdown", (down) => {
    const piece = node.firstChild, stop = new AbortController(), { signal } = stop;
    let isDragged = false;
    const mark = (holds) => targets.forEach((name) => node.parentNode?.querySelector(`[data-key=${name}]`).classList.toggle("open", holds));
    node.setPointerCapture(down.pointerId);
    node.addEventListener("pointermove", ({ clientX, clientY }) => {
      const [x, y] = [clientX - down.clientX, clientY - down.clientY];
      if (!(isDragged ||= Math.hypot(x, y) > LEAST_DRAG)) return;
      piece.style.translate = `${x}px ${y}px`;
      node.classList.add("dragged");
      mark(true);
    }, { signal });
    const end = ({ type, clientX, clientY }) => {
      stop.abort();
      piece.style.translate = "";
      node.classList.remove("dragged");
      mark(false);
      const name = document.elementFromPoint(clientX, clientY)?.closest(".square")?.dataset.key;
      if (isDragged && type === "pointerup" && targets.includes(name)) {
        node.disabled = true; // The click that follows must not pick the piece up again.
        drop(name);
      }
    };
    for (const type of ["pointerup", "pointercancel"]) node.addEventListener(type, end, { signal });
  });
}

export const chess = {
  notice: ({ view }) => view.scene.checked && (view.scores?.some(Boolean) ? "Checkmate" : "Check"),
  keys: () => "Enter picks a piece, and then its square.",

  say({ view }, move, isNext) {
    const letter = isNext && view.scene.ranks[8 - move[1]]["abcdefgh".indexOf(move[0])].toLowerCase();
    return [`${letter ? `${PIECES[letter][1]} ` : ""}${move.slice(0, 2)}–${move.slice(2, 4)}${move[4] ? `, ${PIECES[move[4]][1]}` : ""}`];
  },

  draw({ view, chosen, choose, play, offer }) {
    const [source, target] = chosen, last = view.moves.at(-1)?.move ?? "";
    const starting = (start) => view.legal.filter((move) => move.startsWith(start));
    const go = (from, to) => (starting(from + to).length > 1 ? choose([from, to]) : play(from + to));
    const square = (letter, file, row) => {
      const name = "abcdefgh"[file] + (8 - row), departures = starting(name), arrivals = starting(source + name);
      const onClick = arrivals.length ? () => go(source, name) : departures.length && (() => choose(name === source ? [] : [name]));
      const [sign, piece] = PIECES[letter.toLowerCase()] ?? [], side = letter < "a" ? "white" : "black";
      const node = button(`square ${side}`, name, onClick, sign && element("span", "", `${sign}\ufe0e`));
      marked(node, { dark: (file + row) % 2, chosen: chosen.includes(name), target: arrivals.length, moved: last.includes(name), check: letter === view.scene.checked });
      const edge = view.seat === 1 ? 0 : 7;
      node.dataset.name = (row === edge ? name[0] : "") + (file === 7 - edge ? name[1] : "");
      if (departures.length) draggable(node, departures.map((move) => move.slice(2, 4)), (to) => go(name, to));
      offer(node, source ? arrivals : view.legal.filter((move) => move.slice(0, 4).includes(name)));
      return labelled(node, piece ? `${name}, ${side} ${piece}` : name);
    };
    const squares = view.scene.ranks.flatMap((rank, row) => [...rank].map((letter, file) => square(letter, file, row)));
    const promotions = starting(source + target).map((move) => offer(button("word", move, () => play(move), PIECES[move[4]][1]), [move]));
    return [element("div", "chess", ...(view.seat === 1 ? squares.reverse() : squares)), promotions];
  },
};
