import { patchId, splitIntoParts } from '../core/diff/patch.ts';
import type { Entry } from '../core/findings/punch-list.ts';
import { digest } from '../core/text/digest.ts';
import { confirmPrompt, sharedPrompt } from '../reviewers/prompts.ts';
import type { Refutation } from '../reviewers/reply.ts';
import type { Evaluation } from './evaluate.ts';
import type { Panel } from './panel.ts';
import type { Session } from './session.ts';

/** A second call, which knows nothing of the first but its finding, tries to refute it. */
export async function confirm(
  { policy, cache }: Session,
  { reviewable }: Evaluation,
  panel: Panel,
  entry: Entry,
): Promise<Entry> {
  const [files = []] = splitIntoParts(
    reviewable.filter(({ path }) => path === entry.file),
    policy.limits.partBytes,
  );
  const { model, effort } = policy.claude;
  const withoutLines = {
    ...entry,
    findings: entry.findings.map((each) => ({ ...each, place: { ...each.place, line: null } })),
  };
  const key = digest(['confirm', confirmPrompt(withoutLines), patchId(reviewable), model, effort]);
  let refutation = cache.get<Refutation>(key);
  if (!refutation) {
    const { REFUTATION_FORMAT } = await import('../reviewers/reply.ts');
    const system = sharedPrompt({
      files,
      part: [1, 1],
      isReReview: false,
      notes: [],
      messages: [],
      leftOut: [],
      summaries: [],
    });
    const answer = await panel.ask({ system, user: confirmPrompt(entry), model, format: REFUTATION_FORMAT });
    if ('failure' in answer) return { ...entry, confirmation: { result: 'failed', reason: answer.failure.detail } };
    refutation = answer.value;
    cache.set(key, refutation);
  }
  return {
    ...entry,
    confirmation: { result: refutation.refuted ? 'refuted' : 'confirmed', reason: refutation.reason },
  };
}
