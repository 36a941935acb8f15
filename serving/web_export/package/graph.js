// Runs a graph of `model.json`. `OPS` lists the ops that the bot uses.

function runner({ inputs, outputs, constants, steps }, weights) {
  const fixed = [];
  for (const [at, own] of Object.entries(constants)) {
    fixed[at] = { shape: own.shape, data: new (arrayFor(own.type))(weights, own.at, sizeOf(own.shape)) };
  }
  // Takes and gives flat typed arrays, by name.
  return (given) => {
    const held = fixed.slice();
    for (const [name, { tensor: at, shape }] of Object.entries(inputs)) {
      held[at] = { shape: [given[name].length / sizeOf(shape), ...shape], data: given[name] };
    }
    for (const [op, from, to, options] of steps) {
      const made = OPS[op](from.map((at) => held[at]), options);
      to.forEach((at, place) => (held[at] = made[place] ?? made));
    }
    return mapped(outputs, (at) => held[at].data.slice());
  };
}
