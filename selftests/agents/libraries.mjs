// For libraries.py: the TypeScript library, as the user, in the workspace.
/* global AbortController, Buffer, process */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

import { Cell, CellEndedError, OutputLimitError } from "cordon";

const isRunning = (command) => spawnSync("pgrep", ["-xf", command]).status === 0;
const asked = [];
const cell = await Cell.open({ ask: { read: "./notes.txt" }, onQuestion: async ({ op }) => asked.push(op) === 1 });

async function eventually(condition) {
  for (let tries = 0; !condition(); tries++) {
    assert(tries < 900, `never came true: ${condition}`);
    await setTimeout(200);
  }
}

async function bulk() {
  const data = randomBytes(100 << 20);

  writeFileSync("large", data);
  assert((await cell.run(["cat", "large"])).stdout.equals(data));

  const numbers = Array.from({ length: 200 }, (_, number) => String(number));
  const calls = numbers.map((input) => cell.run("echo >>begun; until [ -e open ]; do sleep 5; done; cat", { input }));

  await eventually(() => existsSync("begun") && readFileSync("begun").length === 200);
  writeFileSync("open", "");
  assert.deepEqual((await Promise.all(calls)).map((result) => result.text.trim()), numbers);
}

async function usual() {
  const data = randomBytes(1500000);
  const result = await cell.run("cat; echo $A >&2; exit 3", { input: data, env: { A: "é" } });

  assert.deepEqual([result.exitCode, result.stdout, result.stderr], [3, data, Buffer.from("é\n")]);
  await assert.rejects(cell.run([]), TypeError);
  for (const wrong of ["read-only", ["read-only"], { denny: { read: "./notes.txt" } }, { deny: new Map([["read", "/"]]) }]) {
    await assert.rejects(Cell.open(wrong), TypeError);
  }
  await assert.rejects(cell.run("true", { timeout: 100 }), { name: "TypeError", message: /timeoutMs/ });
  assert.throws(() => cell.spawn("true", { input: "" }), TypeError);
  await cell.writeFile("new/file", data);
  assert.deepEqual(await cell.readFile("new/file"), data);
  await assert.rejects(cell.readFile("absent"), { code: "ENOENT" });
  await assert.rejects(cell.readFile("../.ssh/id_ed25519"), { code: "EACCES", message: /private keys/ });
  assert.equal(String(await cell.readFile("notes.txt")), "some notes");
  await assert.rejects(cell.readFile("notes.txt"), { code: "EACCES" });
  assert.deepEqual(asked, ["read", "read"]);

  const late = await cell.run("setsid sleep 901 & sleep 901", { timeoutMs: 2000 });

  assert.deepEqual([late.exitCode, late.timedOut, isRunning("sleep 901")], [124, true, false]);
  await assert.rejects(cell.run(["yes"], { maxOutput: 1000 }), OutputLimitError);

  const controller = new AbortController();
  const cancelled = cell.run("setsid sleep 902 & sleep 902", { signal: controller.signal });

  await eventually(() => isRunning("sleep 902"));
  controller.abort();
  await assert.rejects(cancelled, { name: "AbortError" });
  assert(!isRunning("sleep 902"));

  const cat = cell.spawn("cat; touch done");

  cat.stdin.end(data);
  await setTimeout(3000);
  assert(!existsSync("done"));
  assert.deepEqual([await buffer(cat.stdout), (await cat.wait()).exitCode], [data, 0]);

  const yes = cell.spawn(["yes"], { timeoutMs: 20000 });

  yes.stdout.destroy();
  assert.equal((await yes.wait()).exitCode, 141);
}

await (process.argv[2] === "bulk" ? bulk() : usual());
await cell.close();
await assert.rejects(cell.run("true"), CellEndedError);
await assert.rejects(cell.grant("read", "/opt"), CellEndedError);
