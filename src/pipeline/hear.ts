import { reviewableLines } from '../core/diff/coverage.ts';
import { type Failure, type Outcome, type Review, SECRET_SCAN, totalUsage } from '../core/findings/outcome.ts';
import { isLifted } from '../core/findings/punch-list.ts';
import type { Run } from '../core/run.ts';
import { verifyFor } from '../core/selection/verify.ts';
import { withCommas } from '../core/text/words.ts';
import { secretFinding } from '../secrets/mask.ts';
import { Briefs } from './briefs.ts';
import type { Change } from './change/change.ts';
import { type Evaluation, whySkipped } from './evaluate.ts';
import { type Judgement, judge } from './judge.ts';
import { Panel } from './panel.ts';
import { assign } from './reuse/assignments.ts';
import type { Session } from './session.ts';

/** Told how a review is going, for the progress display. */
export interface Watcher {
  started(run: Pick<Run, 'target' | 'commits' | 'selection'>, reviewers: string[]): void;
  finished(outcome: Outcome): void;
  stopped(): void;
}

export type Heard = Judgement & Pick<Run, 'outcomes' | 'usage' | 'skipped'> & { briefs?: Briefs };

/** Scans for secrets, hears the reviewers unless something holds them back, and judges what was said. */
export async function hear(session: Session, evaluation: Evaluation, watcher?: Watcher): Promise<Heard> {
  const { change, target, explanation } = evaluation;
  const scan = scanOutcomes(change);
  const scanners = scan.map(({ reviewer }) => reviewer);
  const picked = [...scanners, ...explanation.selected];
  const usage = totalUsage([]);
  const scanned = await judge(session, evaluation, scan, scanners);

  const skipped = whySkipped(session, evaluation);
  if (skipped) {
    // An empty merge is still worth remembering: it is one of the pieces of a branch that later goes to main.
    const briefs =
      verifyFor(session.policy, target.destination) === 'none' ? undefined : await Briefs.for(session, evaluation);
    return { ...scanned, outcomes: scan, usage, skipped, briefs };
  }
  const heldBack = whyHeldBack(session, evaluation, scanned);
  if (heldBack) {
    const outcomes = [
      ...scan,
      ...explanation.selected.map((reviewer): Outcome => ({ kind: 'missing', reviewer, ...heldBack })),
    ];
    return { ...(await judge(session, evaluation, outcomes, picked)), outcomes, usage };
  }

  const briefs = await Briefs.for(session, evaluation);
  const assignments = await assign(session, evaluation, briefs);
  const panel = new Panel(session, evaluation, briefs);
  watcher?.started({ target, commits: change.range.commits.length, selection: explanation }, explanation.selected);
  try {
    const reviews = assignments.map(async (assignment) => {
      const outcome = await panel.hear(assignment);
      watcher?.finished(outcome);
      return outcome;
    });
    const outcomes = [...scan, ...(await Promise.all(reviews))];
    const judgement = await judge(session, evaluation, outcomes, picked, panel);
    return { ...judgement, outcomes, usage: await panel.close(), briefs };
  } finally {
    watcher?.stopped();
  }
}

/** The scan speaks as one more reviewer, and only if it found something. */
function scanOutcomes({ secrets }: Change): Outcome[] {
  const review: Review = {
    verdict: 'REJECT',
    summary: 'The local scan found secrets.',
    findings: secrets.map(secretFinding),
  };
  return secrets.length > 0 ? [{ kind: 'reviewed', reviewer: SECRET_SCAN, source: 'scan', review }] : [];
}

function whyHeldBack(
  { policy, options }: Session,
  { reviewable }: Evaluation,
  scanned: Judgement,
): Failure | undefined {
  if (!scanned.entries.every(isLifted) && !options.override) return { cause: 'secret', detail: 'nothing was sent' };
  const [lines, limit] = [reviewableLines(reviewable), policy.limits.maxLines];
  if (lines <= limit || options.offline) return undefined;
  return {
    cause: 'over-limit',
    detail: `${withCommas(lines)} reviewable changed lines, and the limit is ${withCommas(limit)}`,
  };
}
