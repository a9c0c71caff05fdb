/** JSON-RPC with `cordon mcp --processes`. Its methods are described in mcp/server/processes.h. */
import { spawn } from "node:child_process";

import { hold, onLines } from "./command.js";
import { CellEndedError, CordonError, DaemonError, ProfileError } from "./errors.js";

export type Sink = (stream: 1 | 2, piece: Buffer) => void;

interface Failure {
  code: number;
  message: string;
  data?: string;
}

interface Message {
  id?: number;
  params?: { process: number; stream: 1 | 2; data: string };
  result?: unknown;
  error?: Failure;
}

const FAULTS: Record<string, typeof CordonError> = { daemon: DaemonError, profile: ProfileError, closed: CellEndedError };
const ENDINGS: Record<number, string> = { 0: "the cell is closed", 124: "the cell has run out of time" };
const INVALID_PARAMS = -32602;
const MAX_REQUEST = 4 << 20; // in characters, of three bytes at most

function errorFrom({ code, message, data }: Failure): Error {
  if (code === INVALID_PARAMS) return new TypeError(message);
  return new (FAULTS[data ?? ""] ?? CordonError)(message);
}

export class Connection {
  readonly #server;
  readonly #open = new Map<number, { resolve(result: unknown): void; reject(error: Error): void; sink?: Sink }>();
  readonly #closed: Promise<void>;
  #last = 0;
  #end?: Error;
  #isClosing = false;

  constructor(program: string, options: string[]) {
    // In a session of its own, since it is for the caller to say what Ctrl-C ends.
    this.#server = spawn(program, ["mcp", "--processes", ...options], {
      stdio: ["pipe", "pipe", "inherit"],
      detached: true,
    });
    this.#server.on("error", (error) => (this.#end ??= new CordonError(error.message)));
    this.#server.stdin.on("error", () => {}); // "close" follows, and answers
    onLines(this.#server, (line) => this.#take(JSON.parse(line)));
    this.#closed = new Promise((resolve) => {
      this.#server.on("close", (status, signal) => {
        this.#end ??= new CellEndedError(ENDINGS[status ?? -1] ?? `the cell has ended: cordon exited with ${status ?? signal}`);
        for (const request of this.#open.values()) request.reject(this.#end);
        resolve();
      });
    });
  }

  send<T>(method: string, params: object, sink?: Sink): [number, Promise<T>] {
    const id = ++this.#last;
    const answer = new Promise<unknown>((resolve, reject) => {
      const line = JSON.stringify({ jsonrpc: "2.0", id, method: `cordon/${method}`, params });

      if (this.#end) return reject(this.#end);
      if (line.length > MAX_REQUEST) return reject(new TypeError("the command and its variables are too long"));
      if (!this.#open.size) hold(this.#server, true);
      this.#open.set(id, { resolve, reject, sink });
      this.#server.stdin.write(line + "\n");
    });

    return [id, answer as Promise<T>];
  }

  /** For a request whose answer tells nothing. */
  tell(method: string, params: object): void {
    this.send(method, params)[1].catch(() => {});
  }

  close(): Promise<void> {
    this.#isClosing = true;
    this.tell("close", {});
    return this.#closed;
  }

  #take({ id, params, result, error }: Message): void {
    const request = this.#open.get(params?.process ?? id ?? 0);

    if (params) return request?.sink?.(params.stream, Buffer.from(params.data, "base64"));
    if (!id || !request) {
      this.#end ??= error && errorFrom(error);
      this.#server.kill();
      return;
    }
    this.#open.delete(id);
    if (!this.#open.size && !this.#isClosing) hold(this.#server, false);
    if (error) request.reject(errorFrom(error));
    else request.resolve(result);
  }
}
