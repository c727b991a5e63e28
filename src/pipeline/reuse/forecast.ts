import { reviewableLines } from '../../core/diff/coverage.ts';
import type { Forecast } from '../../report/selection-text.ts';
import { Briefs } from '../briefs.ts';
import type { Evaluation } from '../evaluate.ts';
import type { Session } from '../session.ts';
import { assign, recall } from './assignments.ts';

const BYTES_PER_TOKEN = 4;
/** The tool definitions and the reply's schema, which the CLI adds to each call. */
const TOKENS_PER_CALL = 2200;

/** What a run would have to ask for now, worked out by the code that a run uses. None for a change over the limit. */
export async function forecast(session: Session, evaluation: Evaluation): Promise<Forecast | undefined> {
  if (reviewableLines(evaluation.reviewable) > session.policy.limits.maxLines) return undefined;
  const assignments = await assign(session, evaluation, await Briefs.for(session, evaluation));
  const reviewers = assignments.map((assignment) => {
    const calls =
      assignment.kind === 'calls'
        ? assignment.calls.filter(({ key, files }) => !recall(session.cache, key, files))
        : [];
    const tokens = calls.reduce(
      (sum, { system, user }) => sum + TOKENS_PER_CALL + (system().length + user.length) / BYTES_PER_TOKEN,
      0,
    );
    const cached = assignment.kind === 'settled' && assignment.outcome.source !== 'rule';
    return [
      assignment.reviewer.id,
      { cached, calls: calls.length, estimated_tokens: Math.round(tokens / 100) * 100 },
    ] as const;
  });
  return {
    reviewers: Object.fromEntries(reviewers),
    estimated_tokens: reviewers.reduce((sum, [, each]) => sum + each.estimated_tokens, 0),
  };
}
