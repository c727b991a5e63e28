// Brings the open findings of earlier releases into today's ledger, once.

import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { entryId } from '../../findings/entries.ts';
import type { Finding } from '../../findings/finding.ts';
import { pathReadings, place } from '../../findings/grounding.ts';
import { groundsOf, objectionId, objectionIn, type Review } from '../../findings/outcome.ts';
import { isAncestor, peelToCommits, readFiles } from '../../git/objects.ts';
import type { Span } from '../../git/range.ts';
import { readBranches } from '../../git/refs.ts';
import type { Git } from '../../git/repository.ts';
import type { Project } from '../../policy/policy.ts';
import { maskSecrets } from '../../secrets/find.ts';
import { digest } from '../../system/digest.ts';
import { decodeSource } from '../../system/encoding.ts';
import { listFolder, remove } from '../../system/files.ts';
import { storedFormat } from '../../system/stored.ts';
import { unlessUserError } from '../../system/user-error.ts';
import { readWork } from './open.ts';
import type { KeptFinding, Work } from './rule.ts';
import { type Ledger, ledgerFolder, ledgerKey, readLedger, saveFinding } from './store.ts';
import { keep, type Raised, resolver } from './update.ts';

/** Version 1 kept each reviewer's last review by branch, in `looks`, and by commit, in `commits`. */
interface Look extends Span {
  review: Review;
  blocked?: boolean;
}

interface OldReview extends Look {
  reviewer: string;
  /** Set for the last review of a branch that still exists. */
  branch?: { name: string; tip: string };
}

/** Version 2 kept a file a finding, as today. */
interface OldFinding extends Raised, Pick<KeptFinding, 'raisedAt' | 'tip'> {
  fault: Pick<KeptFinding, 'base' | 'branch' | 'commits'> & {
    files: { path: string }[];
    lines: { side: 'added' | 'removed'; hash: string; isQuoted: boolean }[];
  };
  resolutions: { tips: string[]; base: string }[];
  closedBy?: NonNullable<KeptFinding['lifted']>['by'];
}

const LOOKS = storedFormat<[reviewer: string, Look][]>(1);
const OLD_FINDING = storedFormat<OldFinding>(2);

/** The ledger, with whatever an earlier release left in it migrated. */
export async function readMigratedLedger(project: Project, trunk: string | undefined): Promise<Ledger> {
  const { store } = project.repository;
  if (['looks', 'commits'].some((folder) => existsSync(join(store, folder)))) await migrateLooks(project, trunk);
  try {
    if (existsSync(join(store, 'ranges'))) remove(join(store, 'ranges'));
  } catch {
    // That folder only saved calls, so it does no harm where it cannot be removed.
  }
  const ledger = readLedger(store);
  if (ledger.damaged.length === 0) return ledger;
  const unsaved: KeptFinding[] = [];
  const migrated = new Set<string>();
  for (const path of ledger.damaged) {
    const old = OLD_FINDING.read(path);
    // A damaged warning of version 2 stopped nothing then, and stops nothing now.
    if (!old && basename(path).startsWith('warns-')) migrated.add(path);
    if (!old) continue;
    const kept = await fromVersion2(project, old);
    migrated.add(path);
    if (saveFinding(store, kept)) remove(path);
    else unsaved.push(kept);
  }
  const { findings, damaged } = readLedger(store);
  return { findings: [...findings, ...unsaved], damaged: damaged.filter((path) => !migrated.has(path)) };
}

async function fromVersion2(project: Project, old: OldFinding): Promise<KeptFinding> {
  const { id, reviewer, folder, finding, code, summary, verdict, raisedAt, tip, fault, resolutions, closedBy } = old;
  const paths = fault.files.map(({ path }) => path);
  const quoted = fault.lines.filter(({ isQuoted }) => isQuoted);
  const rejected = await workAt(project, tip, fault.base);
  const unnamed = {
    ...{ id, reviewer, folder, finding, code, summary, verdict, raisedAt, tip },
    raisedOn: tip,
    base: fault.base,
    branch: fault.branch,
    commits: fault.commits.map(({ oid, author }) => ({ oid, author })),
    patches: rejected ? [rejected.facts.edits] : [],
    files: finding && paths.includes(finding.file) ? [finding.file] : [...paths, ...(finding ? [finding.file] : [])],
    quoted: (quoted.length > 0 ? quoted : fault.lines).map(({ side, hash }) => (side === 'added' ? '+' : '-') + hash),
    fixes: [],
    lifted: closedBy && { by: closedBy },
  };
  const fixed = resolutions.flatMap(({ tips, base }) => tips.map((each) => ({ tip: each, base })));
  return withFixes(project, { ...unnamed, key: ledgerKey(unnamed) }, fixed);
}

/** `undefined` if git has pruned the commit. */
const workAt = (project: Project, tip: string, base: string) =>
  unlessUserError(() => readWork(project, tip, base === project.repository.emptyTree ? [] : [base]));

async function withFixes(project: Project, kept: KeptFinding, fixed: readonly Span[]): Promise<KeptFinding> {
  let resolved = kept;
  for (const { base, tip } of fixed) {
    const work = await workAt(project, tip, base);
    if (work) resolved = await resolver(project, work)(resolved);
  }
  return resolved;
}

async function migrateLooks(project: Project, trunk: string | undefined): Promise<void> {
  const { git, store } = project.repository;
  const branches = [...(await readBranches(git)).local].map(([ref, tip]) => ({
    name: ref.slice('refs/heads/'.length),
    tip,
  }));
  const readLooks = (folder: string) =>
    listFolder(join(store, folder)).flatMap((file): OldReview[] => {
      const looks = LOOKS.read(join(store, folder, file));
      if (!looks && file.endsWith('.json')) {
        // In the ledger's folder its damage is reported.
        mkdirSync(ledgerFolder(store), { recursive: true });
        renameSync(join(store, folder, file), join(ledgerFolder(store), `earlier-${file}`));
      }
      const branch = branches.find(({ name }) => file === `${digest(name).slice(0, 32)}.json`);
      return looks?.map(([reviewer, look]) => ({ ...look, reviewer, branch })) ?? [];
    });
  const byBranch = readLooks('looks');
  const isNew = (old: OldReview) => !byBranch.some(({ tip, reviewer }) => tip === old.tip && reviewer === old.reviewer);
  const all = [...byBranch, ...readLooks('commits').filter(isNew)];

  let isSaved = true;
  for (const old of all.filter(({ blocked, branch, review }) => blocked || (branch && review.findings.length > 0))) {
    for (const kept of await fromVersion1(project, old, all, trunk)) isSaved = saveFinding(store, kept) && isSaved;
  }
  if (isSaved) for (const folder of ['looks', 'commits', 'passes', 'views']) remove(join(store, folder));
}

async function fromVersion1(
  project: Project,
  old: OldReview,
  all: OldReview[],
  trunk?: string,
): Promise<KeptFinding[]> {
  const { git } = project.repository;
  const [existing] = await peelToCommits(git, [old.tip]);
  // If git has pruned the commit, its branch holds what became of it.
  const tip = existing ?? old.branch?.tip;
  const holders = tip ? await git.lines(['for-each-ref', '--format=%(refname)', '--contains', tip]) : [];
  if (!tip || (!old.branch && holders.length === 0)) return [];
  const work = await workAt(project, tip, trunk && !(await isAncestor(git, tip, trunk)) ? trunk : old.base);
  if (!work) return [];

  const passed: OldReview[] = [];
  for (const later of all.filter(({ reviewer, blocked }) => old.blocked && reviewer === old.reviewer && !blocked))
    if (later.tip !== tip && (await isAncestor(git, tip, later.tip))) passed.push(later);
  // That release closed a finding once its push had gone through.
  const wasPushed = old.blocked && holders.some((ref) => ref.startsWith('refs/remotes/'));
  const findings = await keep(project, work, work, await raisedIn(git, old, work), old.branch?.name);
  return Promise.all(
    findings.map((kept) => {
      const fixed = passed
        .filter(({ review }) => !review.findings.some(({ description }) => description === kept.finding?.description))
        .map((later) => ({ base: work.base, tip: later.tip }));
      return wasPushed && fixed.length === 0
        ? { ...kept, lifted: { by: 'override' as const } }
        : withFixes(project, kept, fixed);
    }),
  );
}

async function raisedIn(git: Git, { reviewer, review, blocked }: OldReview, work: Work): Promise<Raised[]> {
  const blobs = await readFiles(
    git,
    work.tip,
    review.findings.flatMap(({ file }) => pathReadings(file)),
  );
  const commit = {
    changed: new Map(work.files.map((file) => [file.path, file])),
    read: (path: string) => (blobs.has(path) ? decodeSource(blobs.get(path) as Buffer) : undefined),
  };
  const placed = await maskSecrets(
    review.findings.map((finding) => ({ reviewer, finding, place: place(finding, commit) })),
  );
  const grounds = groundsOf(review);
  const verdict = objectionIn(review);
  const common = { reviewer, summary: review.summary };
  const raised = placed.map((each, index) => ({
    ...common,
    id: entryId(each),
    finding: { ...each.finding, file: each.place.file, line: each.place.line },
    code: each.place.code,
    verdict: grounds.includes(review.findings[index] as Finding) ? verdict : undefined,
  }));
  return blocked && grounds.length === 0
    ? [...raised, { ...common, id: objectionId(reviewer, review), verdict }]
    : raised;
}
