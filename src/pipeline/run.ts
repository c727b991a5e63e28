import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { reviewableLines } from '../core/diff/coverage.ts';
import { splitIntoParts } from '../core/diff/patch.ts';
import { blockers } from '../core/findings/gate.ts';
import { SECRET_SCAN, verdictOf } from '../core/findings/outcome.ts';
import type { Coverage, Run, Target } from '../core/run.ts';
import { NOBODY_PICKED } from '../core/selection/explanation.ts';
import { maskSecrets } from '../secrets/find.ts';
import { saveRun } from '../state/runs.ts';
import { type Evaluation, evaluate } from './evaluate.ts';
import { type Heard, hear, type Watcher } from './hear.ts';
import { policyDrift, policyEdits } from './notices.ts';
import { recordConcerns } from './record-concerns.ts';
import { rememberRun } from './reuse/memory.ts';
import type { Session } from './session.ts';

const SKIMMED = 'The lines were only counted: not scanned for secrets, and not matched against rules.';

/** The whole way from a range to a decision. The hook, `run` and the fix loop all come through here. */
export async function review(session: Session, target: Target, watcher?: Watcher): Promise<Run> {
  const { repository, policy, options } = session;
  const started = new Date();
  const [evaluation, drift] = await Promise.all([
    evaluate(session, target, { maySkim: !options.readAll }),
    policyDrift(session, target.tip),
  ]);
  const { range } = evaluation.change;
  const edits = await policyEdits(session, evaluation.change);
  const { briefs, ...heard } = await hear(session, evaluation, watcher);
  const run: Run = {
    slug: slugFor(session, target, started),
    startedAt: started.toISOString(),
    durationMs: Date.now() - started.getTime(),
    target: { ...target, known: range.bases, notices: undefined },
    base: range.base,
    commits: range.commits.length,
    asked: { with: options.with, plan: options.plan && resolve(options.plan) },
    selection: heard.skipped ? NOBODY_PICKED : evaluation.explanation,
    ...heard,
    coverage: coverageOf(session, evaluation, heard),
    trust: policy.trust,
    override:
      blockers(heard.decision).length > 0 ? await maskSecrets(options.override, evaluation.change.masked) : undefined,
    notices: [
      ...(heard.skipped ? [] : [...session.notices, ...drift]),
      ...(target.notices ?? []),
      ...edits,
      ...(evaluation.change.skimmed ? [SKIMMED] : []),
      ...(briefs?.missingContext.map((path) => `The context file ${path} is not in the pushed commit.`) ?? []),
    ],
  };
  if (range.commits.length === 0) return run;
  if (briefs) rememberRun(session, evaluation, briefs, run);
  if (!heard.skipped) run.notices.push(...(await recordConcerns(session, evaluation, run)));
  if (!saveRun(repository.store, run)) run.notices.push(`This run could not be recorded in ${repository.store}.`);
  return run;
}

function coverageOf(
  { policy }: Session,
  { reviewable, leftOut }: Evaluation,
  { outcomes, skipped }: Omit<Heard, 'briefs'>,
): Coverage {
  const paths = reviewable.map(({ path }) => path);
  const read = outcomes.some(
    (outcome) => outcome.reviewer !== SECRET_SCAN && !['MISSING', 'SKIP'].includes(verdictOf(outcome)),
  );
  return {
    reviewed: read ? paths : [],
    unreviewed: read ? [] : paths,
    leftOut,
    changedLines: reviewableLines(reviewable),
    parts: skipped ? 0 : splitIntoParts(reviewable, policy.limits.partBytes).length,
  };
}

function slugFor({ options }: Session, { localBranch, destination }: Target, time: Date): string {
  const base =
    options.slug ?? `review-${options.issue ?? localBranch ?? destination?.replace(/^refs\//, '') ?? 'HEAD'}`;
  const stamp = time.toISOString().replace(/[-:]|\.\d+/g, '');
  return `${base.replace(/[^\p{L}\p{N}_.+@-]/gu, '-').slice(0, 60)}-${stamp}-${randomBytes(8).toString('hex')}`;
}
