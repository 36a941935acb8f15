// Keeps the keyboard's place on a table that is drawn anew after every move.

const table = document.getElementById("table");
const choices = () => [...table.querySelectorAll("button:enabled")];
let kept; // The key of the last choice that had the focus, and where it was.

const middle = (node) => {
  const { x, y, width, height } = node.getBoundingClientRect();
  return { x: x + width / 2 + scrollX, y: y + height / 2 + scrollY, height };
};
const nearest = (nodes, distance) => nodes.reduce((best, each) => (distance(each) < distance(best) ? each : best), nodes[0]);

table.addEventListener("focusin", ({ target }) => {
  if (target.dataset.key) kept = { key: target.dataset.key, ...middle(target) };
});

// While there is nothing to choose, the status holds the focus.
export function restoreFocus() {
  const status = document.getElementById("status"), focused = document.activeElement;
  if (focused !== document.body && focused !== status && !focused.disabled) return;
  const all = choices().filter((each) => each.dataset.key !== "again");
  const distance = (node) => (kept ? Math.hypot(middle(node).x - kept.x, middle(node).y - kept.y) : 0);
  (all.find((each) => each.dataset.key === kept?.key) ?? nearest(all, distance) ?? status).focus({ preventScroll: true });
}

// Left and right go through the choices in order. Up and down go to the nearest one that way.
export function moveFocus(way) {
  const all = choices(), here = all.indexOf(document.activeElement), sign = way === "left" || way === "up" ? -1 : 1;
  if (here < 0 || way === "left" || way === "right") return all.at((here + sign) % all.length)?.focus();
  const from = middle(all[here]);
  const distance = (node) => {
    const { x, y } = middle(node);
    return sign * (y - from.y) > from.height / 2 ? Math.hypot(2 * (x - from.x), y - from.y) : Infinity;
  };
  nearest([all[here], ...all], distance).focus();
}
