import { resolve } from "node:path";
import { getSystemErrorName } from "node:util";

import { locate, output } from "./command.js";
import { Connection } from "./connection.js";
import { CordonError } from "./errors.js";
import { type CellOptions, checkOptions, commandLine } from "./options.js";
import { call, type Process, type Result, start } from "./process.js";
import { watchQuestions } from "./questions.js";

/** A list of words, or one string for the shell. */
export type Command = string | readonly string[];
/** A line of a command's `--json`. */
export type Row = Record<string, unknown>;

export interface SpawnOptions {
  cwd?: string;
  env?: Record<string, string>;
  timeoutMs?: number;
  /** Ends the program, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface RunOptions extends SpawnOptions {
  input?: string | Uint8Array;
  maxOutput?: number;
}

type Identity = Pick<Cell, "id" | "workspace" | "tmp">;

const SPAWN_OPTIONS = ["cwd", "env", "timeoutMs", "signal"];
const RUN_OPTIONS = [...SPAWN_OPTIONS, "input", "maxOutput"];
const MAX_OUTPUT = 256 << 20;
const NOT_STARTED = 124; // and the statuses above it; those below are cordon-files' errno

function content(result: Result, path: string): Buffer {
  if (result.exitCode >= NOT_STARTED) throw new CordonError((result.stderr + result.notes).trim() || "it was killed");
  if (!result.exitCode) return result.stdout;
  throw Object.assign(new Error((result.stderr + result.notes).trim()), {
    code: getSystemErrorName(-result.exitCode),
    path,
  });
}

/** Rules, grants and a snapshot that last. Each call runs in a fresh cell within it, and leaves no process. */
export class Cell implements AsyncDisposable {
  readonly id: number;
  readonly workspace: string;
  readonly tmp: string;
  readonly #program: string;
  readonly #connection: Connection;
  readonly #env?: Record<string, string>;
  readonly #stopWatching?: () => void;

  private constructor(program: string, connection: Connection, cell: Identity, options: CellOptions) {
    this.id = cell.id;
    this.workspace = cell.workspace;
    this.tmp = cell.tmp;
    this.#program = program;
    this.#connection = connection;
    this.#env = options.env;
    this.#stopWatching = options.onQuestion && watchQuestions(program, String(this.id), options.onQuestion);
  }

  static async open(options: CellOptions = {}): Promise<Cell> {
    const program = locate(options.workspace);
    const connection = new Connection(program, commandLine(options));

    return new Cell(program, connection, await connection.send<Identity>("cell", {})[1], options);
  }

  /** Ends all that still runs. */
  close(): Promise<void> {
    this.#stopWatching?.();
    return this.#connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #params(command: Command, { cwd, env, timeoutMs }: SpawnOptions): object {
    return {
      argv: typeof command === "string" ? ["/bin/sh", "-c", "--", command] : command,
      cwd,
      env: Object.entries({ ...this.#env, ...env }).flatMap(([name, value]) =>
        value === undefined ? [] : `${name}=${value}`,
      ),
      timeout_ms: timeoutMs === undefined ? undefined : Math.min(Math.ceil(timeoutMs), Number.MAX_SAFE_INTEGER) || 0,
    };
  }

  async #rows(args: string[], mayBePartial = false): Promise<Row[]> {
    const printed = await output(this.#program, args, mayBePartial);

    return printed.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  }

  async run(command: Command, options: RunOptions = {}): Promise<Result> {
    checkOptions(options, RUN_OPTIONS);

    const { input, maxOutput = MAX_OUTPUT, signal } = options;
    const params = { ...this.#params(command, options), max_output: Math.min(maxOutput, Number.MAX_SAFE_INTEGER) || 0 };

    return call(this.#connection, params, input === undefined ? undefined : Buffer.from(input), signal);
  }

  spawn(command: Command, options: SpawnOptions = {}): Process {
    checkOptions(options, SPAWN_OPTIONS);
    return start(this.#connection, this.#params(command, options), options.signal);
  }

  /** Reads it with the cell's rights, so the path may come from a model. */
  async readFile(path: string): Promise<Buffer> {
    return content(await call(this.#connection, { read: path, max_output: MAX_OUTPUT }), path);
  }

  /** Creates or replaces it with the cell's rights, and makes the directories above it. */
  async writeFile(path: string, data: string | Uint8Array): Promise<void> {
    content(await call(this.#connection, { write: path }, Buffer.from(data)), path);
  }

  async grant(right: string, rule: string): Promise<void> {
    await this.#connection.send("cell", {})[1]; // rejects if the cell has ended
    await output(this.#program, ["grant", "--", String(this.id), `${right}=${rule}`]);
  }

  /** The cell's part of the audit trail so far. */
  events({ denied = false } = {}): Promise<Row[]> {
    return this.#rows(["audit", "--json", `--cell=${this.id}`, ...(denied ? ["--denied"] : [])]);
  }

  async changes(): Promise<Row[]> {
    const rows = await this.#rows(["changes", "--json", "-w", this.workspace, String(this.id)]);

    return rows.filter((row) => "path" in row);
  }

  /** Puts back what the cell changed. A row whose state is not "undone" was left, and says why. */
  undo(...paths: string[]): Promise<Row[]> {
    const files = paths.map((path) => path && resolve(this.workspace, path)); // "" must not mean all of it

    return this.#rows(["undo", "--json", "-w", this.workspace, "--", String(this.id), ...files], true);
  }
}
