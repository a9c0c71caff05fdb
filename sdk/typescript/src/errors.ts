/** Cordon did not do what was asked. Nothing ever runs unconfined in its place. */
export class CordonError extends Error {
  override name = this.constructor.name;
}

/** There is no `cordon` in PATH, other than where a cell could have put it. */
export class NotInstalledError extends CordonError {}

/** cordond is not running, or does not answer. */
export class DaemonError extends CordonError {}

/** A profile, a rule or the workspace is wrong. */
export class ProfileError extends CordonError {}

/** The cell was closed or killed, or ran out of time. */
export class CellEndedError extends CordonError {}
