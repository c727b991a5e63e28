import type { ChangedFile } from '../../core/diff/change.ts';
import { followChanges, unseenChanges } from '../../core/diff/re-review.ts';
import { pathReadings } from '../../core/findings/grounding.ts';
import type { Review } from '../../core/findings/outcome.ts';
import type { Target } from '../../core/run.ts';
import { verifyFor } from '../../core/selection/verify.ts';
import { isAncestor, peelToCommits } from '../../git/objects.ts';
import { maskSecrets } from '../../secrets/find.ts';
import { allLines } from '../../secrets/mask.ts';
import { type Look, latestLooksAmong, readLooks } from '../../state/history.ts';
import { withoutBookkeeping } from '../change/bookkeeping.ts';
import { type Change, readNetDiff } from '../change/change.ts';
import type { Evaluation } from '../evaluate.ts';
import type { Session } from '../session.ts';
import { policyKey } from './earlier-pushes.ts';

export interface SinceLastLook {
  look: Look;
  /** Its review, with the lines as they are now. */
  earlier: Review;
  /** None if what it saw is no longer in the repository. */
  unseen?: ChangedFile[];
}

export const branchOfLooks = ({ localBranch, destination }: Target): string | undefined => localBranch ?? destination;

export function looksAt({ trialLooks, repository }: Session, target: Target): Map<string, Look> {
  const branch = branchOfLooks(target);
  return trialLooks ?? (branch ? readLooks(repository.store, branch) : new Map());
}

/** The branch's own looks, and those that blocked one of its commits under another name or before a rewind. */
function looksBearingOn(session: Session, target: Target, { range }: Change): Map<string, Look> {
  const looks = new Map(looksAt(session, target));
  if (session.trialLooks) return looks;
  const commits = range.commits.map(({ oid }) => oid);
  for (const [reviewer, look] of latestLooksAmong(session.repository.store, commits)) {
    const own = looks.get(reviewer);
    // A look of its own that is on no commit here is from before an amend, and so the later word if it blocked.
    const ownIsLater =
      own && (commits.includes(own.tip) ? commits.indexOf(own.tip) >= commits.indexOf(look.tip) : own.blocked);
    if (look.blocked && !ownIsLater) looks.set(reviewer, look);
  }
  return looks;
}

export const buildsOnEarlierReviews = ({ options, policy }: Session, { destination }: Target): boolean =>
  !options.fresh && verifyFor(policy, destination) !== 'all';

/** A range that the user names is judged by itself; and once a push has gone through, its findings are closed. */
async function isOpen({ repository }: Session, target: Target, { range }: Change, look: Look): Promise<boolean> {
  if (look.base === range.base) return true;
  if (target.explicitRange !== undefined || look.tip === range.base) return false;
  return !(await isAncestor(repository.git, look.tip, range.base));
}

/** Who blocked code that is still here, and is no longer picked by the same rules, as after a reworded commit. */
export async function droppedObjectors(
  session: Session,
  target: Target,
  change: Change,
  picked: readonly string[],
): Promise<string[]> {
  const isChanged = (path: string) => change.files.some((file) => file.path === path);
  const objectors: string[] = [];
  for (const [reviewer, look] of looksBearingOn(session, target, change)) {
    const { verdict, findings } = look.review;
    if (
      (verdict !== 'REJECT' && !look.blocked) ||
      picked.includes(reviewer) ||
      look.policy !== policyKey(session.policy)
    )
      continue;
    const isStillHere = findings.length === 0 || findings.some(({ file }) => pathReadings(file).some(isChanged));
    const isDefined = session.policy.reviewers.some(({ id }) => id === reviewer);
    if (isStillHere && isDefined && (await isOpen(session, target, change, look))) objectors.push(reviewer);
  }
  return objectors;
}

/** Tells, for a reviewer, what it last said of this branch and what it has not seen. Most share one look, which is read once. */
export function lastLookFinder(
  session: Session,
  evaluation: Evaluation,
): (reviewer: string) => Promise<SinceLastLook | undefined> {
  const { git } = session.repository;
  const { target, change, reviewable } = evaluation;
  const looks = looksBearingOn(session, target, change);
  const comparisons = new Map<string, ReturnType<typeof compare>>();

  async function diff(base: string, tip: string): Promise<ChangedFile[]> {
    const { files } = await withoutBookkeeping(session, await readNetDiff(session, base, tip));
    return maskSecrets(files, change.masked, allLines(files));
  }

  async function compare(look: Look): Promise<{ step: ChangedFile[]; unseen?: ChangedFile[] } | undefined> {
    const { base, tip, leftOut } = look;
    const { range } = change;
    if (!(await isOpen(session, target, change, look))) return undefined;
    const [tipExists, baseExists] = await peelToCommits(git, [tip, base]);
    if (!tipExists || (!baseExists && base !== session.repository.emptyTree)) return { step: [] };
    const [seen, step] = await Promise.all([diff(base, tip), diff(tip, range.tip)]);
    const wasLeftOut = new Set(leftOut);
    return {
      step,
      unseen: unseenChanges(
        reviewable,
        seen.filter(({ path }) => !wasLeftOut.has(path)),
        step,
      ),
    };
  }

  return async (reviewer) => {
    const look = looks.get(reviewer);
    if (!look) return undefined;
    const key = JSON.stringify([look.base, look.tip, look.leftOut]);
    if (!comparisons.has(key)) comparisons.set(key, compare(look));
    const comparison = await comparisons.get(key);
    return comparison && { look, earlier: followChanges(look.review, comparison.step), unseen: comparison.unseen };
  };
}
