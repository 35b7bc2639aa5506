/** The options of an undo. */
export interface UndoOptions {
  /**
   * Undoes the turn even if its files have changed since, or the changes may not all be the agent's. Overwritten
   * content is saved for a redo. Default: `false`.
   */
  force?: boolean | undefined;
  /** Called about changes that could not be undone, because the snapshots did not record them. */
  onWarning?: ((message: string) => void) | undefined;
}

/** Selects a turn that ran with `snapshots`. */
export interface TurnSelector {
  /** The turn's working directory. Default: the current directory. */
  cwd?: string | undefined;
  /** The turn's `id`. Default: the latest turn that is not undone, or with `redo`, the turn that was undone last. */
  turnId?: string | undefined;
}
