// The answer of a bot that scores moves. `core/levels.py` has the same arithmetic for levels.

function answer(bot, request, sloppiness, greedy, random) {
  const { action, network, valueUnit } = bot.model, { inputs, actions, names } = position(bot, request);
  const { legal_mask: maskInput, state: memoryInput } = network.inputs, key = actions ? "memory" : "state";
  if (maskInput && !actions) inputs.legal_mask = numbers("legalMask", request.legalMask, maskInput);
  if (memoryInput) inputs.state = numbers(key, request[key] ?? Array(memoryInput.shape[0]).fill(0), memoryInput);
  if (inputs.legal_mask?.includes(1) === false) fail("There is no legal move.");
  const outputs = bot.run(inputs), { probabilities, q_values: values, mean, scale } = outputs;
  const result = { value: outputs.value[0], ...(memoryInput && { [key]: [...outputs.state] }) };
  const isBest = !sloppiness && (greedy || values);
  if (mean) {
    const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    const amounts = [...mean].map((middle, at) => middle + (isBest ? 0 : (1 + sloppiness) * scale[at] * normal()));
    const move = inOwnForm(amounts.map((x, at) => Math.min(Math.max(x, action.low[at]), action.high[at])), action);
    return { move, mean: nested(mean, action.shape), scale: nested(scale, action.shape), ...result };
  }
  const unit = values && valueUnit * values.reduce((most, x) => (x > -1e29 ? Math.max(most, Math.abs(x)) : most), 1e-6);
  let first = 0;
  const heads = action.counts.map((count, head) => {
    const from = (first += count) - count, legal = [];
    for (let at = from; at < first; at++) if (inputs.legal_mask?.[at] ?? 1) legal.push(at);
    const labels = legal.map((at) => (actions ? names[actions.indexOf(at)] : at - from + action.starts[head]));
    const scores = legal.map((at) => (values ? values[at] : Math.log(Math.max(probabilities[at], 1e-30))));
    const shares = softmax(scores.map((x) => x / (values ? unit * sloppiness || 1e-30 : 1 + sloppiness)));
    const choice = isBest ? outputs.action[head] : legal[drawn(shares, random)] - from + action.starts[head];
    return { choice, probabilities: ranked(labels, shares), q_values: ranked(labels, scores) };
  });
  const isUsed = (head) => !head || !action.uses || action.uses[heads[0].choice].includes(head - 1);
  const choices = heads.map(({ choice }, head) => (isUsed(head) ? choice : 0)), index = actions?.indexOf(choices[0]);
  const all = (name) => ({ [name]: action.shape.length ? heads.map((head) => head[name]) : heads[0][name] });
  const move = actions ? { move: names[index], index } : { move: inOwnForm(choices, action) };
  return { ...move, ...all("probabilities"), ...(values && all("q_values")), ...result };
}
