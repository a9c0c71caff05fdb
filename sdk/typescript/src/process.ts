/** A program in a fresh cell, and what came of it. */
import { Readable, Writable } from "node:stream";

import type { Connection, Sink } from "./connection.js";
import { CordonError } from "./errors.js";

export interface Denial {
  op: string;
  object: string;
  count: number;
}

interface End {
  exit_code: number;
  timed_out: boolean;
  truncated: boolean;
  denials: Denial[];
  notes: string;
}

const PIECE = 1 << 20;

export class Result {
  readonly exitCode: number;
  readonly timedOut: boolean;
  readonly truncated: boolean;
  readonly denials: Denial[];
  readonly notes: string;

  constructor(
    end: End,
    readonly stdout: Buffer = Buffer.alloc(0),
    readonly stderr: Buffer = Buffer.alloc(0),
  ) {
    this.exitCode = end.exit_code;
    this.timedOut = end.timed_out;
    this.truncated = end.truncated;
    this.denials = end.denials;
    this.notes = end.notes;
  }

  /** All of it, for a model. */
  get text(): string {
    const status = this.exitCode && !this.timedOut ? `[exit status ${this.exitCode}]` : "";

    return [this.stdout.toString(), this.stderr.toString(), status, this.notes]
      .map((part) => (!part || part.endsWith("\n") ? part : part + "\n"))
      .join("");
  }
}

/** The program was ended for writing more than maxOutput. The result has the start. */
export class OutputLimitError extends CordonError {
  constructor(readonly result: Result) {
    super(result.notes.trim());
  }
}

export interface Process {
  readonly stdin: Writable;
  /** As with a pipe, the program waits while its output is left unread. */
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Ends the program and all that it has started. */
  kill(): void;
  /** The result has no output, which went to the streams. */
  wait(): Promise<Result>;
}

class Job {
  readonly id: number;
  readonly end: Promise<End>;

  constructor(
    readonly connection: Connection,
    params: object,
    sink: Sink,
    signal?: AbortSignal,
  ) {
    signal?.throwIfAborted();
    [this.id, this.end] = connection.send<End>("spawn", params, sink);
    if (!signal) return;

    const kill = (): void => this.tell("kill");

    signal.addEventListener("abort", kill);
    this.end = this.end.finally(() => {
      signal.removeEventListener("abort", kill);
      signal.throwIfAborted();
    });
  }

  tell(method: string, params?: object): void {
    this.connection.tell(method, { process: this.id, ...params });
  }

  async write(data: Buffer): Promise<void> {
    for (let start = 0; start < data.length; start += PIECE) {
      const params = { process: this.id, data: data.toString("base64", start, start + PIECE) };
      const { taken } = await this.connection.send<{ taken: boolean }>("write", params)[1];

      if (!taken) throw Object.assign(new Error("the program has closed its input"), { code: "EPIPE" });
    }
  }
}

/** Its input is given whole, and its output is collected. */
export async function call(connection: Connection, params: object, input?: Buffer, signal?: AbortSignal): Promise<Result> {
  const pieces: Record<1 | 2, Buffer[]> = { 1: [], 2: [] };
  const job = new Job(connection, input ? { ...params, stdin: true } : params, (n, piece) => pieces[n].push(piece), signal);

  if (input) job.write(input).then(() => job.tell("write"), () => {});

  const result = new Result(await job.end, Buffer.concat(pieces[1]), Buffer.concat(pieces[2]));

  if (result.truncated) throw new OutputLimitError(result);
  return result;
}

export function start(connection: Connection, params: object, signal?: AbortSignal): Process {
  const output = (stream: 1 | 2): Readable =>
    new Readable({ read: () => job.tell("resume", { stream }) }).on("close", () => job.tell("drop", { stream }));
  const streams = { 1: output(1), 2: output(2) };
  const job = new Job(connection, { ...params, stdin: true, paced: true }, (n, piece) => streams[n].push(piece), signal);
  const stdin = new Writable({
    write: (piece, _encoding, done) => void job.write(piece).then(() => done(), done),
    final: (done) => {
      job.tell("write");
      done();
    },
  });

  for (const stream of Object.values(streams)) {
    // Whoever reads it, or waits, gets the error. One that nobody reads must not throw.
    job.end.then(() => stream.push(null), (error) => stream.on("error", () => {}).destroy(error));
  }
  return {
    stdin,
    stdout: streams[1],
    stderr: streams[2],
    kill: () => job.tell("kill"),
    wait: async () => new Result(await job.end),
  };
}
