// Text only ever enters the page as text nodes and attributes, never as markup.

export const $ = (id) => document.getElementById(id);

// Moves of these names are made by the arrow keys.
export const WAYS = Object.assign(Object.create(null), { left: "←", up: "↑", down: "↓", right: "→" });

export function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter((child) => child != null && child !== false && child !== ""));
  return node;
}

// `key` lets the focus return to the same button after the scene is drawn anew.
export function button(className, key, onClick, ...children) {
  const node = element("button", className, ...children);
  node.dataset.key = key;
  node.disabled = !onClick;
  if (onClick) node.addEventListener("click", onClick);
  return node;
}

export function labelled(node, label, role) {
  node.setAttribute("aria-label", label);
  if (role) node.setAttribute("role", role);
  return node;
}

export function marked(node, marks) {
  for (const [mark, holds] of Object.entries(marks)) node.classList.toggle(mark, Boolean(holds));
  return node;
}

export function signed(number) {
  return (number > 0 ? "+" : "") + Number(number.toFixed(2)).toLocaleString("en");
}
