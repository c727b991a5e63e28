// What a push would say, worked out by the same stages with no model call. `status`, `findings`, `reply` and `fix` ask here.

import type { Target } from '../change/targets/target.ts';
import { applyWaivers, type Entry } from '../findings/entries.ts';
import { squeeze } from '../findings/waivers.ts';
import { peelToCommits, readFiles } from '../git/objects.ts';
import { authorshipOfEdits } from '../git/range.ts';
import { currentBranch } from '../git/refs.ts';
import type { Repository } from '../git/repository.ts';
import { ancestryOf, entriesOf, type ListedFinding, type Listing, NOT_ASKED } from '../memory/ledger/open.ts';
import type { KeptFinding } from '../memory/ledger/rule.ts';
import { listRuns, runsOf } from '../memory/runs.ts';
import { awaitingCommit } from '../memory/waivers.ts';
import type { Project } from '../policy/policy.ts';
import { verifyFor } from '../policy/selection/verify.ts';
import type { PushStatus } from '../report/status.ts';
import { decodeSource } from '../system/encoding.ts';
import { memoize } from '../system/memoize.ts';
import { unlessUserError } from '../system/user-error.ts';
import { type Context, contextIn } from './context.ts';
import { contextFor } from './folder-policies.ts';
import { isUnknown, openHistory } from './named-findings.ts';
import { takesPartIn, weighOpen } from './open-findings.ts';
import { fromEnvironment, nextPush, sameEdits } from './request.ts';
import { judge, prepare } from './review.ts';
import { runOf } from './run-of.ts';
import { measure } from './stages/measure.ts';
import { type Assignment, callsToMake } from './stages/plan.ts';
import { type Change, read } from './stages/read.ts';
import { refuseIfTooLarge } from './stages/refuse.ts';

/** What a push of this branch would do now. Those who have yet to be asked count with their open findings alone. */
export async function pushStatus(shared: Context): Promise<PushStatus> {
  const started = new Date();
  const { offline } = fromEnvironment(shared.repository.env);
  const request = { target: await nextPush(shared), isPush: true, publish: shared.policy.receipts.publish };
  const measured = await measure(shared, request.target);
  const refusal = await refuseIfTooLarge(shared, request, measured, started);
  if (refusal) return { run: refusal, unreviewed: [], findings: [] };

  const { context, planned: full } = await prepare(shared, { ...request, noFetch: offline }, measured);
  const toAsk = full.assignments.filter((each) => callsToMake(shared.repository.store, {}, each).length > 0);
  const assignments = full.assignments.map(
    (each): Assignment =>
      toAsk.includes(each)
        ? { reviewer: each.reviewer, open: each.open, kind: 'settled', review: NOT_ASKED, source: 'ledger' }
        : each,
  );
  const planned = { ...full, assignments };
  const decided = await judge(context, { ...request, offline: true }, planned);
  const run = await runOf(context, request, planned, decided, started);

  return {
    run: { ...run, uncommittedWaivers: await awaitingCommit(context.repository, measured.range, run.entries) },
    unreviewed: toAsk.map(({ reviewer }) => reviewer),
    findings: await listed(context, request.target, planned.change),
  };
}

/** Every finding in the ledger, as it applies to a target. */
export async function findingsOn(shared: Context, target: Target): Promise<Listing> {
  const request = { target, isPush: !target.isUncommitted, noFetch: fromEnvironment(shared.repository.env).offline };
  const change = await read(shared, request, await measure(shared, request.target));
  return { findings: await listed(await contextFor(shared, change), target, change), damaged: change.ledger.damaged };
}

/** The same for this branch. A finding that was raised on its uncommitted edits is held against those. */
export async function findingsHere(context: Context): Promise<Listing> {
  const { git, store } = context.repository;
  const [[head], branch] = await Promise.all([peelToCommits(git, ['HEAD']), currentBranch(git)]);
  const committed = head ? await findingsOn(context, await nextPush(context)) : undefined;
  const onEdits = authorshipOfEdits(head);
  const isOnEdits = ({ kept, state }: ListedFinding) =>
    state === 'elsewhere' && kept.commits.some(({ author }) => author === onEdits);
  const run =
    committed?.findings.some(isOnEdits) !== false &&
    runsOf(listRuns(store).runs, branch).find(({ target }) => target.isUncommitted);
  if (!run) return committed ?? { findings: [], damaged: [] };

  const edits = await sameEdits(context, run.target);
  const uncommitted = await findingsOn(context, edits);
  const elsewhere = new Set(
    (committed?.findings.filter(isOnEdits) ?? uncommitted.findings).map(({ kept }) => kept.key),
  );
  const findings = [
    ...(committed?.findings.filter(({ kept }) => !elsewhere.has(kept.key)) ?? []),
    ...uncommitted.findings.filter(({ kept }) => elsewhere.has(kept.key)).map((each) => ({ ...each, edits })),
  ];
  return { ...uncommitted, findings };
}

async function listed(
  { policy, repository: { git } }: Project,
  target: Target,
  { ledger, waivers }: Change,
): Promise<ListedFinding[]> {
  const weighed = weighOpen(policy, ledger.open, waivers);
  const blocking = new Set(verifyFor(policy, target.destination) === 'none' ? [] : weighed.blocking);
  const idsIn = (entries: Entry[]) =>
    new Set(entries.flatMap(({ findings }) => findings.map(({ finding }) => finding.id)));
  const waived = idsIn(weighed.entries.filter(({ waiver }) => waiver?.state === 'active'));
  const hard = { ...weighed.decision, triggers: weighed.decision.triggers.filter(({ waivable }) => !waivable) };
  const isFinal = takesPartIn(hard, weighed.entries);
  const liftedState = ({ lifted }: KeptFinding) =>
    lifted && (lifted.by === 'override' || lifted.by === 'trust' ? 'overridden' : 'closed');
  const open = ledger.open.map((each): ListedFinding => {
    const state = blocking.has(each)
      ? 'blocks'
      : waived.has(each.kept.id)
        ? 'waived'
        : (liftedState(each.kept) ?? 'warns');
    return { ...each, state, isFinal: isFinal(each) };
  });

  const { contains } = ancestryOf(git, target.tip);
  const textOf = memoize(async (path) =>
    squeeze(decodeSource((await readFiles(git, target.tip, [path])).get(path) ?? Buffer.alloc(0))),
  );
  /** The work does not bring the finding, so if the tip has its code, that came with merged work. */
  async function stateOf(kept: KeptFinding): Promise<ListedFinding['state']> {
    const { finding, code, quoted, fixes, raisedOn, lifted } = kept;
    if (lifted?.by === 'withdrawn') return 'closed';
    if (ledger.states.get(kept.key) === 'resolved') return 'resolved';
    const quotesCode = finding && code && quoted.some((edit) => edit.startsWith('+'));
    const isMerged = quotesCode ? (await textOf(finding.file)).includes(squeeze(code)) : await contains(raisedOn);
    if (fixes.length > 0 && (isMerged || (await contains(raisedOn)))) return 'resolved';
    if (!isMerged) return 'elsewhere';
    const [entry] = applyWaivers(entriesOf([kept]), waivers);
    return entry?.waiver?.state === 'active' ? 'waived' : (liftedState(kept) ?? 'on-default-branch');
  }
  const others: ListedFinding[] = [];
  for (const kept of ledger.findings.filter(({ key }) => ledger.states.get(key) !== 'open'))
    others.push({ kept, finding: kept.finding, state: await stateOf(kept) });
  return [...open, ...others];
}

/** The runs and findings that this clone knows, after fetching CI's if one of these names is not among them. */
export async function historyWith(repository: Repository, names: readonly string[]) {
  const history = await openHistory(repository);
  if (names.some((name) => isUnknown(history, name)))
    await unlessUserError(async () => findingsHere(await contextIn(repository)));
  return history;
}
