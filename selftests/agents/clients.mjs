// Drives Cordon with the official clients of both generations, on both doors, and prints what they saw.
// clients.mjs URL TOKEN [OPTION]...
import * as modern from "@modelcontextprotocol/client";
import * as modernStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import process from "node:process";
import { URL } from "node:url";

const [url, token, ...options] = process.argv.slice(2);
const generations = {
  legacy: { Client, StdioClientTransport, StreamableHTTPClientTransport, elicitation: ElicitRequestSchema },
  modern: { ...modern, ...modernStdio, elicitation: "elicitation/create", versionNegotiation: { mode: "auto" } },
};

for (const [generation, sdk] of Object.entries(generations)) {
  const doors = {
    stdio: new sdk.StdioClientTransport({ command: "cordon", args: ["mcp", ...options] }),
    http: new sdk.StreamableHTTPClientTransport(new URL(url), {
      requestInit: { headers: { Authorization: `Bearer ${token}` } },
    }),
  };
  for (const [door, transport] of Object.entries(doors)) {
    const client = new sdk.Client(
      { name: "test", version: "1" },
      { capabilities: { elicitation: {} }, versionNegotiation: sdk.versionNegotiation },
    );
    const call = (name, values) => client.callTool({ name, arguments: values });

    client.setRequestHandler(sdk.elicitation, () => ({ action: "accept", content: { name: "Filled" } }));
    await client.connect(transport);
    const seen = {
      generation,
      door,
      version: client.getNegotiatedProtocolVersion?.() ?? null,
      tools: (await client.listTools()).tools.map((tool) => tool.name),
      allowed: await call("read_file", { path: "notes.txt" }),
      denied: await call("read_file", { path: "../.ssh/id_ed25519" }),
      asked: await call("one_test_elicitation", {}),
    };
    process.stdout.write(`${JSON.stringify(seen)}\n`);
    await client.close();
  }
}
