/** The `cordon` program. */
import { type ChildProcess, execFile } from "node:child_process";
import type { Socket } from "node:net";

import { CordonError, NotInstalledError } from "./errors.js";

export function failureToStart(error: { code?: unknown; message: string }): CordonError {
  return error.code === "ENOENT"
    ? new NotInstalledError('there is no "cordon" in PATH; install Cordon first')
    : new CordonError(error.message);
}

export function output(args: string[], maxStatus = 0): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile("cordon", args, { maxBuffer: Infinity }, (error, printed, errors) => {
      if (!error || (typeof error.code === "number" && error.code <= maxStatus)) resolve(printed);
      else reject(errors ? new CordonError(errors.trim()) : failureToStart(error));
    });
  });
}

/** Whether the child keeps this program from exiting. */
export function hold(child: ChildProcess, isHeld: boolean): void {
  for (const handle of [child, child.stdout as Socket]) handle[isHeld ? "ref" : "unref"]();
}

/** A last line without its end is one that the child was killed in, and is dropped. */
export function onLines(child: ChildProcess, take: (line: string) => void): void {
  let rest = "";

  child.stdout?.setEncoding("utf8").on("data", (text: string) => {
    const lines = text.split("\n");

    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    lines.forEach(take);
  });
}
