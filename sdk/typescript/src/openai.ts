/** For OpenAI's Agents SDK. */
import { type Tool, tool } from "@openai/agents";

import type { Cell } from "./cell.js";
import { runForModel, type ToolOptions } from "./tools.js";

/** A function tool, so that it works with any provider's model. */
export function shellTool(cell: Cell, options: ToolOptions = {}): Tool {
  return tool({
    name: "run_command",
    description: "Run a shell command in a sandbox, and return its output. What it leaves running is ended when it exits.",
    parameters: {
      type: "object",
      properties: { command: { type: "string", description: "For /bin/sh -c" } },
      required: ["command"],
      additionalProperties: false,
    },
    execute: async (input, _context, details) => {
      const { command } = input as { command: unknown };

      return (await runForModel(cell, String(command), { signal: details?.signal, ...options })).text;
    },
  });
}
