import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { splitIntoParts } from '../change/diff/patch.ts';
import { reviewableLines } from '../change/diff/size.ts';
import { type Cause, hasRead, type Missing, type Outcome } from '../findings/outcome.ts';
import type { Range } from '../git/range.ts';
import { damageText } from '../memory/ledger/store.ts';
import { type Coverage, passedBy, type Run } from '../memory/run.ts';
import { listRuns, runsOf } from '../memory/runs.ts';
import type { Project } from '../policy/policy.ts';
import { NOBODY_PICKED } from '../policy/selection/explanation.ts';
import { maskSecrets } from '../secrets/find.ts';
import { maskAll } from '../secrets/mask.ts';
import { shortHash } from '../system/digest.ts';
import type { Context } from './context.ts';
import { deniedReads, onlyNotice, policyEdits, waiverNotices } from './notices.ts';
import type { Request } from './request.ts';
import { type Decided, decide } from './stages/decide.ts';
import type { Planned } from './stages/plan.ts';

/** All that a report shows comes from the run, so this is where its text is masked. */
export async function runOf(
  context: Context,
  request: Request,
  planned: Planned,
  decided: Decided,
  started: Date,
): Promise<Run> {
  const { change, selected, secrets, calls } = planned;
  const { target } = request;
  const override = overrideFor(context, request, planned, decided);
  const { outcomes, entries, replies, decision, usage } = decided;
  const { skipped } = selected;
  const isBlocked = decision.status === 'REJECTED';
  const notices = [
    ...(skipped ? [] : [...context.notices, ...change.notices]),
    ...(target.notices ?? []),
    ...(request.fresh ? [] : change.ledger.damaged.map(damageText)),
    ...(change.receipts?.notices ?? []),
    ...waiverNotices(change.waivers.uncommitted, entries),
    ...planned.notices,
    ...deniedReads(outcomes),
    ...policyEdits(context, request, change),
    ...(request.only && !skipped ? [onlyNotice(selected)] : []),
    ...(skipped ? [] : calls.missingFiles.map((path) => `The context file ${path} is not in the pushed commit.`)),
    ...(secrets.overrideRefused ? [secrets.overrideRefused] : []),
    ...(request.allowMissing && isBlocked && !override
      ? ['--allow-missing passes an outage, and something else blocks.']
      : []),
  ];
  const header = runHeader(context, request, change.range, started);
  return {
    ...header,
    asked: { ...header.asked, task: maskAll(change.requirements, secrets.hidden) },
    skipped,
    selection: skipped ? NOBODY_PICKED : selected.explanation,
    ...maskAll(
      { outcomes, entries, replies, coverage: coverageOf(context, planned, outcomes), notices },
      secrets.hidden,
    ),
    decision,
    ...(isBlocked ? await roundOf(context, request, planned) : {}),
    usage,
    override: isBlocked ? await maskSecrets(override, secrets.hidden) : undefined,
  };
}

/** The parts of a request by which its run is named, and can be repeated. */
export type Naming = Pick<Request, 'target' | 'slug' | 'issue' | 'with' | 'only' | 'plan'>;

/** What a run says of itself, whatever its outcome. */
export function runHeader(context: Project, request: Naming, range: Range, started: Date) {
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

/** Counts the blocked runs of this work. One that passes, or that is about other files, starts the count again. */
async function roundOf(
  { repository }: Context,
  { target, reply }: Pick<Request, 'target' | 'reply'>,
  { change }: Planned,
) {
  const { facts, files } = await change.ledger.work();
  // A run of the same work after a reply is a repeat too, so its attempt is the start of the reply's.
  const attempt = shortHash(facts.edits) + (reply ? shortHash(reply) : '');
  const paths = new Set(files.map(({ path }) => path));
  const { runs } = listRuns(repository.store);
  const last = runsOf(runs, target.localBranch).find((run) => run.round || !run.asked?.only);
  const isSameWork =
    last &&
    [...last.coverage.reviewed, ...last.coverage.unreviewed, ...last.entries.map(({ file }) => file)].some((path) =>
      paths.has(path),
    );
  const before = isSameWork && !passedBy(last) ? (last.round ?? 0) : 0;
  return { attempt, round: before > 0 && last?.attempt?.startsWith(attempt) ? before : before + 1 };
}

/** The ways in which a reviewer fails because the model is down. */
const OUTAGE: Cause[] = ['api-error', 'network', 'rate-limit', 'usage-limit', 'timeout', 'crash'];

/** The user's reason for passing, if it covers all that is in the way. Two kinds of reason excuse only missing verdicts. */
function overrideFor(
  context: Context,
  request: Pick<Request, 'override' | 'sizeOverride' | 'allowMissing'>,
  planned: Planned,
  { outcomes, entries }: Decided,
): string | undefined {
  function passesBut(isExcused: (missing: Missing) => boolean): boolean {
    // What an excused reviewer has found, earlier or in a part of the change, still counts.
    const others = outcomes.flatMap((each): Outcome[] => {
      if (each.kind === 'reviewed' || !isExcused(each)) return [each];
      const { reviewer, partial, advisory } = each;
      return partial ? [{ kind: 'reviewed', reviewer, review: partial, source: 'ledger', advisory }] : [];
    });
    return decide(context, planned, { outcomes: others, entries }).status !== 'REJECTED';
  }
  const isModel = (id: string) => planned.assignments.some(({ reviewer, kind }) => reviewer === id && kind === 'calls');
  if (request.override && !planned.secrets.overrideRefused) return request.override;
  if (request.sizeOverride && passesBut(({ cause }) => cause === 'over-limit')) return request.sizeOverride;
  if (request.allowMissing && passesBut(({ cause, reviewer }) => OUTAGE.includes(cause) && isModel(reviewer)))
    return request.allowMissing.trim();
  return undefined;
}

function coverageOf({ policy }: Context, { selected }: Planned, outcomes: Outcome[]): Coverage {
  const { reviewable, leftOut, skipped } = selected;
  const paths = reviewable.map(({ path }) => path);
  const read = outcomes.some(hasRead);
  return {
    reviewed: read ? paths : [],
    unreviewed: read ? [] : paths,
    leftOut,
    elided: reviewable.filter(({ elided }) => elided).map(({ path }) => path),
    changedLines: reviewableLines(reviewable),
    parts: skipped ? 0 : splitIntoParts(reviewable, policy.limits.partBytes).length,
  };
}

function slugFor({ slug, issue, target: { localBranch, destination } }: Naming, time: Date): string {
  const base = slug ?? `review-${issue ?? localBranch ?? destination?.replace(/^refs\//, '') ?? 'HEAD'}`;
  const stamp = time.toISOString().replace(/[-:]|\.\d+/g, '');
  return `${base.replace(/[^\p{L}\p{N}_.+@-]/gu, '-').slice(0, 60)}-${stamp}-${randomBytes(8).toString('hex')}`;
}
