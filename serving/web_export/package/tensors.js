// These files are joined into one module, so they import nothing. Each definition starts at a line's start.
// A tensor is { shape, data }, with a typed array in row-major order.

const TYPES = { float32: Float32Array, uint8: Uint8Array, bool: Uint8Array };
const arrayFor = (type) => TYPES[type] ?? Int32Array;
const sizeOf = (shape) => shape.reduce((a, b) => a * b, 1);
const slab = { buffer: new ArrayBuffer(0), used: 0 };

// Cut from a larger buffer: making and freeing one for each tensor would take longer than most ops.
function tensor(shape, Type) {
  const size = sizeOf(shape);
  if (slab.used + 4 * size > slab.buffer.byteLength) [slab.buffer, slab.used] = [new ArrayBuffer(4 * size + 32768), 0];
  return { shape, data: new Type(slab.buffer, (slab.used += 4 * size) - 4 * size, size) };
}

const like = (x, shape) => tensor(shape, x.data.constructor);
const list = (x) => [...x.data];
const axisOf = (x, axis = 0) => (axis < 0 ? axis + x.shape.length : axis);
const stridesOf = (shape) => shape.map((_, at) => sizeOf(shape.slice(at + 1)));

// The sizes before an axis, along it, and after it.
const around = ({ shape }, axis) => [sizeOf(shape.slice(0, axis)), shape[axis], sizeOf(shape.slice(axis + 1))];

// Slicing, transposing and broadcasting all read x by other strides.
function strided(x, shape, strides, offset = 0) {
  const out = like(x, shape);
  let at = 0;
  const copy = (axis, from) => {
    const count = shape[axis] ?? 1, step = strides[axis];
    if (axis < shape.length - 1) for (let i = 0; i < count; i++) copy(axis + 1, from + i * step);
    else for (let i = 0; i < count; i++, from += step) out.data[at++] = x.data[from];
  };
  copy(0, offset);
  return out;
}

function spread(x, shape) {
  if (x.data.length === sizeOf(shape)) return x.data;
  if (x.data.length === 1) return like(x, shape).data.fill(x.data[0]);
  const own = stridesOf(x.shape), extra = shape.length - own.length;
  return strided(x, shape, shape.map((_, at) => (x.shape[at - extra] > 1 ? own[at - extra] : 0))).data;
}

// An op on each entry of up to three tensors. Its type is `Type`, or else that of the last.
const each = (compute, Type) => (inputs) => {
  let { shape } = inputs[0];
  for (const { shape: other } of inputs) {
    shape = (other.length > shape.length ? other : shape).map((_, at, { length }) => {
      const own = shape.at(at - length) ?? 1;
      return own === 1 ? other.at(at - length) ?? 1 : own;
    });
  }
  const [a, b = a, c = a] = inputs.map((x) => spread(x, shape));
  const out = tensor(shape, Type ?? inputs.at(-1).data.constructor), { data } = out;
  for (let i = 0, size = data.length; i < size; i++) data[i] = compute(a[i], b[i], c[i]);
  return out;
};

const reducing = (combine, start) => ([x, axes], { keepDims }) => {
  const chosen = list(axes).map((axis) => axisOf(x, axis));
  for (const axis of chosen) {
    const [outer, count, inner] = around(x, axis), from = x.data;
    x = like(x, x.shape.map((n, at) => (at === axis ? 1 : n)));
    for (let o = 0; o < outer; o++) {
      for (let i = 0; i < inner; i++) {
        let total = start;
        for (let k = 0; k < count; k++) total = combine(total, from[(o * count + k) * inner + i], count);
        x.data[o * inner + i] = total;
      }
    }
  }
  return { shape: x.shape.filter((_, at) => keepDims || !chosen.includes(at)), data: x.data };
};

// Where each row of `indices` points within `shape`.
function offsets(indices, shape) {
  const depth = indices.shape.at(-1), strides = stridesOf(shape);
  const found = new Int32Array(indices.data.length / depth);
  indices.data.forEach((index, at) => (found[Math.floor(at / depth)] += index * strides[at % depth]));
  return [found, strides[depth - 1]];
}

function pieces(x, axis, sizes) {
  const strides = stridesOf(x.shape);
  let first = 0;
  return sizes.map((size) => strided(x, x.shape.map((n, at) => (at === axis ? size : n)), strides, ((first += size) - size) * strides[axis]));
}

// Calls `visit` with each output cell, each cell of the (H, W) window that is inside x, and its place in the window.
function windows(x, [height, width], channels, options, visit) {
  const { padding: isValid, strideH, strideW, dilationHFactor: gapH = 1, dilationWFactor: gapW = 1 } = options;
  const [batch, rows, columns] = x.shape;
  const side = (size, reach, stride) => {
    const count = Math.ceil((isValid ? size - reach : size) / stride);
    return [count, isValid ? 0 : Math.max(0, (count - 1) * stride + reach + 1 - size) >> 1];
  };
  const [down, top] = side(rows, (height - 1) * gapH, strideH), [across, left] = side(columns, (width - 1) * gapW, strideW);
  const out = like(x, [batch, down, across, channels]);
  for (let cell = 0; cell < batch * down * across; cell++) {
    const line = Math.floor(cell / across);
    for (let place = 0; place < height * width; place++) {
      const row = (line % down) * strideH - top + Math.floor(place / width) * gapH;
      const column = (cell % across) * strideW - left + (place % width) * gapW;
      const source = (Math.floor(line / down) * rows + row) * columns + column;
      if (row >= 0 && row < rows && column >= 0 && column < columns) visit(out.data, cell, source, place);
    }
  }
  return out;
}
