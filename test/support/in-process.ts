import { NO_USAGE } from '../../src/core/findings/outcome.ts';
import { passedBy } from '../../src/core/run.ts';
import { openContext } from '../../src/pipeline/context.ts';
import { localRequest } from '../../src/pipeline/request.ts';
import { review } from '../../src/pipeline/review.ts';
import { pushTargets } from '../../src/pipeline/targets/push-targets.ts';

const NO_COMMIT = '0'.repeat(40);

/** The ids of the open findings that a call was shown. */
export const openIds = ({ input }) => [...input.matchAll(/^id ([0-9a-f]{8}):/gm)].map(([, id]) => id);

/**
 * The pipeline in the test's own process, on a real repository, with `answer` in place of the model.
 * It is several times quicker than a push through the executable.
 */
export function gateOf({ repo, remote }, answer) {
  const calls = [];
  async function model(call) {
    calls.push(call);
    const output = { verdict: 'APPROVE', summary: 'Read it.', findings: [], ...answer(call) };
    return { usage: { ...NO_USAGE, calls: 1 }, output, text: '' };
  }
  const open = async ({ env, ...options } = {}) => ({
    ...(await openContext({ ...options, cwd: repo.path, env: { ...repo.sandbox.env, ...env } })),
    model,
  });

  return {
    calls,
    async run(options = {}) {
      const context = await open(options);
      return review(context, await localRequest(context, options));
    },
    /** Reviews as the hook does, and pushes what passes. Both are full ref names. */
    async push(localRef, remoteRef = localRef, options = {}) {
      const context = await open();
      const localOid = repo.git('rev-parse', localRef);
      const updates = [{ localRef, localOid, remoteRef, remoteOid: remote.ref(remoteRef) ?? NO_COMMIT }];
      const push = { remote: 'origin', url: remote.path, updates };
      const [[target]] = await pushTargets(context.repository.git, context.policy, push);
      const run = await review(context, { ...options, target });
      const landed = passedBy(run) !== undefined;
      if (landed) repo.git('push', '--quiet', '--no-verify', '--force', 'origin', `${localRef}:${remoteRef}`);
      return { ...run, landed };
    },
  };
}
