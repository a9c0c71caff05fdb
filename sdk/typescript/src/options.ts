import type { Callback } from "./questions.js";

/** A name, a file, or the profile itself. */
export type Profile = string | Record<string, unknown>;
/** The rules for each right. */
export type Rules = Record<string, string | readonly string[]>;

export interface CellOptions {
  profile?: Profile | readonly Profile[];
  workspace?: string;
  allow?: Rules;
  ask?: Rules;
  deny?: Rules;
  limits?: Record<string, string | number>;
  /** For every call, on top of what the profile lets through. */
  env?: Record<string, string>;
  snapshot?: boolean;
  name?: string;
  /** Only `true` allows. */
  onQuestion?: Callback;
}

const CELL_OPTIONS = ["profile", "workspace", "allow", "ask", "deny", "limits", "env", "snapshot", "name", "onQuestion"];

/** Nothing else checks a JavaScript caller, whose misspelt `deny` or `timeoutMs` would drop that limit. */
export function checkOptions(options: object, known: readonly string[]): void {
  if (typeof options !== "object" || Array.isArray(options)) {
    throw new TypeError(`the options must be an object, with any of ${known.join(", ")}`);
  }

  const unknown = Object.keys(options).find((name) => !known.includes(name));

  if (unknown !== undefined) throw new TypeError(`there is no option "${unknown}"; there are ${known.join(", ")}`);
}

export function commandLine(options: CellOptions): string[] {
  checkOptions(options, CELL_OPTIONS);

  const words = [options.profile ?? []]
    .flat()
    .map((profile) => `--profile=${typeof profile === "string" ? profile : JSON.stringify(profile)}`);
  const { allow, ask, deny, limits: limit, workspace, name, snapshot } = options;

  for (const [flag, members] of Object.entries({ allow, ask, deny, limit })) {
    if (members !== undefined && Object.prototype.toString.call(members) !== "[object Object]") {
      throw new TypeError("allow, ask, deny and limits must be plain objects");
    }
    for (const [key, values] of Object.entries(members ?? {})) {
      words.push(...[values].flat().map((value) => `--${flag}=${key}=${value}`));
    }
  }
  if (workspace !== undefined) words.push(`--workspace=${workspace}`);
  if (name !== undefined) words.push(`--name=${name}`);
  if (snapshot !== undefined) words.push(snapshot ? "--snapshot" : "--no-snapshot");
  return words;
}
