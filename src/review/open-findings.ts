// What the ledger holds against a change, and what the gate makes of it before anybody is asked.

import { posix } from 'node:path';
import { applyWaivers, type Entry, entriesAsGiven, type Waivers } from '../findings/entries.ts';
import { canObject } from '../findings/finding.ts';
import { type ChangedFile, pathsOf } from '../git/changed-file.ts';
import { authorshipOf } from '../git/range.ts';
import type { Git } from '../git/repository.ts';
import { readMigratedLedger } from '../memory/ledger/migrate.ts';
import {
  applyLedger,
  type OpenFinding,
  outcomesOf,
  readWork,
  type TipLedger,
  withLifts,
} from '../memory/ledger/open.ts';
import { type KeptFinding, makesQuote, type WorkPart } from '../memory/ledger/rule.ts';
import { damageText, mayConcern, setAside } from '../memory/ledger/store.ts';
import { type Raised, takeIn } from '../memory/ledger/update.ts';
import { markAdvisory } from '../policy/advisory.ts';
import { applyGate, blockers, blockingEntries, type Decision } from '../policy/gate.ts';
import type { Policy, Project } from '../policy/policy.ts';
import { verifyFor } from '../policy/selection/verify.ts';
import type { Receipts } from '../receipts/find.ts';
import { shortHash } from '../system/digest.ts';
import { groupBy } from '../system/group-by.ts';
import { once } from '../system/memoize.ts';
import { UserError } from '../system/user-error.ts';
import type { Request } from './request.ts';

/** Reads the ledger for a target, with what others have published about the same work. */
export async function ledgerFor(
  project: Project,
  { target, reply }: Pick<Request, 'target' | 'reply'>,
  change: WorkPart,
  receipts: Receipts | undefined,
): Promise<TipLedger> {
  const { git, store } = project.repository;
  const work = once(() => readWork(project, target.tip, target.merged ?? [], change));
  const own = await readMigratedLedger(project, target.trunk);
  const published = (await receipts?.findingsOn(async () => (await work()).facts)) ?? [];
  const ledger = await applyLedger(git, target.tip, takeIn(store, own, published), work);

  const authors = new Set(change.commits.map(authorshipOf));
  const open = ledger.open.map(({ kept, finding }) => ({
    kept,
    finding: finding && { ...finding, earlier: !kept.commits.some(({ author }) => authors.has(author)) || undefined },
    reply: reply?.ids.includes(kept.id) ? reply.text : undefined,
  }));
  return { ...ledger, open };
}

/** A damaged entry may have held a rejection. It stops the work that it may be about, and only `--fresh` on that work sets it aside. */
export async function stopAtDamage(
  policy: Policy,
  { target, fresh, override }: Pick<Request, 'target' | 'fresh' | 'override'>,
  ledger: TipLedger,
): Promise<void> {
  if (ledger.damaged.length === 0 || verifyFor(policy, target.destination) === 'none') return;
  const { facts } = await ledger.work();
  const damaged = ledger.damaged.filter((path) => mayConcern(path, facts));
  if (fresh) damaged.forEach(setAside);
  else if (damaged.length > 0 && !override) {
    const hint = 'It may be about this work. `review run --fresh` reviews that again, and sets the file aside.';
    throw new UserError(...damaged.map((path) => ({ message: damageText(path), hint })));
  }
}

/** The gate's answer to the open findings alone. */
export function weighOpen(policy: Policy, open: readonly OpenFinding[], waivers: Waivers) {
  const outcomes = markAdvisory(outcomesOf(open), policy);
  const codes = new Map(open.map(({ kept }) => [kept.id, kept.code]));
  const entries = withLifts(
    applyWaivers(
      entriesAsGiven(outcomes, ({ id = '' }) => codes.get(id)),
      waivers,
    ),
    open,
  );
  const decision = applyGate(policy.gate, { outcomes, entries });
  return { entries, decision, blocking: open.filter(takesPartIn(decision, entries)) };
}

/** Tells which kept findings take part in a block. One that only lies in a blocking entry, such as a question, does not. */
export function takesPartIn(decision: Decision, entries: readonly Entry[]): (each: { kept: Raised }) => boolean {
  const objectors = blockers(decision).flatMap(({ reviewers }) => reviewers);
  const blocking = new Set(
    blockingEntries(decision, entries).flatMap((entry) =>
      entry.findings.flatMap(({ reviewer, finding }) =>
        canObject(finding) ? [`${reviewer} ${finding.id ?? entry.id}`] : [],
      ),
    ),
  );
  return ({ kept: { reviewer, id, finding } }) =>
    finding ? blocking.has(`${reviewer} ${id}`) : objectors.includes(reviewer);
}

/**
 * The findings that their reviewer has to answer for, picked or not: those that block, those that the author argues
 * against, and warnings whose quoted lines this change takes away.
 */
export async function dueFindings(policy: Policy, ledger: TipLedger, files: readonly ChangedFile[], waivers: Waivers) {
  if (ledger.open.length === 0) return [];
  const { facts } = await ledger.work();
  const blocking = new Set(weighOpen(policy, ledger.open, waivers).blocking);
  const changed = new Set(files.flatMap(pathsOf));
  const mayBeFixed = ({ kept, finding }: OpenFinding) =>
    !kept.lifted && kept.quoted.length > 0 && !makesQuote(kept, facts.all) && changed.has(finding?.file ?? '');
  return ledger.open.filter((each) => blocking.has(each) || each.reply !== undefined || mayBeFixed(each));
}

/**
 * Gives a hash of all that could change a reviewer's mind about a finding: the work, the files that the finding names,
 * and the reviewer's own briefing. While that stays, asking again would only be a new throw of the dice.
 */
export function judgements(git: Git, tip: string, ledger: TipLedger) {
  const blobsByName = once(async () => {
    const listing = await git.text(['ls-tree', '-r', '-z', '--full-tree', tip]);
    return groupBy([...listing.matchAll(/\w+\t([^\0]+)/g)], ([, path = '']) => posix.basename(path));
  });
  return async ({ key, finding }: KeptFinding, briefing: string): Promise<string> => {
    const text = [finding?.file, finding?.description, finding?.recommendation, finding?.quote].join(' ');
    const [{ facts }, blobs] = await Promise.all([ledger.work(), blobsByName()]);
    const names = new Set(text.match(/[\p{L}\p{N}_.-]*[\p{L}\p{N}]/gu));
    return shortHash([key, facts.edits, briefing, [...names].map((name) => blobs.get(name)?.map(([line]) => line))]);
  };
}
