/** What the adapters share. */
import type { Cell } from "./cell.js";
import { checkOptions } from "./options.js";
import { OutputLimitError, type Result } from "./process.js";

export interface ToolOptions {
  timeoutMs?: number;
  maxOutput?: number;
  signal?: AbortSignal;
}

/** With limits that suit a model's command. The result's text says if one was reached. */
export async function runForModel(cell: Cell, command: string, options: ToolOptions = {}): Promise<Result> {
  checkOptions(options, ["timeoutMs", "maxOutput", "signal"]);

  const { timeoutMs = 600_000, maxOutput = 1 << 20, signal } = options;

  try {
    return await cell.run(command, { timeoutMs, maxOutput, signal });
  } catch (error) {
    if (error instanceof OutputLimitError) return error.result;
    throw error;
  }
}
