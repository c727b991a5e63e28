import { type Context, openContext } from './pipeline/context.ts';
import { explain as explainChange } from './pipeline/explain.ts';
import { localRequest } from './pipeline/request.ts';
import { review } from './pipeline/review.ts';
import { explainJson, runJson } from './report/json.ts';

/** Each option but the first three is the flag of the same name. */
export interface Options {
  /** A folder in the repository. Relative paths start here. */
  cwd: string;
  /** The whole environment for git, `claude` and review's own variables. By default, that of this process. */
  env?: Record<string, string | undefined>;
  /** Ends the reviewers, and rejects the promise with the signal's reason. */
  signal?: AbortSignal;
  diff?: string;
  with?: string[];
  only?: string[];
  model?: string;
  plan?: string;
  offline?: boolean;
  fresh?: boolean;
  policyFrom?: string;
  requirePack?: string[];
  allowCommand?: string[];
  acceptWaivers?: boolean;
}

export interface ExplainOptions extends Options {
  research?: boolean;
  task?: string;
}

export interface RunOptions extends Options {
  publish?: boolean;
  slug?: string;
  issue?: string;
  override?: string;
}

export type ExplainResult = ReturnType<typeof explainJson>;
export type RunResult = ReturnType<typeof runJson>;

/** Who would review, and why: the object that `review explain --json` prints. It calls no model. */
export const explain = (options: ExplainOptions): Promise<ExplainResult> =>
  inContext(options, async (context) => explainJson(await explainChange(context, options)));

/** Reviews, and resolves to the object that `review run --json` prints, also for a rejection. It never starts the fixer. */
export const run = (options: RunOptions): Promise<RunResult> =>
  inContext(options, async (context) => runJson(await review(context, await localRequest(context, options))));

async function inContext<T>(options: Options, work: (context: Context) => Promise<T>): Promise<T> {
  const context = await openContext(options);
  try {
    const result = await work(context);
    options.signal?.throwIfAborted();
    // As printed: with no undefined field, and sharing no object with a later call.
    return JSON.parse(JSON.stringify(result));
  } finally {
    context.close?.();
  }
}
