/** Taking a cell's questions to a callback. */
import { spawn } from "node:child_process";

import { failureToStart, hold, onLines, output } from "./command.js";

export interface Question {
  op: string;
  object: string;
  exe: string | null;
  why: string;
}

/** Returns the function that stops it. */
export function watchQuestions(cell: string, callback: (question: Question) => boolean | Promise<boolean>): () => void {
  const watch = spawn("cordon", ["watch", "--json", "--denied", `--cell=${cell}`], {
    stdio: ["ignore", "pipe", "ignore"],
    detached: true,
  });
  let turn = Promise.resolve();

  async function answer({ id, op, object, exe, why }: Question & { id: number }): Promise<void> {
    let allows = false;

    try {
      allows = (await callback({ op, object, exe, why })) === true;
    } catch (error) {
      console.error(error);
    }
    // It fails if the question is no longer open.
    await output(["answer", String(id), allows ? "allow" : "deny"]).catch(() => {});
  }

  watch.on("error", (error) => process.emitWarning(failureToStart(error)));
  hold(watch, false);
  onLines(watch, (line) => {
    const row = JSON.parse(line);

    if ("time_left_ms" in row) turn = turn.then(() => answer(row));
  });
  return () => watch.kill();
}
