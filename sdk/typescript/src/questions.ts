/** Taking a cell's questions to a callback. */
import { spawn } from "node:child_process";

import { hold, onLines, output } from "./command.js";

export interface Question {
  op: string;
  object: string;
  exe: string | null;
  why: string;
}

export type Callback = (question: Question) => boolean | Promise<boolean>;

/** Returns the function that stops it. */
export function watchQuestions(program: string, cell: string, callback: Callback): () => void {
  const watch = spawn(program, ["watch", "--json", "--denied", `--cell=${cell}`], {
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
    await output(program, ["answer", String(id), allows ? "allow" : "deny"]).catch(() => {});
  }

  watch.on("error", () => {}); // "close" follows
  watch.on("close", () => {
    if (!watch.killed) process.emitWarning("cordon watch has ended, so the cell's questions go unanswered and are denied");
  });
  hold(watch, false);
  onLines(watch, (line) => {
    const row = JSON.parse(line);

    if ("time_left_ms" in row) turn = turn.then(() => answer(row));
  });
  return () => watch.kill();
}
