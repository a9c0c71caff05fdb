export { Cell, type Command, type Row, type RunOptions, type SpawnOptions } from "./cell.js";
export { CellEndedError, CordonError, DaemonError, NotInstalledError, ProfileError } from "./errors.js";
export type { CellOptions, Profile, Rules } from "./options.js";
export { type Denial, OutputLimitError, type Process, Result } from "./process.js";
export type { Question } from "./questions.js";
export { runForModel, type ToolOptions } from "./tools.js";
