// node check.mjs MODULE FOLDER ROWS: prints the network's outputs for the inputs that are files in FOLDER.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const [module, folder, rows] = process.argv.slice(2);
const bot = await (await import(module)).load();
const inputs = readdirSync(folder).map((name) => {
  const Type = { float32: Float32Array, uint8: Uint8Array, bool: Uint8Array }[bot.inputs[name].type] ?? Int32Array;
  return [name, new Type(new Uint8Array(readFileSync(join(folder, name))).buffer)];
});
const outputs = {};
for (let row = 0; row < rows; row++) {
  const own = inputs.map(([name, all]) => [name, all.subarray((row * all.length) / rows, ((row + 1) * all.length) / rows)]);
  const given = Object.fromEntries(own);
  for (const [name, data] of Object.entries(bot.run({ ...given, ...bot.encode?.(given) }))) (outputs[name] ??= []).push([...data]);
}
console.log(JSON.stringify(outputs));
