// The answer of a bot that values positions. The app makes each legal move, and passes what it leads to.

function answer(bot, request, sloppiness, greedy, random) {
  const { model } = bot, { legalMoves } = request;
  const advice = "This bot values positions: give legalMoves as [{ move, state or observation, ... }]";
  if (!legalMoves?.length || legalMoves.some((each) => each?.move === undefined)) fail(`${advice}.`);
  const mover = moverOf(bot, request);
  const worth = (after) => {
    const { points = 0, isOver, beforeChance } = after;
    if (!Number.isFinite(points)) fail(`points must be a number, not ${shown(points)}.`);
    if (isOver) return points;
    if (model.stopsBeforeChance && beforeChance === undefined) fail(`${advice}, each with beforeChance true or false.`);
    const stops = Boolean(model.stopsBeforeChance && beforeChance), seat = stops ? mover : moverOf(bot, after);
    const { inputs } = position(bot, { ...after, seat }, false);
    const values = bot.run({ ...inputs, seat: Int32Array.of(seat), before_chance: Uint8Array.of(stops) }).seat_values;
    // As in Python, a gain is worth a little more now than later.
    return points + (1 - 1e-5) * values.at(mover - seat);
  };
  const values = legalMoves.map(({ outcomes, ...after }) => {
    const draws = outcomes ?? [after], weights = draws.map((draw) => draw.probability ?? 1);
    return draws.reduce((total, draw, at) => total + weights[at] * worth(draw), 0) / weights.reduce((a, b) => a + b);
  });
  const shares = softmax(values.map((value) => value / (model.valueUnit * sloppiness || 1e-30)));
  const index = sloppiness ? drawn(shares, random) : argmax(values), names = legalMoves.map(({ move }) => move);
  return { move: names[index], index, probabilities: ranked(names, shares), values: ranked(names, values), value: values[index] };
}

const moverOf = ({ model }, { seat }) => checkedSeat(seat, model.seats);
