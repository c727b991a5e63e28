import { namePlans } from '../../change/plans/plans.ts';
import type { Target } from '../../change/targets/target.ts';
import type { OpenFinding } from '../../memory/ledger/open.ts';
import type { Policy } from '../../policy/policy.ts';
import { type Explanation, explain } from '../../policy/selection/explanation.ts';
import { messageOfCommit, sourcesOfFiles } from '../../policy/selection/facts.ts';
import { type LeftOut, type Split, splitByIgnore } from '../../policy/selection/ignore.ts';
import { type Selection, selectInTime } from '../../policy/selection/selection.ts';
import { verifyFor } from '../../policy/selection/verify.ts';
import { maskAll } from '../../secrets/mask.ts';
import { UserError } from '../../system/user-error.ts';
import { dueFindings } from '../open-findings.ts';
import type { Request } from '../request.ts';
import type { Change } from './read.ts';
import type { Secrets } from './scan.ts';

/** Who reviews, and which files. */
export interface Selected extends Split {
  selection: Selection;
  /** The selection in words, with secrets masked. */
  explanation: Explanation;
  leftOut: LeftOut[];
  /** Why no reviewer is asked, whoever was picked. */
  skipped?: string;
  /** The open findings that their reviewers have to answer for. */
  due: OpenFinding[];
}

/** Picks the reviewers by the policy's rules, and adds those who have an open finding to answer for. */
export async function select(
  policy: Policy,
  request: Pick<Request, 'target' | 'task' | 'with' | 'only'>,
  change: Change,
  secrets: Secrets,
): Promise<Selected> {
  const { files, commits, transient, bookkeeping } = change;
  const { explicitRange, destination } = request.target;
  if (explicitRange !== undefined && files.length + bookkeeping.length + secrets.added.length === 0) {
    const message = `No changed files found for diff range ${explicitRange}. Nothing to review.`;
    throw new UserError({ message, hint: 'Check the range: A..B means what B has and A lacks.' });
  }
  const ofFiles = sourcesOfFiles(files);
  const sources = {
    messages: [...commits.map(messageOfCommit), ...(request.task ? [{ source: '--task', text: request.task }] : [])],
    ...ofFiles,
    paths: [...ofFiles.paths, ...transient],
    edit: change.edit,
    hidden: secrets.hidden,
    branch: destination,
    ...change.selectingPlans,
    requested: request.with ?? [],
    only: request.only,
  };
  const byRules = selectInTime(policy, sources);
  const isVerified = verifyFor(policy, destination) !== 'none';
  const due = isVerified ? await dueFindings(policy, change.ledger, files, change.waivers) : [];
  const objects = (id: string) => due.some(({ kept }) => kept.reviewer === id);
  const objectors = byRules.choices
    .filter(({ reviewer, selected, skips }) => objects(reviewer) && (skips || !selected))
    .map(({ reviewer }) => reviewer);
  const selection = objectors.length > 0 ? selectInTime(policy, { ...sources, objectors }) : byRules;

  const split = splitByIgnore(files, policy, selection);
  return {
    ...split,
    selection,
    explanation: maskAll(explain(selection, namePlans(change)), secrets.hidden),
    leftOut: [
      ...split.ignored.map(({ file, rule }) => ({ file: file.path, rule: rule.id, origin: rule.origin })),
      ...bookkeeping,
      ...transient.map((file) => ({ file, rule: 'no-net-change' })),
    ],
    skipped: due.length > 0 ? undefined : whySkipped(policy, request.target, change),
    due,
  };
}

function whySkipped(policy: Policy, target: Target, change: Change): string | undefined {
  if (target.isUncommitted && change.allFiles.length === 0) return `No ${target.label}: nothing to review`;
  if (change.range.commits.length === 0) return 'No new commits: nothing to review';
  if (verifyFor(policy, target.destination) === 'none') return 'Review skipped (verify: none)';
  if (change.files.length > 0) return undefined;
  return change.bookkeeping.length > 0
    ? 'Only waivers or recorded concerns changed: nothing to review'
    : 'No file ends up changed: nothing to review';
}

/** What read, scan and select found, from which the reviews are planned. */
export interface Examined {
  change: Change;
  secrets: Secrets;
  selected: Selected;
}
