// Loads a bot. policy.js or values.js gives `answer`, and declared.js and form.js replace some definitions.

const mapped = (object, change) => Object.fromEntries(Object.entries(object).map(([key, x]) => [key, change(x, key)]));
const fail = (message) => { throw new Error(message); };
const shown = (value) => String(JSON.stringify(value)).slice(0, 60);
const argmax = (scores) => scores.reduce((best, score, at) => (score > scores[best] ? at : best), 0);

function softmax(scores) {
  const top = scores[argmax(scores)], weights = scores.map((score) => Math.exp(score - top));
  const total = weights.reduce((a, b) => a + b);
  return weights.map((weight) => weight / total);
}

function drawn(shares, random) {
  let left = random();
  const at = shares.findIndex((share) => (left -= share) < 0);
  return at < 0 ? argmax(shares) : at;
}

// An object from names to figures, the greatest first.
const ranked = (names, figures) => Object.fromEntries(names.map((name, at) => [name, figures[at]]).sort((a, b) => b[1] - a[1]));

// Nested lists, or one flat list or typed array, as one row of an input.
function numbers(name, value, { shape, type }) {
  let flat = ArrayBuffer.isView(value) ? value : [value ?? fail(`The request has no ${name}.`)];
  // `flat` takes ten times as long.
  for (const _ of shape) if (Array.isArray(flat[0])) flat = flat.length < 9999 ? [].concat(...flat) : flat.flat();
  const row = new (arrayFor(type))(flat), isFlat = value.length === flat.length;
  let level = value;
  if (flat.length !== sizeOf(shape) || !(isFlat || shape.every((n) => ([n, level] = [n === level.length, level[0]])[0]))) {
    fail(`${name} must have the shape [${shape}].`);
  }
  for (let at = 0; at < row.length; at++) {
    const entry = typeof flat[at] === "boolean" ? +flat[at] : flat[at];
    const fits = type === "float32" ? Number.isFinite(entry) : entry === row[at] && (type !== "bool" || entry < 2);
    if (!fits) fail(`${name} holds ${shown(flat[at])}, which is no finite ${type}.`);
  }
  return row;
}

const observed = ({ model }, { observation }) => mapped(model.paths, (path, name) =>
  numbers(["observation", ...path].join("."), path.reduce((x, key) => x?.[key], observation), model.network.inputs[name]));

// A position gives the network's `inputs`, and for a declared game its legal `actions` and their `names`.
const position = (bot, request) => ({ inputs: observed(bot, request) });
const inOwnForm = (flat, { shape }) => nested(flat, shape);

const nested = (flat, [count, ...rest]) =>
  count ? Array.from({ length: count }, (_, at) => nested(flat.slice(at * sizeOf(rest)), rest)) : flat[0];

function load({ model: modelUrl = new URL("model.json", import.meta.url), weights: weightsUrl = new URL("weights.bin", import.meta.url) } = {}) {
  const read = async (url, files = "node:fs/promises") => {
    if (url.protocol === "file:") return new Uint8Array(await (await import(/* webpackIgnore: true */ /* @vite-ignore */ files)).readFile(url)).buffer;
    const response = await fetch(url);
    return response.ok ? response.arrayBuffer() : fail(`Cannot load ${url}: ${response.status}.`);
  };
  return Promise.all([read(modelUrl), read(weightsUrl)]).then(([text, weights]) => {
    const model = JSON.parse(new TextDecoder().decode(text)), run = runner(model.network, weights);
    const bot = { model, run, encode: model.encoder && runner(model.encoder, weights) };
    const move = async (request, { level = 5, greedy = false, random = Math.random } = {}) => {
      if (![1, 2, 3, 4, 5].includes(level)) fail(`The level is from 1 to 5, not ${shown(level)}.`);
      return answer(bot, request ?? {}, model.sloppiness[level - 1] ?? 0, greedy, random);
    };
    return { move, run, encode: bot.encode, inputs: { ...model.encoder?.inputs, ...model.network.inputs } };
  });
}

function checkedSeat(seat, seats) {
  if (seats === 1) return 0;
  return Number.isInteger(seat) && seat >= 0 && seat < seats ? seat : fail(`Give the seat that is to move, from 0 to ${seats - 1}, not ${shown(seat)}.`);
}
