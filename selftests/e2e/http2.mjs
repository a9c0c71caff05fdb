// A server and a client that speak only HTTP/2: http2.mjs serve DIRECTORY | call
/* global Buffer, process, setTimeout */
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, constants, createSecureServer } from "node:http2";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

function serve(directory) {
  const [key, cert] = ["site.key", "site.crt"].map((name) => readFileSync(`${directory}/${name}`));
  const server = createSecureServer({ key, cert });
  let connections = 0;

  server.on("session", () => connections++);
  server.on("stream", (stream, { ":path": path, authorization }) => {
    stream.on("error", () => {});
    stream.respond(path === "/gzip" ? { "content-encoding": "gzip" } : { "x-ends-in": "a space; " });
    ({
      "/echo": () => stream.pipe(stream),
      "/login": () => stream.end(authorization),
      "/connections": () => stream.end(String(connections)),
      "/gzip": () => stream.end(gzipSync(authorization)),
      "/cut": () => stream.write("half", () => stream.destroy(new Error("cut"))),
      "/leave": () => stream.end("bye").session.close(),
    })[path]();
  });
  server.listen(8445, "10.9.0.4", () => writeFileSync(`${directory}/http2.ready`, ""));
}

async function ask(session, path, body) {
  const stream = session.request({ ":path": path, ":method": body ? "POST" : "GET", authorization: process.env.TOKEN });
  const status = new Promise((resolve) => stream.on("response", (head) => resolve(head[":status"])));

  if (body) stream.end(body);

  const reply = await buffer(stream).catch(() => "");

  if (stream.rstCode === constants.NGHTTP2_INTERNAL_ERROR) return "reset";
  return `${await status} ${body && reply.equals(body) ? "same" : reply}`.trim();
}

async function call() {
  const [plain, session] = ["https://api.test", "https://api.test:8445"].map((url) => connect(url));
  const say = (name, text) => process.stdout.write(`${name}: ${text}\n`);

  say("plain", await ask(plain, "/sum", Buffer.from("abc")));
  say("echo", await ask(session, "/echo", randomBytes(3 << 20)));

  // The echo's connection ended with it, since the reply began before the request was whole.
  const before = Number((await ask(session, "/connections")).slice(4));

  say("login", await ask(session, "/login"));
  say("new connections", (await ask(session, "/connections")).slice(4) - before);
  say("gzip", (await ask(session, "/gzip")).slice(0, 3));
  say("cut", await ask(session, "/cut"));
  say("leave", await ask(session, "/leave"));
  await new Promise((resolve) => setTimeout(resolve, 2000));
  say("after", await ask(session, "/login"));
  process.exit();
}

if (process.argv[2] === "serve") serve(process.argv[3]);
else call();
