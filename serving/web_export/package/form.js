// An action of several named parts. `core/action_form.py` does the same.

function inOwnForm(flat, { form }) {
  const left = [...flat];
  const built = ({ kind, keys, parts, shape = [], low, high, levels }) => {
    if (kind === "dict") return Object.fromEntries(keys.map((key, at) => [key, built(parts[at])]));
    if (kind === "tuple") return parts.map(built);
    const amounts = left.splice(0, sizeOf(shape)).map((x, at) => (levels ? low[at] + ((high[at] - low[at]) * x) / (levels - 1) : x));
    return nested(kind.startsWith("float") ? amounts : amounts.map(Math.round), shape);
  };
  return built(form);
}
