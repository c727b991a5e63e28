/** A tool that rewrites the hooks from a config of its own, and so would drop a hook of ours. */
export interface Manager {
  name: string;
  /** The command that has it write its hooks. */
  install: string;
  /** Whether its config calls review in a way that can stop a push. */
  callsReview(): boolean;
  /** Its pre-push hook as it is once the config calls review, or `undefined` if `hook` is not its own. */
  gatedHook(hook: string): string | undefined;
  /** Puts review into its config. Returns the files written, from the root: none if the config cannot be edited safely. */
  add(): string[];
  /** Takes out what `add` wrote. Returns the files changed. */
  remove(): string[];
  /** Arguments that make its hook run review's step alone, or `undefined` if it cannot. */
  probeArguments(): string[] | undefined;
  /** The scripts through which its hook reaches review, if it has any. */
  scripts?: string[];
  /** What to add by hand where `add` cannot. */
  lines: string[];
}
