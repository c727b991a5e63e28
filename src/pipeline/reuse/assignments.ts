import type { ChangedFile } from '../../core/diff/change.ts';
import {
  type Anchors,
  anchorsFor,
  hasMoved,
  type Placement,
  placementOf,
  reanchor,
} from '../../core/diff/re-review.ts';
import { combineReviews, groundsOf, type Review, type Reviewed } from '../../core/findings/outcome.ts';
import type { Reviewer } from '../../core/policy.ts';
import { digest } from '../../core/text/digest.ts';
import type { Reply } from '../../reviewers/reply.ts';
import type { Cache } from '../../state/answers.ts';
import type { Look } from '../../state/history.ts';
import type { Briefs, Call } from '../briefs.ts';
import type { Evaluation } from '../evaluate.ts';
import type { Session } from '../session.ts';
import { coveringPasses, reviewFromPasses } from './earlier-pushes.ts';
import { buildsOnEarlierReviews, lastLookFinder } from './last-look.ts';

/** What it takes to get one reviewer's verdict. */
export type Assignment = {
  reviewer: Reviewer;
  /** Set where the verdict builds on the last look: its key in the cache, so that the same push is free next time. */
  updateKey?: string;
} & (
  | { kind: 'settled'; outcome: Reviewed }
  | { kind: 'command' }
  | {
      kind: 'calls';
      calls: Call[];
      /** What it said last time, which stands if these calls fail. */
      open?: Review;
    }
);

export function recall<T extends Review>(cache: Cache, key: string, files: readonly ChangedFile[]): T | undefined {
  const entry = cache.get<{ review: T; anchors: Anchors; placements: Placement[] }>(key);
  if (!entry || files.some((file, index) => hasMoved(entry.placements[index] ?? ['', ''], file))) return undefined;
  return reanchor(entry.review, entry.anchors, files);
}

export function remember(cache: Cache, key: string, review: Review, files: readonly ChangedFile[]): void {
  cache.set(key, { review, anchors: anchorsFor(review, files), placements: files.map(placementOf) });
}

/** What must be the same for a last look to count. */
export const lookKeys = (
  briefs: Briefs,
  reviewer: Reviewer,
): Pick<Look, 'role' | 'background' | 'messages' | 'summaries'> => ({
  role: briefs.roleKey(reviewer),
  background: briefs.backgroundKey(reviewer),
  messages: digest(reviewer.judgesMessages && briefs.messages),
  summaries: digest(briefs.getsSummary(reviewer) && briefs.summaries),
});

/** Finds the cheapest honest way to each picked reviewer's verdict. It calls no model. */
export async function assign(session: Session, evaluation: Evaluation, briefs: Briefs): Promise<Assignment[]> {
  const { policy, cache } = session;
  const { reviewable, selection, target, change } = evaluation;
  const buildsOnEarlier = buildsOnEarlierReviews(session, target);
  const lastLook = lastLookFinder(session, evaluation);
  let passes: ReturnType<typeof coveringPasses> | undefined;

  async function assignOne(reviewer: Reviewer, skipReason: string | undefined): Promise<Assignment> {
    const settled = (review: Review, source: Reviewed['source']): Assignment => ({
      reviewer,
      kind: 'settled',
      outcome: { kind: 'reviewed', reviewer: reviewer.id, review, source },
    });
    const reason =
      skipReason ?? (reviewable.length === 0 && !briefs.getsSummary(reviewer) ? 'nothing to review' : undefined);
    if (reason) return settled({ verdict: 'SKIP', summary: reason, skipReason: reason, findings: [] }, 'rule');
    if (reviewer.command) return { reviewer, kind: 'command' };

    const calls = briefs.calls(reviewer, reviewable);
    const cached = calls.flatMap(({ key, files }) => recall<Reply>(cache, key, files) ?? []);
    if (cached.length === calls.length) return settled(combineReviews(cached), 'cache');

    const updateKey = digest(['update', ...calls.map(({ key }) => key)]);
    if (buildsOnEarlier) {
      const updated = recall(cache, updateKey, reviewable);
      if (updated) return settled(updated, 'cache');
      passes ??= coveringPasses(session, evaluation, briefs.plan);
      const passed = reviewFromPasses(await passes, reviewer.id, briefs.roleKey(reviewer), policy, selection);
      if (passed) return settled(passed, 'earlier-pushes');
    }

    const since = await lastLook(reviewer.id);
    const whole: Assignment = { reviewer, kind: 'calls', calls, open: since?.earlier };
    const now = lookKeys(briefs, reviewer);
    if (!buildsOnEarlier || !since || since.look.role !== now.role) return whole;
    const { look, earlier, unseen } = since;
    const hasFindings = earlier.findings.length > 0;
    // A rejection with no finding offers nothing to resolve.
    if (earlier.verdict === 'REJECT' && groundsOf(earlier).length === 0) return whole;
    const reReview = (files: ChangedFile[]): Assignment => ({
      ...whole,
      calls: briefs.calls(reviewer, files, earlier.findings),
      updateKey,
    });
    // Open findings go along, or rewording a commit or the plan would be a new throw of the dice.
    const allAgain = () => (hasFindings ? reReview(reviewable) : whole);
    if (!unseen || look.background !== now.background) return allAgain();
    if (unseen.length === 0 && look.summaries === now.summaries) {
      const mayBeMendedByBase = hasFindings && look.base !== change.range.base;
      const stands = look.tip !== target.tip && look.messages === now.messages && !mayBeMendedByBase;
      return stands ? { ...settled(earlier, 'cache'), updateKey } : allAgain();
    }
    const nothingInCommon =
      unseen.length === reviewable.length && unseen.every((file, index) => file === reviewable[index]);
    return nothingInCommon ? allAgain() : reReview(unseen);
  }

  return Promise.all(
    policy.reviewers.flatMap((reviewer) => {
      const choice = selection.choices.find((each) => each.reviewer === reviewer.id);
      const { because, id } = choice?.decidedBy?.rule ?? {};
      return choice?.selected ? [assignOne(reviewer, choice.skips ? (because ?? `rule ${id}`) : undefined)] : [];
    }),
  );
}
