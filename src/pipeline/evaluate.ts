import { changedLines, pathsOf } from '../core/diff/change.ts';
import { type LeftOut, reviewableLines, type Split, splitByIgnore } from '../core/diff/coverage.ts';
import type { Policy, Rule } from '../core/policy.ts';
import type { Target } from '../core/run.ts';
import { type Explanation, explain } from '../core/selection/explanation.ts';
import { deriveFacts, type FactSources, messageOfCommit } from '../core/selection/facts.ts';
import { type Selection, select, selectedReviewers } from '../core/selection/selection.ts';
import { verifyFor } from '../core/selection/verify.ts';
import { didYouMean, UserError } from '../core/user-error.ts';
import { withTimeLimit } from '../system/time-limit.ts';
import { type Change, readChange } from './change/change.ts';
import { guardedPlans } from './change/guarded-plans.ts';
import type { Plans } from './change/plans.ts';
import { droppedObjectors } from './reuse/last-look.ts';
import type { Session } from './session.ts';

/** A change with its reviewers picked. `run` and `explain` both start from this. */
export interface Evaluation extends Split {
  target: Target;
  change: Change;
  selection: Selection;
  explanation: Explanation;
  leftOut: LeftOut[];
}

export async function evaluate(session: Session, target: Target, { maySkim = false } = {}): Promise<Evaluation> {
  const { policy, options } = session;
  const change = await readChange(session, target, { maySkim });
  const { files, commits, transient, bookkeeping } = change;
  if (target.explicitRange !== undefined && files.length + bookkeeping.length + change.secrets.length === 0) {
    const message = `No changed files found for diff range ${target.explicitRange}. Nothing to review.`;
    throw new UserError({ message, hint: 'Check the range: A..B means what B has and A lacks.' });
  }
  const sources = {
    messages: [...commits.map(messageOfCommit), ...(options.task ? [{ source: '--task', text: options.task }] : [])],
    paths: [...new Set([...files.flatMap(pathsOf), ...transient])],
    fileCount: files.length,
    lines: change.skimmed ? [] : files.flatMap(changedLines),
    branch: target.destination,
    ...(await guardedPlans(session, target, change)),
    requested: options.with ?? [],
  };
  const byRules = selectInTime(policy, sources);
  const objectors = await droppedObjectors(session, target, change, selectedReviewers(byRules));
  const selection = objectors.length > 0 ? selectInTime(policy, { ...sources, objectors }) : byRules;
  const split = splitByIgnore(files, policy, selection);
  if (change.skimmed) {
    // Only a refusal may rest on a skim. It is a missing verdict, so with nobody picked there would be none.
    const isOverLimit = reviewableLines(split.reviewable) > policy.limits.maxLines;
    if (!isOverLimit || selectedReviewers(selection).length === 0) return evaluate(session, target);
  }
  const leftOut = [
    ...split.ignored.map(({ file, rule }) => ({ file: file.path, rule: rule.id, origin: rule.origin })),
    ...bookkeeping,
    ...transient.map((file) => ({ file, rule: 'no-net-change' })),
  ];
  return { target, change, selection, explanation: explain(selection, namePlans(change)), ...split, leftOut };
}

/** Why no reviewer is asked, whoever was picked. */
export function whySkipped({ policy }: Session, { change, target }: Evaluation): string | undefined {
  if (change.range.commits.length === 0) return 'No new commits: nothing to review';
  if (verifyFor(policy, target.destination) === 'none') return 'Review skipped (verify: none)';
  if (change.files.length > 0) return undefined;
  return change.bookkeeping.length > 0
    ? 'Only waivers or recorded concerns changed: nothing to review'
    : 'No file ends up changed: nothing to review';
}

export const namePlans = ({ task, version }: Plans): Explanation['plans'] => ({
  task: task?.path ?? null,
  version: version?.path ?? null,
  task_may_be_stale: task?.mayBeStale ?? false,
});

/** Selects under a time limit that grows with the change, so that a pattern can be slow but cannot hang a push. */
export function selectInTime(
  policy: Policy,
  sources: FactSources,
  { mode, allowUnknown }: { mode?: Selection['mode']; allowUnknown?: boolean } = {},
): Selection {
  const facts = deriveFacts(sources, policy.types);
  const known = policy.reviewers.map(({ id }) => id);
  const unknown = facts.forced.filter(({ reviewer }) => !known.includes(reviewer));
  if (unknown.length > 0 && !allowUnknown) {
    throw new UserError(
      ...unknown.map(({ reviewer, source }) => ({
        message: `${source} names an unknown reviewer, "${reviewer}".`,
        hint: didYouMean(reviewer, known),
      })),
    );
  }
  const characters = sources.lines.reduce((sum, { text }) => sum + text.length, 0);
  let current: Rule | undefined;
  const onRule = (rule: Rule) => {
    current = rule;
  };
  return withTimeLimit(
    3000 + characters / 100 + sources.paths.length,
    () => select(policy, facts, { mode, onRule }),
    () =>
      new UserError({
        at: current?.origin,
        message: `The rule "${current?.id}" took too long to match.`,
        hint: 'One of its patterns backtracks. Avoid a repeat inside a repeat, such as (a+)+.',
      }),
  );
}
