// Reads a declared game's state and moves by their names. `envs/declared/reading.py` does the same.

const words = (name) => (String(name).toLowerCase().match(/[^\s,()'"]+/g) ?? []).join(" ");
const isObject = (value) => value?.constructor === Object;
const INDEXES = new WeakMap();

// Spaces, brackets and letter case are ignored, unless only they tell names apart.
function lookUp(names, given, where) {
  if (!INDEXES.has(names)) INDEXES.set(names, new Map([words, String].flatMap((spell) => names.map((name, at) => [spell(name), at]))));
  const index = INDEXES.get(names);
  return index.get(String(given)) ?? index.get(words(given)) ?? fail(`${where} cannot be ${shown(given)}.`);
}

function leaves(name, value, [count, ...rest]) {
  if (count === undefined) return [[name, value]];
  if (value?.length !== count || typeof value === "string") fail(`${name} must be a list of ${count}, not ${shown(value)}.`);
  return [].concat(...Array.from(value, (each, at) => leaves(`${name}[${at}]`, each, rest)));
}

function cellOf({ kind, least, most, names }, name, value) {
  if (value === null && least < 0 && kind !== "count") return -1;
  if (names) return lookUp(names, value, name);
  const cell = kind === "flag" && typeof value === "boolean" ? +value : value;
  return Number.isInteger(cell) && cell >= least && cell <= most ? cell : fail(`${name} is from ${least} to ${most}, and cannot be ${shown(value)}.`);
}

function fieldCells(field, state, seat) {
  const { name, shape, viewers, isOwned } = field, own = shape.slice(+isOwned);
  const given = state[name] ?? (viewers.some((bits) => (bits >> seat) & 1) ? state[name] : isOwned ? viewers.map(() => null) : null);
  if (given === undefined) fail(`The state lacks the field ${name}.`);
  return leaves(name, given, shape.slice(0, +isOwned)).flatMap(([label, value], owner) => {
    if ((viewers[owner] >> seat) & 1) return leaves(label, value, own).map((leaf) => cellOf(field, ...leaf));
    return value === null ? Array(sizeOf(own)).fill(0) : fail(`Seat ${seat} is to move, and does not see ${label}: give null.`);
  });
}

// Each pile's cards, by number. One that the mover does not know is -2.
function pilesOf({ name, shape, size, deck, isOrdered }, { decks }, state) {
  if (state[name] === undefined) fail(`The state lacks the zone ${name}. Of one that is unseen, give the size.`);
  return leaves(name, state[name], shape).map(([label, pile]) => {
    const count = Array.isArray(pile) ? pile.length : pile;
    if (!Number.isInteger(count) || count < 0 || count > size) fail(`${label} is a list of up to ${size} cards, or its size, not ${shown(pile)}.`);
    const cards = Array.from({ length: count }, (_, at) => ((pile[at] ?? null) === null ? -2 : lookUp(decks[deck].names, pile[at], `A card in ${label}`)));
    return { label, cards: isOrdered ? cards : cards.sort((a, b) => a - b) };
  });
}

// It is given, or a field tells, or only one seat would be shown just this.
function moverOf({ model: { game } }, { state, seat }) {
  if (seat !== undefined || game.seats === 1 || !isObject(state)) return checkedSeat(seat, game.seats);
  if (game.mover) {
    const field = game.fields.find(({ name }) => name === game.mover.field), cells = fieldCells(field, state, 0);
    const number = cells.length > 1 ? cells.filter((cell) => cell > field.least).length : cells[0];
    return (((number + game.mover.offset) % game.seats) + game.seats) % game.seats;
  }
  let seats = [...Array(game.seats).keys()];
  const keep = (viewers, isShown) => (seats = seats.filter((each) => ((viewers >> each) & 1) === +isShown));
  for (const { name, shape, viewers } of game.zones) {
    if (state[name] !== undefined) leaves(name, state[name], shape).forEach(([, pile], at) => (!Array.isArray(pile) || pile.includes(null)) && keep(viewers[at], false));
  }
  for (const { name, viewers, isOwned } of game.fields) {
    if (isOwned) viewers.forEach((bits, owner) => (state[name]?.[owner] ?? null) !== null && keep(bits, true));
  }
  return seats.length === 1 ? seats[0] : fail("The state does not tell whose move it is: give seat too. An unseen pile is its size.");
}

function fieldInputs(game, state, seat) {
  const inputs = { seat: Int32Array.of(seat) }, piles = {}, left = game.decks.map(({ copies }) => [...copies]);
  const totals = left.map(() => 0);
  for (const field of game.fields) inputs[`field_${field.name}`] = Int32Array.from(fieldCells(field, state, seat));
  for (const zone of game.zones) {
    piles[zone.name] = pilesOf(zone, game, state);
    const cells = (inputs[`field_${zone.name}`] = new Int32Array(zone.viewers.length * zone.size).fill(-1));
    piles[zone.name].forEach(({ label, cards }, at) => {
      if (cards.includes(-2) && (zone.viewers[at] >> seat) & 1) fail(`Seat ${seat} is to move, and sees ${label}: list all its cards.`);
      for (const card of cards) if (card >= 0 && !left[zone.deck][card]--) fail(`${label} holds one ${game.decks[zone.deck].names[card]} more than the deck has.`);
      totals[zone.deck] += cards.length;
      cells.set(cards, at * zone.size);
    });
  }
  game.decks.forEach(({ copies }, deck) => {
    const total = copies.reduce((a, b) => a + b), zones = game.zones.filter((zone) => zone.deck === deck).map(({ name }) => name);
    if (total !== totals[deck]) fail(`The deck has ${total} cards, but its zones hold ${totals[deck]}: ${zones.join(", ")}.`);
  });
  return [inputs, piles[game.sets]?.[seat].cards];
}

// A move's number and its name. A set of cards is numbered by its places in the hand.
function moveOf(game, given, hand) {
  const cardNames = hand && game.decks[game.zones.find(({ name }) => name === game.sets).deck].names;
  const isNamed = !hand || game.moves.some((name) => words(name) === words(given));
  if (isNamed) {
    const move = lookUp(game.moves, given, "A move");
    return [move, game.moves[move]];
  }
  const places = [];
  for (const name of Array.isArray(given) ? given : String(given).trim().split(/\s+/)) {
    const card = lookUp(cardNames, name, "A move's card"), place = hand.findIndex((each, at) => each === card && !places.includes(at));
    places.push(place < 0 ? fail(`A move has ${name}, which is not in ${game.sets}.`) : place);
  }
  places.sort((a, b) => a - b);
  return [lookUp(game.moves, `places ${places.join(" ")}`, "A move"), places.map((at) => cardNames[hand[at]]).join(" ")];
}

function position(bot, request, withMoves = true) {
  const { game, network, paths } = bot.model, { state, legalMoves } = request;
  if (request.observation !== undefined) return { inputs: observed(bot, request) };
  if (!isObject(state)) fail("A request needs a state: an object with the game's fields.");
  for (const name in state) if (![...game.fields, ...game.zones].some((each) => each.name === name)) fail(`The game has no field ${shown(name)}.`);
  const seat = moverOf(bot, request), [fields, hand] = fieldInputs(game, state, seat), inputs = bot.encode(fields);
  if (paths.observation_features) inputs.observation_features = numbers("features", request.features, network.inputs.observation_features);
  if (!withMoves) return { inputs };
  if (!Array.isArray(legalMoves)) fail("A request needs legalMoves: a list of the moves' names.");
  const moves = legalMoves.map((given) => moveOf(game, given, hand)), actions = moves.map(([move]) => game.actions?.[seat][move] ?? move);
  inputs.legal_mask = new Uint8Array(game.moves.length);
  for (const action of actions) inputs.legal_mask[action] = 1;
  if (paths.observation_move_features) {
    const [most, width] = network.inputs.observation_move_features.shape, rows = (inputs.observation_move_features = new Float32Array(most * width));
    [...new Set(actions)].sort((a, b) => a - b).slice(0, most).forEach((action, rank) => {
      const at = actions.indexOf(action);
      rows.set(numbers(`moveFeatures[${at}]`, request.moveFeatures?.[at], { shape: [width], type: "float32" }), rank * width);
    });
  }
  return { inputs, actions, names: moves.map(([, name]) => name) };
}
