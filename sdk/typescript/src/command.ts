/** The `cordon` program. */
import { type ChildProcess, execFile } from "node:child_process";
import { accessSync, constants, realpathSync } from "node:fs";
import type { Socket } from "node:net";
import { delimiter } from "node:path";

import { CordonError, DaemonError, NotInstalledError } from "./errors.js";

function may(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

function couldBePlanted(directory: string, workspace: string): boolean {
  if (process.geteuid?.()) return may(directory, constants.W_OK);
  return may(workspace, constants.F_OK) && `${directory}/`.startsWith(`${realpathSync(workspace)}/`);
}

/** It runs unconfined, so it must not come from where a cell can write, such as node_modules/.bin. */
export function locate(workspace = "."): string {
  const directory = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((entry) => (entry && may(`${entry}/cordon`, constants.X_OK) ? [realpathSync(entry)] : []))
    .find((entry) => !couldBePlanted(entry, workspace));

  if (directory) return `${directory}/cordon`;
  throw new NotInstalledError('there is no "cordon" in PATH, in a directory that no cell can write; install Cordon');
}

export function output(program: string, args: string[], mayBePartial = false): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { maxBuffer: Infinity }, (error, printed, errors) => {
      if (!error || (mayBePartial && error.code === 1 && printed)) resolve(printed);
      else execFile(program, ["ps"], (down) => reject(new (down ? DaemonError : CordonError)(errors.trim() || error.message)));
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
