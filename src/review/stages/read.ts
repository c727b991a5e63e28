import { readable } from '../../change/diff/readable.ts';
import { findEdit, textsFrom } from '../../change/edits/find-edits.ts';
import { commitDiffs, ownFiles, readNetChange, withoutBookkeeping } from '../../change/net-diff.ts';
import { choosePlans, guardedPlans, listPlans, type Plans } from '../../change/plans/plans.ts';
import { type ChangedFile, type Commit, pathsOf } from '../../git/changed-file.ts';
import { readDiff } from '../../git/diff.ts';
import type { Range } from '../../git/range.ts';
import { type ChangeId, identify } from '../../memory/change-id.ts';
import type { TipLedger } from '../../memory/ledger/open.ts';
import { type ChangeWaivers, readWaivers } from '../../memory/waivers.ts';
import type { Edit } from '../../policy/edit-kinds.ts';
import type { FactSources } from '../../policy/selection/facts.ts';
import type { LeftOut } from '../../policy/selection/ignore.ts';
import type { Receipts } from '../../receipts/find.ts';
import type { Context } from '../context.ts';
import { policyDrift } from '../drift.ts';
import { ledgerFor } from '../open-findings.ts';
import type { Request } from '../request.ts';
import type { Measured } from './measure.ts';

/** Exactly what a push brings, secrets included, and what is already held against it. */
export interface Change extends Plans {
  range: Range;
  /** The id of the tip's tree. */
  tree: string;
  id: ChangeId;
  /** The commit whose conventions judge it. It is no part of the work, which so cannot write its own rules. */
  rulesFrom: string;
  /** The exact net diff. */
  allFiles: ChangedFile[];
  /** The same without what review itself writes, and without what a model cannot use. */
  files: ChangedFile[];
  bookkeeping: LeftOut[];
  /** Those whose messages count: the user's own, without any that only record waivers or concerns. */
  commits: Commit[];
  /** Paths that commits touched and that end up as they were. */
  transient: string[];
  edit: Edit;
  /** The plans as they may pick reviewers. */
  selectingPlans: Pick<FactSources, 'task' | 'version' | 'basePlans'>;
  isPlanCommitted: boolean;
  /** What was asked for, from `--task`. Reviewers get it as they get a plan. */
  requirements?: string;
  waivers: ChangeWaivers;
  ledger: TipLedger;
  /** None where the project has no signers. */
  receipts?: Receipts;
  notices: string[];
}

/** The parts of a request that say which waivers count, and where receipts come from. */
type WaiverChoices = Pick<Request, 'isPush' | 'acceptWaivers' | 'override' | 'waivers'>;
type ReceiptChoices = Pick<Request, 'remote' | 'offline' | 'noFetch'>;

export async function read(
  context: Context,
  request: Pick<Request, 'target' | 'plan' | 'task' | 'reply'> & WaiverChoices & ReceiptChoices,
  measured: Measured,
): Promise<Change> {
  const { target } = request;
  const { range } = measured;
  const [allFiles, candidates, drift, waivers] = await Promise.all([
    readNetChange(context, measured),
    listPlans(context, target.tip),
    policyDrift(context, target.tip),
    waiversFor(context, request, range),
  ]);
  const { files: exact, leftOut: bookkeeping } = await withoutBookkeeping(context, allFiles, request.plan);
  const files = await readable(context.repository.git, exact);
  const { touched, ...history } = await readCommits(context, request, range, allFiles);
  const changed = new Set(allFiles.flatMap(pathsOf));
  const transient = [...new Set([...range.conflicts, ...touched])].filter((path) => !changed.has(path));
  const paths = files.map(({ path }) => path);
  const plans = await choosePlans(context, candidates, { ...target, plan: request.plan }, paths, range.commits);
  const receipts = context.policy.hasSigners
    ? await (await import('../../receipts/find.ts')).openReceipts(context, request)
    : undefined;
  // The audit knows a change by git's plain diff, in which a file that moves out of an ignored place is one entry.
  const isPlain = allFiles.length === measured.files.length || range.conflicts.length > 0;
  return {
    range,
    tree: measured.tree,
    id: identify(isPlain ? allFiles : await readDiff(context.repository.git, range.base, range.tip)),
    rulesFrom: context.policyFrom?.commit ?? target.joins ?? range.base,
    allFiles,
    files,
    bookkeeping,
    ...history,
    transient,
    // What came and went is pushed too, and the net diff does not show it.
    edit: transient.length > 0 ? 'code' : await editOf(context, exact),
    ...plans,
    selectingPlans: await guardedPlans(context, target, plans, files),
    isPlanCommitted: !request.plan && candidates.committed.includes(plans.task?.path ?? ''),
    requirements: request.task?.trim(),
    waivers,
    ledger: await ledgerFor(context, request, { ...range, files }, receipts),
    receipts,
    notices: drift,
  };
}

async function waiversFor(context: Context, request: WaiverChoices, range: Range): Promise<ChangeWaivers> {
  const waivers = await readWaivers(context.repository, range, {
    trusted: context.policyFrom?.commit,
    acceptsAdded: request.acceptWaivers,
    withWorkingTree: !request.isPush,
    isLenient: context.policyFrom !== undefined && request.override !== undefined,
  });
  return { ...waivers, accepted: [...waivers.accepted, ...(request.waivers ?? [])] };
}

async function editOf({ policy, repository }: Context, files: ChangedFile[]): Promise<Edit> {
  return findEdit(files, policy.paths, textsFrom(repository.git));
}

async function readCommits(
  context: Context,
  { plan, target }: Pick<Request, 'plan' | 'target'>,
  range: Range,
  net: ChangedFile[],
) {
  const commits: Commit[] = [];
  const touched: string[][] = [];
  for await (const { commit, diffs } of commitDiffs(context, range.commits, net)) {
    const own = ownFiles(diffs);
    const { files } = await withoutBookkeeping(context, own, plan);
    const isBookkeeping = own.length > 0 && files.length === 0;
    if (!isBookkeeping && !(target.isUncommitted && commit.oid === target.tip)) commits.push(commit);
    touched.push(files.flatMap(pathsOf));
  }
  return { commits, touched: touched.flat() };
}
