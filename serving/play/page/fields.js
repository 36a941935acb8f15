// A declared field, drawn by its kind and its axes.

import { button, element, labelled, marked } from "./dom.js";
import { card, isStandard } from "./faces.js";
import { caption, partInWords, words } from "./parts.js";

const MOST_TILES = 20; // Of one colour in one place. More are shown as a number.
const SHADES = { red: "#d9453a", blue: "#3b82e0", yellow: "#f0bf35", green: "#3aa35a", black: "#15151a", white: "#f4f1e8" };

const isColour = (label) => /^[a-z]+$/i.test(label) && CSS.supports("color", label) && !CSS.supports("width", label);
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const box = (className, key, onClick, ...parts) => (key ? button(className, key, onClick, ...parts) : element("span", className, ...parts));

function tile(colour, className = "") {
  const node = element("span", `tile ${className}`);
  node.style.backgroundColor = SHADES[colour.toLowerCase()] ?? colour;
  node.dataset.letter = colour === "black" ? "k" : colour[0]; // For those who cannot tell the colours apart.
  node.classList.toggle("light", ["white", "yellow"].includes(colour));
  return labelled(node, colour, "img");
}

// `was` is the value before the last moves. Only the person's own fields and the table's are `isOpen` to touch.
export function drawField(table, chooser, field, value, was, isOpen) {
  const { name, kind, axes } = field, wishes = table.view.scene.drawing[name] ?? {};
  const choice = (own, make) => chooser.wrap(isOpen ? own : [], `${name} ${own.join(" ")}`, make);
  const described = (own, node, what) => (node.matches("button") ? labelled(node, `${words(name)}: ${[...own.map((each) => partInWords(table, each)), what].filter(Boolean).join(", ")}`) : node);

  const entry = (each) => {
    if (wishes.labels?.[each] !== undefined) return String(wishes.labels[each]);
    if (kind === "flag") return each ? "✓" : "";
    if (kind === "seat") return each < 0 ? "" : table.who(each);
    if (kind === "choice" && each !== null) return isStandard(each) ? card(each) : isColour(each) ? tile(each) : String(each);
    return String(each ?? "");
  };

  function grid() {
    const prefixes = new Set(chooser.moves.flatMap(([, parts]) => parts.map(([part]) => /^(.*)(row|column)$/.exec(part)?.[1])));
    prefixes.delete(undefined);
    const cells = value.flatMap((line, row) =>
      line.map((each, column) => {
        const at = (prefix) => [[`${prefix}row`, String(row)], [`${prefix}column`, String(column)]];
        const options = [...prefixes].flatMap((prefix) => [at(prefix), at(prefix).reverse()]).filter((own) => isOpen && chooser.touch(own));
        const isNew = ([[part]]) => !table.chosen.some(([other]) => other === part);
        const own = options.find(isNew) ?? options[0] ?? [];
        const content = kind === "seat" ? each >= 0 && element("span", `stone s${each % 6}`) : kind === "count" && !each && !wishes.labels ? "" : entry(each);
        const node = chooser.wrap(own, `${name} ${row} ${column}`, (key, onClick) => box("cell", key, onClick, content));
        if (kind === "count" && each) node.style.backgroundColor = `hsl(${(200 + 37 * each) % 360} 45% 34%)`;
        const what = node.textContent || (kind === "seat" && entry(each)) || "empty";
        return labelled(marked(node, { changed: was && was[row][column] !== each && (content || table.view.scene.seats > 1) }), `row ${row}, column ${column}: ${what}`, own.length ? null : "img");
      }));
    const board = element("div", field.per ? "grid small" : "grid", ...cells);
    board.style.setProperty("--columns", value[0].length);
    board.style.setProperty("--rows", value.length);
    return board;
  }

  // The last axis. `start` has the parts that the axes before it stand for.
  function line(values, before, start, row) {
    const axis = axes.at(-1), isColoured = axis.labels.every(isColour) && (kind === "count" || kind === "flag");
    const isNamed = axis.labels.some((label, at) => label !== String(at));
    const cell = (at) => {
      const [label, each] = [axis.labels[at], values[at]], own = [...start, [axis.name, label]];
      if (isColoured && kind === "flag") return marked(tile(label, each ? "" : "faint"), { changed: before && before[at] !== each });
      if (isColoured && !each) return null;
      if (isNamed && !each && kind === "flag" && axes.length === 1) return null;
      const tiles = isColoured && (each > MOST_TILES || axes.length === 1 || each < 0 ? [tile(label), ` ${each}`] : Array.from({ length: each }, () => tile(label)));
      const isTitled = isNamed || !start.length;
      const content = tiles || (isNamed && kind === "flag" && !start.length ? [label] : [isTitled && element("small", "", caption(table, axis.name, label)), entry(each)]);
      // A part that is already chosen leaves the whole line as the thing to touch.
      const isOwnChoice = !start.length || (!table.chosen.some(([part]) => part === axis.name) || start.every(([part]) => table.chosen.some(([other]) => other === part)));
      const node = isOwnChoice && chooser.moves.some(([, parts]) => parts.some(([part]) => part === axis.name))
        ? choice(own, (key, onClick) => box(isColoured ? "tiles" : "entry", key, onClick, ...content))
        : box(isColoured ? "tiles" : "entry", null, null, ...content);
      if (isColoured && !field.per && start.length) node.style.order = -each; // The groups then pack well.
      return marked(described(own, node, String(each)), { changed: before && before[at] !== each });
    };
    const order = wishes.order?.[row] ?? [...values.keys()];
    const empty = Math.max(0, (wishes.spaces?.[row] ?? 0) - values.reduce((a, b) => a + b, 0));
    return [...Array.from({ length: empty }, () => element("span", "tile space")), ...order.map(cell)].filter(Boolean);
  }

  function rows(values, before, start) {
    if (start.length === axes.length - 1) return element("div", "line", ...line(values, before, start, 0));
    const axis = axes[start.length], isBoxes = !field.per && !wishes.spaces && !wishes.order && axes.at(-1).labels.every(isColour) && kind === "count";
    const drawn = values.map((each, at) => {
      const own = [...start, [axis.name, axis.labels[at]]], title = element("small", "", caption(table, axis.name, axis.labels[at]));
      if (own.length < axes.length - 1) return element("div", "line", title, rows(each, before?.[at], own));
      const cells = line(each, before?.[at], own, at), parts = [!wishes.order && title, ...cells];
      const isPlain = wishes.order || cells.some((node) => node.matches("button")) || (!table.chosen.length && chooser.moves.some(([, all]) => all.some(([part]) => part === axes.at(-1).name)));
      const node = isPlain ? element("span", "line", ...parts) : choice(own, (key, onClick) => box("line", key, onClick, ...parts));
      return marked(described(own, node), { changed: isBoxes && before && !same(before[at], each), many: isBoxes && each.reduce((a, b) => a + b) > 4 });
    });
    return marked(element("div", isBoxes ? "boxes" : "lines", ...drawn), { spaced: wishes.spaces });
  }

  if (!axes.length) {
    if (kind === "flag" && !value) return null;
    return marked(element("span", "fact", words(name), kind !== "flag" && element("b", "", entry(value) || "–")), { changed: was !== undefined && was !== value });
  }
  const drawn = field.isGrid ? grid() : rows(value, was, []);
  if (!drawn.children.length) return null;
  if (kind === "flag" && axes.length === 1 && !drawn.querySelector("button, .tile, small")) {
    return element("span", "fact", words(name), element("b", "", [...drawn.children].map((each) => each.textContent).join(" ")));
  }
  const isWide = !field.per && axes.length > 1;
  return element("figure", isWide ? "field wide" : "field", drawn, !(isWide && field.isGrid) && element("figcaption", "", words(name)));
}
