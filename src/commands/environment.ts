import type { SessionOptions } from '../pipeline/session.ts';

/** A hook takes no flags, so these come from the environment. A CI gate takes neither: a change may be able to set variables. */
export function withEnvironment<Options extends SessionOptions>(options: Options): Options {
  if (options.policyFrom) return options;
  const { REVIEW_OFFLINE = '', REVIEW_OVERRIDE } = process.env;
  return {
    ...options,
    offline: options.offline || !/^(0|false|no|)$/i.test(REVIEW_OFFLINE),
    override: REVIEW_OVERRIDE?.trim() || undefined,
  };
}
