import type { Target } from '../../change/targets/target.ts';
import { confidenceIn } from '../../findings/entries.ts';
import { groundsOf, isSkippedByAll, type Outcome, objectionId, objectionIn } from '../../findings/outcome.ts';
import type { Repository } from '../../git/repository.ts';
import type { OpenFinding } from '../../memory/ledger/open.ts';
import type { KeptFinding } from '../../memory/ledger/rule.ts';
import { pruneLedger, saveFinding } from '../../memory/ledger/store.ts';
import { carried, keep, markOverridden, type Raised, resolver } from '../../memory/ledger/update.ts';
import { branchAround } from '../../memory/record.ts';
import { repeatsLatest, saveRecord } from '../../memory/record-store.ts';
import { type FindingNote, overrideIn, passedBy, type Run, restsOnReceipt } from '../../memory/run.ts';
import { saveRun } from '../../memory/runs.ts';
import { notePush } from '../../memory/unread.ts';
import { awaitingCommit, notCommittedText } from '../../memory/waivers.ts';
import { withoutAdvice } from '../../policy/advisory.ts';
import type { Policy, Project } from '../../policy/policy.ts';
import { verifyFor } from '../../policy/selection/verify.ts';
import { rangeOf } from '../../report/missing.ts';
import { shortHash } from '../../system/digest.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Context } from '../context.ts';
import { takesPartIn } from '../open-findings.ts';
import { recordConcerns } from '../record-concerns.ts';
import { recordOf } from '../record-of.ts';
import type { Request } from '../request.ts';
import type { Decided } from './decide.ts';
import type { Planned } from './plan.ts';

const CI_UNTOLD =
  "CI still has this finding, as it hears of a reply only from a listed signer's receipt. To pass there, commit a waiver.";

type Publishing = Pick<Request, 'remote' | 'offline' | 'isPush' | 'waivers'>;

/** Stores what later reviews need: the findings, the review record, and the run itself, which it returns completed. */
export async function record(
  context: Context,
  request: Publishing & Pick<Request, 'target' | 'only' | 'publish' | 'isUnattended'>,
  { planned, decided, run }: { planned: Planned; decided: Decided; run: Run },
): Promise<Run> {
  const { store } = context.repository;
  const { target } = request;
  const { skipped } = planned.selected;
  if (request.isPush && !passedBy(run)) {
    run.uncommittedWaivers = await awaitingCommit(context.repository, planned.change.range, run.entries);
    if (run.uncommittedWaivers) run.notices.push(notCommittedText(run.uncommittedWaivers));
  }
  if (skipped && planned.change.range.commits.length === 0) {
    // A tag brings no commit, but a secret in its message may be waived or overridden, which takes a record.
    if (run.entries.length > 0) saveRun(store, run);
    return run;
  }

  if (verifyFor(context.policy, target.destination) !== 'none') {
    const update = await updateLedger(context, target, planned, decided);
    if (!update.isSaved) run.notices.push(`The findings could not be kept in ${store}.`);
    run.blockingFindings = update.blocking.map(({ key }) => key);
    Object.assign(run, forStats(planned, decided, update));
    const made = await recordOf(context.policy, request, planned, decided, update);
    const isWorthKeeping = made.reviewers.length > 0 || (!made.shortfall && !restsOnReceipt(run));
    const isNews = isWorthKeeping && !repeatsLatest(store, made, target);
    const publishes = request.publish && !target.isFix;
    if (isNews || publishes) made.branch = await branchAround(context.repository, planned.change.range, target.trunk);
    if (isNews) saveRecord(store, made, target);
    if (publishes) {
      run.draft = { record: made, findings: [...update.open, ...update.resolved] };
      Object.assign(run, await publishOutcome(context, request, run));
    }
    const isUntold = !run.draft || run.unpublished !== undefined;
    if (isUntold && update.resolved.some(({ isPublished, lifted }) => isPublished && lifted))
      run.notices.push(CI_UNTOLD);
  }
  if (!skipped) run.notices.push(...(await recordConcerns(context, request, planned.change, run)));
  if (!saveRun(store, run)) run.notices.push(`This run could not be recorded in ${store}.`);
  return run;
}

/** Publishes the receipt of a run, if one is wanted. Gives the run with what came of that. */
export const publishOutcome = async (context: Project, request: Publishing, run: Run): Promise<Run> =>
  run.draft ? (await import('../../receipts/sign-run.ts')).publishRun(context, request, run) : run;

/** Notes that a push went: what the user's choice let through is overridden, and what lacks a verdict is read next time. Returns notices. */
export async function recordPush(repository: Repository, run: Run): Promise<string[]> {
  const by = passedBy(run);
  if (by === 'override' || by === 'trust')
    markOverridden(repository.store, run.blockingFindings ?? [], { by, reason: overrideIn(run) });
  // A change that was let through for its size would be refused again at every push.
  const isMissing = (each: Outcome) => each.kind === 'missing' && each.cause !== 'over-limit';
  const isUnread = withoutAdvice(run.outcomes).some(isMissing) || isSkippedByAll(run.outcomes);
  if (run.skipped || (await notePush(repository, run.target, isUnread))) return [];
  return [
    `These commits went without a verdict, and that could not be noted in ${repository.store}. No later push will read them, so review them with \`review run --diff ${rangeOf(run)}\`.`,
  ];
}

interface LedgerUpdate {
  /** The findings that are open on this tip now, those among them that block, and those that this run closed. */
  open: KeptFinding[];
  blocking: KeptFinding[];
  resolved: KeptFinding[];
  isSaved: boolean;
}

/** What each reviewer cost, and what this run made of its findings. One that a second opinion refuted counts as withdrawn. */
function forStats(
  { change: { ledger } }: Planned,
  { usageByReviewer, entries }: Decided,
  { open, blocking, resolved }: LedgerUpdate,
): Partial<Run> {
  const notes = (state: FindingNote['state'], findings: KeptFinding[]) =>
    findings.map(({ key, reviewer }) => ({ key: shortHash(key), reviewer, state }));
  const waived = new Set(entries.filter(({ waiver }) => waiver?.state === 'active').map(({ id }) => id));
  const isWithdrawn = ({ lifted }: KeptFinding) => lifted?.by === 'withdrawn' || lifted?.by === 'refuted';
  const [fixed, accepted] = [resolved.filter((kept) => !isWithdrawn(kept)), open.filter(({ id }) => waived.has(id))];
  // The review inside `review fix` counts for nothing until the branch has that fix, and by then the finding is resolved.
  const fixedBefore = ledger.findings.filter(
    (kept) => ledger.states.get(kept.key) === 'resolved' && !isWithdrawn(kept),
  );
  return {
    reviewerCosts: Object.entries(usageByReviewer).flatMap(([id, { calls, costUsd }]) =>
      calls > 0 ? [{ id, calls, costUsd }] : [],
    ),
    findingNotes: [
      ...notes('open', blocking),
      ...notes('fixed', fixed),
      ...notes('waived', accepted),
      ...notes('withdrawn', [...open, ...resolved].filter(isWithdrawn)),
      ...notes('fixed', fixedBefore),
    ],
  };
}

async function updateLedger(
  project: Project,
  target: Target,
  planned: Planned,
  decided: Decided,
): Promise<LedgerUpdate> {
  const { change, assignments } = planned;
  const closed = new Set(decided.resolved);
  const stillOpen = change.ledger.open.filter((each) => !closed.has(each));
  const raised = raisedIn(project.policy, decided, stillOpen);
  if (change.ledger.open.length + raised.length === 0) return { open: [], blocking: [], resolved: [], isSaved: true };

  if (raised.length > 0) {
    const findings = change.ledger.findings.filter(({ key }) => change.ledger.states.get(key) === 'unrelated');
    await pruneLedger(project.repository, findings, target.trunk);
  }
  const work = await change.ledger.work();
  const { facts } = work;
  const answered = decided.outcomes.filter(({ kind }) => kind === 'reviewed').map(({ reviewer }) => reviewer);
  const judged = new Set(assignments.flatMap(({ reviewer, shown = [] }) => (answered.includes(reviewer) ? shown : [])));
  const blocks = takesPartIn(decided.decision, decided.entries);
  // Warnings pile up, and one that nobody was asked about stays as it is.
  const toCarry = stillOpen.filter(
    (each) => judged.has(each) || ((blocks(each) || each.kept.lifted) && !each.kept.patches.includes(facts.edits)),
  );
  const asItIsNow = ({ kept, finding }: OpenFinding): Raised => ({
    ...kept,
    finding: finding && { ...finding, id: undefined, earlier: undefined },
  });
  const made = await keep(
    project,
    { ...change.range, files: change.files },
    work,
    [...toCarry.map(asItIsNow), ...raised],
    target.localBranch,
  );
  const updated = new Map(
    toCarry.map((each, index) => [each, carried(each.kept, made[index] as KeptFinding, facts, judged.has(each))]),
  );
  const refuted = refuter(project.policy, decided);
  const open = [...stillOpen.map((each) => updated.get(each) ?? each.kept), ...made.slice(toCarry.length)].map(refuted);

  const withFix = resolver(project, work);
  const resolved = await Promise.all(
    // If the code has changed as well, it may be a fix that convinced the reviewer, and that holds only where it is.
    decided.resolved.map(({ kept, reply }) =>
      reply && kept.patches.includes(facts.edits) ? { ...kept, lifted: { by: 'withdrawn' as const } } : withFix(kept),
    ),
  );
  const unchanged = new Set(stillOpen.map(({ kept }) => kept));
  const saved = [...open.filter((kept) => !unchanged.has(kept)), ...resolved].map((kept) =>
    saveFinding(project.repository.store, kept),
  );
  return { open, blocking: open.filter((kept) => blocks({ kept })), resolved, isSaved: !saved.includes(false) };
}

/** What the reviewers said in this run that the ledger does not have yet. */
function raisedIn({ reviewers }: Policy, { said, entries }: Decided, open: readonly OpenFinding[]): Raised[] {
  const byReviewer = groupBy(
    entries.flatMap(({ id, findings }) => findings.map((each) => ({ ...each, id }))),
    ({ reviewer }) => reviewer,
  );
  return Object.entries(said).flatMap(([reviewer, review]): Raised[] => {
    if (review.unlisted) return [];
    const common = { reviewer, summary: review.summary, folder: reviewers.find(({ id }) => id === reviewer)?.folder };
    const verdict = objectionIn(review);
    const grounds = new Set(groundsOf(review));
    const findings = (byReviewer.get(reviewer) ?? [])
      .filter(({ finding }) => !finding.id)
      .map(({ id, finding, place }) => ({
        ...common,
        id,
        finding: { ...finding, file: place.file, line: place.line },
        code: place.code,
        verdict: grounds.has(finding) ? verdict : undefined,
      }));
    const id = objectionId(reviewer, review);
    const isBare = verdict && grounds.size === 0 && !open.some(({ kept }) => kept.id === id);
    return isBare ? [...findings, { ...common, id, verdict }] : findings;
  });
}

/** Gives a finding as lifted if a second opinion has just refuted its entry. */
function refuter(policy: Policy, { entries }: Decided): (kept: KeptFinding) => KeptFinding {
  const refuted = new Map(
    entries
      .filter(({ confirmation }) => confirmation?.result === 'refuted')
      .flatMap((entry) =>
        entry.findings.map(({ reviewer, finding }) => [`${reviewer} ${finding.id ?? entry.id}`, entry] as const),
      ),
  );
  return (kept) => {
    const entry = refuted.get(`${kept.reviewer} ${kept.id}`);
    if (!entry || kept.lifted) return kept;
    const { model, effort } = entry.confirmation?.answeredBy ?? policy.claude;
    const by = { model, effort, ofTraced: confidenceIn(entry) === 'traced' };
    return { ...kept, lifted: { by: 'refuted', reason: entry.confirmation?.reason, refuter: by } };
  };
}
