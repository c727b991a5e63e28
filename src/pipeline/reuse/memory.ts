import { blockers, blockingEntries } from '../../core/findings/gate.ts';
import { type Review, type Reviewed, reviewOf } from '../../core/findings/outcome.ts';
import { isSecret, reviewersOf } from '../../core/findings/punch-list.ts';
import type { Reviewer } from '../../core/policy.ts';
import { passage, type Run, type Target } from '../../core/run.ts';
import { digest } from '../../core/text/digest.ts';
import {
  type Look,
  latestLooksAmong,
  passesEndingAt,
  saveLooks,
  saveLooksAtCommit,
  savePass,
} from '../../state/history.ts';
import type { Briefs } from '../briefs.ts';
import type { Evaluation } from '../evaluate.ts';
import type { Session } from '../session.ts';
import { lookKeys } from './assignments.ts';
import { gateKey, policyKey } from './earlier-pushes.ts';
import { branchOfLooks, looksAt } from './last-look.ts';

const objects = ({ verdict }: Review) => verdict === 'REJECT' || verdict === 'CONCERNS';

/** A model's review in a run, and where it came from. */
interface Heard {
  reviewer: Reviewer;
  review: Review;
  source: Reviewed['source'] | 'partial';
}

type Seen = Pick<Look, 'base' | 'tip' | 'policy' | 'leftOut'>;

/** Notes who has seen what, for later reviews to build on. */
export function rememberRun(session: Session, evaluation: Evaluation, briefs: Briefs, run: Run): void {
  const { change, ignored, reviewable, target } = evaluation;
  const { store } = session.repository;
  const { base, tip } = change.range;
  const commits = change.range.commits.map(({ oid }) => oid);
  const seen = { base, tip, policy: policyKey(session.policy), leftOut: ignored.map(({ file }) => file.path) };
  const heard = session.policy.reviewers.flatMap((reviewer): Heard[] => {
    const outcome = run.outcomes.find((each) => each.reviewer === reviewer.id);
    const review = outcome && reviewOf(outcome);
    const source = outcome?.kind === 'reviewed' ? outcome.source : 'partial';
    return review && source !== 'rule' && !reviewer.command ? [{ reviewer, review, source }] : [];
  });
  const read = heard.filter(({ source }) => source !== 'earlier-pushes');
  if (read.length > 0) rememberLooks(session, target, briefs, run, seen, read);

  if (passage(run) !== 'gate') noteObjectors(store, commits, read);
  else if (run.outcomes.every(({ kind }) => kind === 'reviewed')) {
    savePass(store, {
      ...seen,
      commits,
      gate: gateKey(session.policy),
      waivers: run.entries.flatMap((entry) =>
        entry.waiver?.state === 'active' && !isSecret(entry) ? [entry.waiver] : [],
      ),
      plan: digest(briefs.plan ?? ''),
      hadCode: reviewable.length > 0,
      reviews: heard.map(({ reviewer, review }) => ({ reviewer: reviewer.id, role: briefs.roleKey(reviewer), review })),
    });
  }
}

function rememberLooks(session: Session, target: Target, briefs: Briefs, run: Run, seen: Seen, read: Heard[]): void {
  const { store } = session.repository;
  const blocking = [
    ...blockers(run.decision).flatMap(({ about, reviewers }) => (about === 'findings' ? reviewers : [])),
    ...blockingEntries(run.decision, run.entries).flatMap(reviewersOf),
  ];
  const looks = looksAt(session, target);
  const atTip = latestLooksAmong(store, [seen.tip]);
  for (const { reviewer, review, source } of read) {
    const last = looks.get(reviewer.id);
    const look = { ...lookKeys(briefs, reviewer), ...seen, review, blocked: blocking.includes(reviewer.id) };
    if (source === 'partial') {
      if (review.verdict === 'REJECT' && last?.review.verdict !== 'REJECT')
        looks.set(reviewer.id, { ...look, role: undefined });
      continue;
    }
    // A look at some other range does not answer what the reviewer holds against the branch.
    const isAside = target.explicitRange !== undefined && last && last.base !== seen.base && objects(last.review);
    if (!isAside) for (const each of [looks, atTip]) each.set(reviewer.id, look);
  }
  if (session.trialLooks) return;
  const branch = branchOfLooks(target);
  if (branch) saveLooks(store, branch, looks);
  saveLooksAtCommit(store, seen.tip, atTip);
}

/** Pieces that passed alone no longer speak for a reviewer who objects to them as a whole. */
function noteObjectors(store: string, commits: string[], read: Heard[]): void {
  const objectors = read.filter(({ review }) => objects(review)).map(({ reviewer }) => reviewer.id);
  if (objectors.length === 0) return;
  for (const pass of passesEndingAt(store, new Set(commits))) {
    savePass(store, { ...pass, objectors: [...new Set([...(pass.objectors ?? []), ...objectors])] });
  }
}
