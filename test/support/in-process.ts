import pico from 'picocolors';
import { pushTargets } from '../../src/change/targets/push-targets.ts';
import { NO_USAGE } from '../../src/findings/outcome.ts';
import { readBranches } from '../../src/git/refs.ts';
import { passedBy } from '../../src/memory/run.ts';
import { withUnreadWork } from '../../src/memory/unread.ts';
import { FORMATTERS } from '../../src/report/formats.ts';
import { openContext } from '../../src/review/context.ts';
import { localRequest } from '../../src/review/request.ts';
import { review } from '../../src/review/review.ts';
import { recordPush } from '../../src/review/stages/record.ts';

const NO_COMMIT = '0'.repeat(40);

/** The ids of the open findings that a call was shown. */
export const openIds = ({ input }) => [...input.matchAll(/^id ([0-9a-f]{8}):/gm)].map(([, id]) => id);

export const reviewerOf = ({ input }) => /^Reviewer: (.+)$/m.exec(input)?.[1];

export const CRASH = { failure: { cause: 'crash', detail: 'exit status 1' } };

export const reportOf = (run, format = 'text') => FORMATTERS[format](run, { colors: pico.createColors(false) });

/**
 * The pipeline in the test's own process, on a real repository, with `answer` in place of the model.
 * That gives the fields of a reply, or a `failure`.
 * It is several times quicker than a push through the executable.
 */
export function gateOf({ repo, remote }, answer) {
  const calls = [];
  async function model(call) {
    calls.push(call);
    const { failure, ...reply } = answer(call) ?? {};
    const usage = { ...NO_USAGE, calls: 1, costUsd: 0.01 };
    const output = { verdict: 'APPROVE', summary: 'Read it.', findings: [], ...reply };
    return failure ? { usage, failure } : { usage, output, text: '' };
  }
  const open = async (options) => ({
    ...(await openContext({ cwd: repo.path, env: repo.sandbox.env, ...options }, options)),
    model,
  });
  async function run(options = {}) {
    const context = await open(options);
    return review(context, await localRequest(context, options)).finally(context.close);
  }

  return {
    calls,
    run,
    /** What `review run --json` prints, and its exit status as `exitCode`. */
    async json(options) {
      const result = await run(options);
      return { ...JSON.parse(reportOf(result, 'json')), exitCode: passedBy(result) ? 0 : 1 };
    },
    /** Reviews as the hook does, and pushes what passes. Both are full ref names. */
    async push(localRef, remoteRef = localRef, options = {}) {
      const context = await open();
      const localOid = repo.git('rev-parse', localRef);
      const updates = [{ localRef, localOid, remoteRef, remoteOid: remote.ref(remoteRef) ?? NO_COMMIT }];
      const push = { remote: 'origin', url: remote.path, updates };
      const [[pushed]] = await pushTargets(context, await readBranches(context.repository.git), push);
      const target = await withUnreadWork(context.repository, pushed);
      const run = await review(context, { ...options, target, isPush: true });
      const landed = passedBy(run) !== undefined;
      if (landed) await recordPush(context.repository, run);
      if (landed) repo.git('push', '--quiet', '--no-verify', '--force', 'origin', `${localRef}:${remoteRef}`);
      return { ...run, landed };
    },
  };
}
