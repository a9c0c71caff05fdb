// SPDX-License-Identifier: GPL-2.0
// OpenCode has plugins in place of hooks. This one calls Cordon's hook, and blanks a real key for commands.
import { spawn } from "node:child_process";
import { env } from "node:process";
import { text } from "node:stream/consumers";

const blanks = Object.fromEntries((env.CORDON_REAL_KEYS?.split(" ") ?? []).map((name) => [name, ""]));

async function hook(...words) {
  const child = spawn(env.CORDON_HOOK, words, { stdio: ["ignore", "pipe", "ignore"] });
  return JSON.parse((await text(child.stdout)) || "{}");
}

export const Cordon = async ({ client }) => {
  const show = ({ systemMessage: message }) =>
    message && client.tui.showToast({ body: { message, variant: "warning" } });

  return {
    async config({ mcp = {} }) {
      for (const server of Object.values(mcp).filter(({ type }) => type === "local"))
        server.environment = { ...server.environment, ...blanks };
    },
    async "shell.env"(call, shell) {
      Object.assign(shell.env, blanks);
    },
    async "chat.message"() {
      show(await hook("checkpoint"));
    },
    async "tool.execute.after"(call, result) {
      const answer = await hook("denials", "PostToolUse");
      const context = answer.hookSpecificOutput?.additionalContext;

      if (context && result.content) result.content.push({ type: "text", text: context });
      else if (context) result.output += "\n\n" + context;
      show(answer);
    },
  };
};
