import { NOBODY_PICKED } from '../policy/selection/explanation.ts';
import type { ExplainView, Forecast } from '../report/selection-text.ts';
import { plural } from '../system/words.ts';
import type { Context } from './context.ts';
import { localRequest, type Request, type RequestOptions } from './request.ts';
import { research } from './research.ts';
import { prepare } from './review.ts';
import { measure } from './stages/measure.ts';
import { callsToMake, type Planned } from './stages/plan.ts';

const BYTES_PER_TOKEN = 4;
/** The tool definitions and the reply's schema, which the CLI adds to each call. */
const TOKENS_PER_CALL = 2200;

export interface ExplainOptions extends RequestOptions {
  research?: boolean;
}

/** The stages of a review up to its plan, which call nobody. */
export async function explain(shared: Context, options: ExplainOptions): Promise<ExplainView> {
  if (options.research) {
    const { explanation } = await research(shared, options);
    return { heading: 'Research: who to hear before any code exists', explanation, notes: shared.notices };
  }
  const request = await localRequest(shared, options);
  // The forecast is of the review that follows once the secrets are out or waived.
  const { context, planned } = await prepare(shared, request, await measure(shared, request.target), {
    pastSecrets: true,
  });
  const { change, secrets, selected } = planned;
  const { label } = request.target;
  const { skipped, explanation } = selected;
  const found = secrets.added.length;
  return {
    heading: `${label} · ${plural(change.range.commits.length, 'commit')}, ${plural(change.files.length, 'file')}`,
    explanation: skipped && change.files.length === 0 ? NOBODY_PICKED : explanation,
    forecast: skipped ? undefined : forecast(context, request, planned),
    conventions: planned.calls.conventions,
    notes: [
      ...(skipped ? [`${skipped} for ${label}.`] : []),
      ...(found > 0
        ? [`The scan finds ${plural(found, 'possible secret')}; \`review run --offline\` shows where.`]
        : []),
      ...context.notices,
      ...change.notices,
      ...(change.receipts?.notices ?? []),
      ...planned.notices,
    ],
  };
}

/** What a run would have to ask for now. None for a change over the limit. */
function forecast(context: Context, request: Pick<Request, 'fresh'>, { assignments }: Planned): Forecast | undefined {
  if (assignments.some((each) => each.kind === 'withheld' && each.failure.cause === 'over-limit')) return undefined;
  const reviewers = assignments.map((assignment) => {
    const calls = callsToMake(context.repository.store, request, assignment);
    const bytes = calls.reduce((sum, { system, input }) => sum + system.length + input.length, 0);
    const tokens = calls.length * TOKENS_PER_CALL + bytes / BYTES_PER_TOKEN;
    const isRecorded = assignment.kind === 'settled' && !['rule', 'ledger'].includes(assignment.source);
    const cached = isRecorded || (assignment.kind === 'calls' && calls.length === 0);
    return [
      assignment.reviewer,
      { cached, calls: calls.length, estimated_tokens: Math.round(tokens / 100) * 100 },
    ] as const;
  });
  return {
    reviewers: Object.fromEntries(reviewers),
    estimated_tokens: reviewers.reduce((sum, [, each]) => sum + each.estimated_tokens, 0),
  };
}
