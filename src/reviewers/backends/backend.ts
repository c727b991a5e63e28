import type { Failure, Usage } from '../../core/findings/outcome.ts';

export interface Call {
  /** The copy of the commit that the back end works in. */
  folder: string;
  input: string;
  system: string;
  model: string;
  /** A reviewer answers in this JSON Schema and only reads. Without one, the call is the fixer's and may edit. */
  replySchema?: string;
  signal: AbortSignal;
  /** From this moment the API has the system prompt in its cache. */
  onResponseBegun?: () => void;
}

/** `output` is the structured reply, still unchecked, and `text` is what was said in prose. */
export type Response = { usage: Usage } & ({ output: unknown; text: string } | { failure: Failure });

/** Whatever answers a call: `claude`, a team's own program, or a test's fake. One that is stopped fails with `timeout`. */
export type Backend = (call: Call) => Promise<Response>;
