// TFLite's ops, by their names there. Each takes its inputs and its options, of which 0 and false are left out.

const ADD = each((a, b) => a + b);
const SUB = each((a, b) => a - b);
const MUL = each((a, b) => a * b);
const DIV = each((a, b) => a / b);
const FLOOR_DIV = each((a, b) => Math.floor(a / b));
const FLOOR_MOD = each((a, b) => a - b * Math.floor(a / b));
const POW = each(Math.pow);
const MAXIMUM = each((a, b) => Math.max(a, b));
const MINIMUM = each((a, b) => Math.min(a, b));
const SQUARED_DIFFERENCE = each((a, b) => (a - b) ** 2);
const SELECT_V2 = each((test, a, b) => (test ? a : b));
const SELECT = ([test, a, b]) => SELECT_V2([{ ...test, shape: a.shape.map((_, at) => test.shape[at] ?? 1) }, a, b]);
const EQUAL = each((a, b) => a === b, Uint8Array);
const NOT_EQUAL = each((a, b) => a !== b, Uint8Array);
const LESS = each((a, b) => a < b, Uint8Array);
const LESS_EQUAL = each((a, b) => a <= b, Uint8Array);
const GREATER = each((a, b) => a > b, Uint8Array);
const GREATER_EQUAL = each((a, b) => a >= b, Uint8Array);
const LOGICAL_AND = each((a, b) => a && b);
const LOGICAL_OR = each((a, b) => a || b);
const LOGICAL_NOT = each((a) => !a);
const ABS = each(Math.abs);
const NEG = each((a) => -a);
const EXP = each(Math.exp);
const LOG = each(Math.log);
const SIN = each(Math.sin);
const COS = each(Math.cos);
const SQRT = each(Math.sqrt);
const RSQRT = each((a) => 1 / Math.sqrt(a));
const SQUARE = each((a) => a * a);
const TANH = each(Math.tanh);
const LOGISTIC = each((a) => 1 / (1 + Math.exp(-a)));
const RELU = each((a) => Math.max(a, 0));
const RELU6 = each((a) => Math.min(Math.max(a, 0), 6));
const RELU_0_TO_1 = each((a) => Math.min(Math.max(a, 0), 1));
const RELU_N1_TO_1 = each((a) => Math.min(Math.max(a, -1), 1));
const ELU = each((a) => (a > 0 ? a : Math.expm1(a)));
const LEAKY_RELU = (inputs, { alpha = 0 }) => each((a) => (a > 0 ? a : alpha * a))(inputs);
// erf is Abramowitz and Stegun's 7.1.26.
const GELU = (inputs, { approximate }) => each((a) => {
  if (approximate) return (a / 2) * (1 + Math.tanh(0.7978845608 * (a + 0.044715 * a ** 3)));
  const t = 1 / (1 + 0.2316419 * Math.abs(a));
  const tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  return (a / 2) * (1 + Math.sign(a) * (1 - tail * Math.exp((-a * a) / 2)));
})(inputs);
const ADD_N = (inputs) => inputs.reduce((a, b) => ADD([a, b]));
const CAST = ([x], { to }) => ({ shape: x.shape, data: new (arrayFor(to))(to === "bool" ? x.data.map(Boolean) : x.data) });

const SUM = reducing((a, b) => a + b, 0);
const MEAN = reducing((a, b, count) => a + b / count, 0);
const REDUCE_PROD = reducing((a, b) => a * b, 1);
const REDUCE_MAX = reducing((a, b) => Math.max(a, b), -Infinity);
const REDUCE_MIN = reducing((a, b) => Math.min(a, b), Infinity);
const REDUCE_ANY = reducing((a, b) => a || b, 0);
const REDUCE_ALL = reducing((a, b) => a && b, 1);

const SHAPE = ([x]) => ({ shape: [x.shape.length], data: Int32Array.from(x.shape) });
const RESHAPE = ([x, shape]) => ({ shape: list(shape).map((n) => (n < 0 ? x.data.length / -sizeOf(shape.data) : n)), data: x.data });
const SQUEEZE = ([x], { squeezeDims = [0] }) => ({ ...x, shape: x.shape.filter((_, at) => !squeezeDims.some((axis) => axisOf(x, axis) === at)) });
const EXPAND_DIMS = ([x, { data: [axis] }]) => {
  const shape = [...x.shape];
  shape.splice(axis < 0 ? axis + shape.length + 1 : axis, 0, 1);
  return { shape, data: x.data };
};
const BROADCAST_TO = ([x, shape]) => ({ shape: list(shape), data: spread(x, list(shape)) });
const FILL = ([shape, x]) => BROADCAST_TO([x, shape]);
const ZEROS_LIKE = ([x]) => like(x, x.shape);
const TRANSPOSE = ([x, order]) => strided(x, list(order).map((at) => x.shape[at]), list(order).map((at) => stridesOf(x.shape)[at]));
const TILE = ([x, times]) => {
  const { data } = strided(x, x.shape.flatMap((n, at) => [times.data[at], n]), stridesOf(x.shape).flatMap((step) => [0, step]));
  return { shape: x.shape.map((n, at) => n * times.data[at]), data };
};
const RANGE = (inputs) => {
  const [start, end, step] = inputs.map((x) => x.data[0]), out = like(inputs[0], [Math.ceil((end - start) / step)]);
  return { ...out, data: out.data.map((_, at) => start + at * step) };
};
const PACK = (inputs, { axis = 0 }) => CONCATENATION(inputs.map((x) => EXPAND_DIMS([x, { data: [axis] }])), { axis });
const SPLIT = ([{ data: [axis] }, x], { numSplits }) => pieces(x, axisOf(x, axis), Array(numSplits).fill(x.shape.at(axis) / numSplits));
const SPLIT_V = ([x, sizes, axis]) => pieces(x, axisOf(x, axis.data[0]), list(sizes));
const UNPACK = ([x], { axis, num }) => pieces(x, axisOf(x, axis), Array(num).fill(1)).map((part) => SQUEEZE([part], { squeezeDims: [axis ?? 0] }));
const SLICE = ([x, first, sizes]) => {
  const strides = stridesOf(x.shape), shape = list(sizes).map((n, at) => (n < 0 ? x.shape[at] - first.data[at] : n));
  return strided(x, shape, strides, strides.reduce((total, step, at) => total + step * first.data[at], 0));
};
const PAD = ([x, { data: pads }]) => x.shape.reduce((inner, _, axis) => {
  const zeros = (size) => like(x, inner.shape.map((n, at) => (at === axis ? size : n)));
  return CONCATENATION([zeros(pads[2 * axis]), inner, zeros(pads[2 * axis + 1])], { axis });
}, x);

function CONCATENATION(inputs, options) {
  const [x] = inputs, axis = axisOf(x, options.axis);
  const out = like(x, x.shape.map((n, at) => (at === axis ? inputs.reduce((total, part) => total + part.shape[at], 0) : n)));
  const [outer, count, inner] = around(out, axis);
  let first = 0;
  for (const { shape, data } of inputs) {
    const width = shape[axis] * inner;
    for (let o = 0; o < outer; o++) out.data.set(data.subarray(o * width, (o + 1) * width), o * count * inner + first);
    first += width;
  }
  return out;
}

function STRIDED_SLICE([x, begins, ends, steps], { beginMask, endMask, ellipsisMask, newAxisMask, shrinkAxisMask }) {
  const own = stridesOf(x.shape), shape = [], strides = [];
  let axis = 0, offset = 0;
  const keepUntil = (last) => {
    for (; axis < last; axis++) shape.push(x.shape[axis]), strides.push(own[axis]);
  };
  steps.data.forEach((step, at) => {
    const has = (mask, bit = at) => (mask >> bit) & 1, size = x.shape[axis];
    if (has(ellipsisMask)) return keepUntil(own.length - steps.data.filter((_, later) => later > at && !has(newAxisMask, later)).length);
    if (has(newAxisMask)) return shape.push(1), strides.push(0);
    const place = (n) => Math.min(Math.max(n < 0 ? n + size : n, -(step < 0)), size - (step < 0));
    const begin = place(has(beginMask) ? (step < 0 ? -1 : 0) : begins.data[at]);
    const end = has(endMask) ? (step < 0 ? -1 : size) : place(ends.data[at]);
    if (!has(shrinkAxisMask)) shape.push(Math.max(0, Math.ceil((end - begin) / step))), strides.push(step * own[axis]);
    offset += begin * own[axis++];
  });
  keepUntil(own.length);
  return strided(x, shape, strides, offset);
}

function GATHER([x, indices], options) {
  const axis = axisOf(x, options.axis), shared = axisOf(indices, options.batchDims), [outer, count, inner] = around(x, axis);
  const out = like(x, [...x.shape.slice(0, axis), ...indices.shape.slice(shared), ...x.shape.slice(axis + 1)]);
  const taken = sizeOf(indices.shape.slice(shared)), within = sizeOf(x.shape.slice(shared, axis));
  for (let o = 0, at = 0; o < outer; o++) {
    for (let k = 0, first = Math.floor(o / within) * taken; k < taken; k++) {
      for (let i = 0, from = (o * count + indices.data[first + k]) * inner; i < inner; i++) out.data[at++] = x.data[from + i];
    }
  }
  return out;
}

function GATHER_ND([x, indices]) {
  const [found, width] = offsets(indices, x.shape);
  const out = like(x, [...indices.shape.slice(0, -1), ...x.shape.slice(indices.shape.at(-1))]);
  out.data.forEach((_, at) => (out.data[at] = x.data[found[Math.floor(at / width)] + (at % width)]));
  return out;
}

function SCATTER_ND([indices, updates, shape]) {
  const out = like(updates, list(shape)), [found, width] = offsets(indices, out.shape);
  updates.data.forEach((update, at) => (out.data[found[Math.floor(at / width)] + (at % width)] += update));
  return out;
}

const EMBEDDING_LOOKUP = ([indices, x]) => GATHER([x, indices], {});
const UNSORTED_SEGMENT_SUM = ([x, ids, count]) =>
  SCATTER_ND([{ ...ids, shape: [1] }, x, { data: [count.data[0], ...x.shape.slice(ids.shape.length)] }]);

function WHERE([x]) {
  const strides = stridesOf(x.shape), found = [];
  for (let at = 0; at < x.data.length; at++) if (x.data[at]) strides.forEach((step, axis) => found.push(Math.floor(at / step) % x.shape[axis]));
  return { shape: [found.length / strides.length, strides.length], data: Int32Array.from(found) };
}

function CUMSUM([x, axis], { exclusive }) {
  const [outer, count, inner] = around(x, axisOf(x, axis.data[0])), out = like(x, x.shape);
  for (let line = 0; line < outer * inner; line++) {
    for (let k = 0, total = 0, at = Math.floor(line / inner) * count * inner + (line % inner); k < count; k++, at += inner) {
      out.data[at] = exclusive ? total : total + x.data[at];
      total += x.data[at];
    }
  }
  return out;
}

function ONE_HOT([indices, { data: [depth] }, on, off]) {
  const out = like(on, [...indices.shape, depth]);
  return { ...out, data: out.data.map((_, at) => (indices.data[Math.floor(at / depth)] === at % depth ? on : off).data[0]) };
}

function ARG_MAX([x, axis]) {
  const chosen = axisOf(x, axis.data[0]), [, count, inner] = around(x, chosen);
  const out = tensor(x.shape.filter((_, at) => at !== chosen), Int32Array);
  out.data.forEach((_, at) => {
    const first = Math.floor(at / inner) * count * inner + (at % inner);
    for (let k = 1; k < count; k++) if (x.data[first + k * inner] > x.data[first + out.data[at] * inner]) out.data[at] = k;
  });
  return out;
}

function SOFTMAX([x]) {
  const out = like(x, x.shape), width = x.shape.at(-1);
  for (let at = 0; at < x.data.length; at += width) out.data.set(softmax(x.data.subarray(at, at + width)), at);
  return out;
}

function FULLY_CONNECTED([x, kernel, bias], { keepNumDims, byInput }) {
  if (!byInput) throw new Error("A dense layer's weights must be constant.");
  const [depth, width] = kernel.shape, rows = x.data.length / depth, weights = kernel.data;
  const out = like(x, keepNumDims ? [...x.shape.slice(0, -1), width] : [rows, width]), given = x.data;
  for (let row = 0; row < rows; row++) {
    const sums = out.data.subarray(row * width), places = [], values = [];
    if (bias) sums.set(bias.data);
    for (let k = 0; k < depth; k++) if (given[row * depth + k]) places.push(k), values.push(given[row * depth + k]);
    while (places.length % 4) places.push(0), values.push(0);
    // Four inputs at a time, so that each sum is read and written a quarter as often.
    for (let k = 0; k < places.length; k += 4) {
      const a = places[k] * width, b = places[k + 1] * width, c = places[k + 2] * width, d = places[k + 3] * width;
      const p = values[k], q = values[k + 1], r = values[k + 2], s = values[k + 3];
      for (let i = 0; i < width; i++) sums[i] += p * weights[a + i] + q * weights[b + i] + r * weights[c + i] + s * weights[d + i];
    }
  }
  return out;
}

function BATCH_MATMUL(inputs, { adjX, adjY }) {
  const turned = (x) => TRANSPOSE([x, { data: x.shape.map((_, at, { length }) => (at < length - 2 ? at : 2 * length - 3 - at)) }]);
  const [a, b] = inputs.map((x, at) => ([adjX, adjY][at] ? turned(x) : x));
  if (b.shape.length === 2) return FULLY_CONNECTED([a, b], { keepNumDims: true, byInput: true });
  return SUM([MUL([EXPAND_DIMS([a, { data: [-1] }]), EXPAND_DIMS([b, { data: [-3] }])]), { data: [-2] }], {});
}

function CONV_2D([x, kernel, bias], options) {
  const [filters, height, width, depth] = kernel.shape, given = x.data, weights = kernel.data;
  const out = windows(x, [height, width], filters, options, (sums, cell, source, place) => {
    for (let filter = 0; filter < filters; filter++) {
      let total = 0;
      for (let k = 0, at = (filter * height * width + place) * depth; k < depth; k++) total += given[source * depth + k] * weights[at + k];
      sums[cell * filters + filter] += total;
    }
  });
  return bias ? ADD([out, bias]) : out;
}

function MAX_POOL_2D([x], options) {
  const depth = x.shape[3];
  let last = -1;
  return windows(x, [options.filterHeight, options.filterWidth], depth, options, (tops, cell, source) => {
    for (let k = 0; k < depth; k++) tops[cell * depth + k] = Math.max(cell === last ? tops[cell * depth + k] : -Infinity, x.data[source * depth + k]);
    last = cell;
  });
}
