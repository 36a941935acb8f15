// Text only ever enters the page as text nodes and attributes, never as markup.

export function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter((child) => child !== null && child !== false && child !== ""));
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

export function signed(number) {
  return (number > 0 ? "+" : "") + Number(number.toFixed(2)).toLocaleString("en");
}
