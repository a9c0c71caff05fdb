// calls.mjs own|cell: prints the nanoseconds that running "true" takes, as the least of several batches.
/* global console, process */
import assert from "node:assert";
import { execFile } from "node:child_process";
import { promisify } from "node:util";

import { Cell } from "cordon";

const ROUNDS = 20;
const cell = process.argv[2] === "cell" && (await Cell.open());
const times = [];

while (times.length < 5) {
  const start = process.hrtime.bigint();

  for (let round = 0; round < ROUNDS; round++) {
    if (cell) assert(!(await cell.run(["true"])).exitCode);
    else await promisify(execFile)("true");
  }
  times.push(Number(process.hrtime.bigint() - start));
}
console.log(String(Math.round(Math.min(...times) / ROUNDS)));
