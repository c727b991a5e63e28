import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { splitIntoParts } from '../core/diff/patch.ts';
import { reviewableLines } from '../core/diff/size.ts';
import { blockers, blockingEntries, type Decision } from '../core/findings/gate.ts';
import { type Outcome, SECRET_SCAN, verdictOf } from '../core/findings/outcome.ts';
import { reviewersOf } from '../core/findings/punch-list.ts';
import { type Coverage, isRejected, passedBy, type Run, restsOnReceipt } from '../core/run.ts';
import { NOBODY_PICKED } from '../core/selection/explanation.ts';
import { verifyFor } from '../core/selection/verify.ts';
import type { Range } from '../git/range.ts';
import { maskSecrets } from '../secrets/find.ts';
import { maskAll } from '../secrets/mask.ts';
import { saveRange } from '../state/ranges.ts';
import { saveRun } from '../state/runs.ts';
import type { Answers } from './ask.ts';
import type { Context } from './context.ts';
import { decide } from './decide.ts';
import type { Grounded } from './ground.ts';
import { closeByChoice, updateLedger } from './ledger/update.ts';
import { deniedReads, onlyNotice, policyEdits } from './notices.ts';
import type { Planned } from './plan.ts';
import { recordConcerns } from './record-concerns.ts';
import type { Request } from './request.ts';
import { branchOf, policyHash } from './reuse/pieces.ts';

export interface Decided extends Answers, Grounded {
  decision: Decision;
  started: Date;
}

/** Makes the run, and stores what later reviews need: the findings, who read what, and the run itself. */
export async function record(context: Context, request: Request, planned: Planned, decided: Decided): Promise<Run> {
  const { store } = context.repository;
  const run = await runOf(context, request, planned, decided);
  const { skipped } = planned.selected;
  if (skipped && planned.change.range.commits.length === 0) return run;

  // A waiver may expire or be removed, so what it lifts is kept as if it had blocked.
  const entries = decided.entries.map(({ waiver: _, ...entry }) => entry);
  const unwaived = decide(context, planned, { ...decided, entries });
  const { isUncommitted, destination } = request.target;
  if (!isUncommitted && !(await updateLedger(context, planned, { ...decided, decision: unwaived })))
    run.notices.push(`The findings could not be kept in ${store}.`);
  const isVerified = verifyFor(context.policy, destination) !== 'none';
  // The ledger has no findings of uncommitted edits, so a review that built on this one would lose them.
  const losesFindings = isUncommitted && (run.entries.length > 0 || isRejected(run));
  // A receipt is checked anew each time, as its key may since have been withdrawn.
  if (isVerified && !request.only && !losesFindings && !restsOnReceipt(run))
    recordRange(context, request, planned, run, unwaived);
  if (isVerified && request.publish && !request.target.isFix) {
    const { termsOf } = await import('./receipts/terms.ts');
    run.terms = await termsOf(context, request, planned, decided);
    run.notices.push(...(await publishOutcome(context, request, run)));
  }
  if (!skipped) run.notices.push(...(await recordConcerns(context, request, planned.change, run)));
  if (!saveOutcome(context, run)) run.notices.push(`This run could not be recorded in ${store}.`);
  return run;
}

/** Stores a run. If the user's choice lets it pass, that closes its findings. */
export function saveOutcome({ repository: { store } }: Context, run: Run): boolean {
  const by = passedBy(run);
  if (by === 'override' || by === 'trust') closeByChoice(store, run, by);
  return saveRun(store, run);
}

/** Publishes the receipt of a run that may go, if one is wanted, and says what came of it. */
export const publishOutcome = async (context: Context, request: Request, run: Run): Promise<string[]> =>
  run.terms ? (await import('./receipts/publish.ts')).publishRun(context, request, run) : [];

/** All that a report shows comes from the run, so this is where its text is masked. */
async function runOf(context: Context, request: Request, planned: Planned, decided: Decided): Promise<Run> {
  const { change, selected, secrets, calls } = planned;
  const { target } = request;
  const override = request.override ?? (isOnlyTooLarge(decided) ? request.sizeOverride : undefined);
  const { outcomes, entries, replies, decision, auditFailure, usage, started } = decided;
  const { skipped } = selected;
  const notices = [
    ...(skipped ? [] : [...context.notices, ...change.notices]),
    ...(target.notices ?? []),
    ...change.ledger.notices,
    ...planned.notices,
    ...deniedReads(outcomes),
    ...policyEdits(context, request, change),
    ...(request.only && !skipped ? [onlyNotice(change, selected)] : []),
    ...(skipped ? [] : calls.missingFiles.map((path) => `The context file ${path} is not in the pushed commit.`)),
  ];
  return {
    ...runHeader(context, request, change.range, started),
    skipped,
    selection: skipped ? NOBODY_PICKED : selected.explanation,
    ...maskAll(
      { outcomes, entries, replies, coverage: coverageOf(context, planned, outcomes), notices },
      secrets.hidden,
    ),
    decision,
    auditFailure,
    usage,
    override: blockers(decision).length > 0 ? await maskSecrets(override, secrets.hidden) : undefined,
  };
}

/** What a run says of itself, whatever its outcome. */
export function runHeader(context: Context, request: Request, range: Range, started: Date) {
  const { target, plan } = request;
  return {
    slug: slugFor(request, started),
    startedAt: started.toISOString(),
    durationMs: Date.now() - started.getTime(),
    target: { ...target, known: range.bases, notices: undefined },
    base: range.base,
    commits: range.commits.length,
    asked: { with: request.with, only: request.only, plan: plan && resolve(context.repository.cwd, plan) },
    trust: context.policy.trust,
  };
}

/** Whether nothing but its size stands against a change: no secret, no open finding, and no other failure. */
const isOnlyTooLarge = ({ decision, outcomes }: Decided): boolean =>
  blockers(decision).every(({ about, entries }) => about === 'missing' && entries.length === 0) &&
  outcomes.every(
    (each) => each.kind !== 'missing' || (each.cause === 'over-limit' && each.partial?.verdict !== 'REJECT'),
  );

function recordRange(context: Context, { target }: Request, planned: Planned, run: Run, unwaived: Decision): void {
  const { change, selected, calls } = planned;
  const blocking = blockers(unwaived);
  const objectors = [
    ...blocking.flatMap(({ reviewers }) => reviewers),
    ...blockingEntries(unwaived, run.entries).flatMap(reviewersOf),
  ];
  const readers = context.policy.reviewers.flatMap((reviewer) => {
    const outcome = run.outcomes.find((each) => each.reviewer === reviewer.id);
    if (outcome?.kind !== 'reviewed' || outcome.source === 'rule' || reviewer.command) return [];
    const { skipReason } = outcome.review;
    return [
      { reviewer: reviewer.id, ...calls.briefingOf(reviewer), skipReason, blocked: objectors.includes(reviewer.id) },
    ];
  });
  // A push with nothing to review counts too: it is one of the pieces of a branch that later goes to main.
  const passed = passedBy(run) === 'gate' && run.outcomes.every(({ kind }) => kind === 'reviewed');
  if (change.patches.length === 0 || (!passed && readers.length === 0)) return;
  saveRange(context.repository.store, {
    branch: branchOf(target),
    base: change.range.base,
    tip: target.tip,
    commits: change.patches,
    leftOut: selected.ignored.map(({ file }) => file.path),
    hadCode: selected.reviewable.length > 0,
    plan: calls.planHash,
    readers,
    passedUnder: passed ? policyHash(context.policy) : undefined,
  });
}

function coverageOf({ policy }: Context, { selected }: Planned, outcomes: Outcome[]): Coverage {
  const { reviewable, leftOut, skipped } = selected;
  const paths = reviewable.map(({ path }) => path);
  const read = outcomes.some(
    (outcome) => outcome.reviewer !== SECRET_SCAN && !['MISSING', 'SKIP'].includes(verdictOf(outcome)),
  );
  return {
    reviewed: read ? paths : [],
    unreviewed: read ? [] : paths,
    leftOut,
    elided: reviewable.filter(({ elided }) => elided).map(({ path }) => path),
    changedLines: reviewableLines(reviewable),
    parts: skipped ? 0 : splitIntoParts(reviewable, policy.limits.partBytes).length,
  };
}

function slugFor({ slug, issue, target: { localBranch, destination } }: Request, time: Date): string {
  const base = slug ?? `review-${issue ?? localBranch ?? destination?.replace(/^refs\//, '') ?? 'HEAD'}`;
  const stamp = time.toISOString().replace(/[-:]|\.\d+/g, '');
  return `${base.replace(/[^\p{L}\p{N}_.+@-]/gu, '-').slice(0, 60)}-${stamp}-${randomBytes(8).toString('hex')}`;
}
