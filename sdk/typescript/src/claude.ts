/** For the Claude Agent SDK, which then runs Claude Code under `cordon claude`. */
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { basename, delimiter, dirname } from "node:path";

import type { SpawnedProcess, SpawnOptions } from "@anthropic-ai/claude-agent-sdk";

import { locate } from "./command.js";
import { CordonError } from "./errors.js";
import { type CellOptions, commandLine } from "./options.js";
import { watchQuestions } from "./questions.js";

/** Returns a value for the option `spawnClaudeCodeProcess`. */
export function confined(options: Omit<CellOptions, "env"> = {}): (claude: SpawnOptions) => SpawnedProcess {
  return ({ command, args, cwd, env, signal }) => {
    if (basename(command) !== "claude") throw new CordonError(`cordon starts a program named claude, not ${command}`);

    const name = options.name ?? `claude-${randomUUID().slice(0, 8)}`;
    const program = locate(options.workspace ?? cwd);
    const path = command === "claude" ? env.PATH : dirname(command) + delimiter + env.PATH;
    const launcher = spawn(program, ["claude", ...commandLine({ ...options, name }), "--", ...args], {
      cwd,
      env: { ...env, PATH: path },
      signal,
      stdio: ["pipe", "pipe", "inherit"],
    });

    if (options.onQuestion) launcher.once("close", watchQuestions(program, name, options.onQuestion));
    return launcher;
  };
}
