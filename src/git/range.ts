import { shortHash } from '../system/digest.ts';
import type { Commit } from './changed-file.ts';
import { headCommit } from './objects.ts';
import type { Git, Repository } from './repository.ts';

/** The two ends of a change. */
export interface Span {
  /** What the tip is compared with: a commit, or the empty tree. */
  base: string;
  tip: string;
}

export interface Range extends Span {
  /** The known commits that the range rests on. */
  bases: string[];
  /** Oldest first. */
  commits: Commit[];
  /** Paths at which the known lines of history conflict. */
  conflicts: string[];
}

interface Listing {
  commits: Commit[];
  /** The parents of those commits that are not among them. */
  boundary: string[];
}

async function listCommits(git: Git, flags: string[], revisions: string[]): Promise<Listing> {
  const format = ['--format=%x00%m %H %P%n%at %ae%n%B', '--no-commit-header', '--encoding=UTF-8'];
  const listing = await git.text(['rev-list', ...flags, ...format, '--stdin'], { input: `${revisions.join('\n')}\n` });
  const commits: Commit[] = [];
  const boundary: string[] = [];
  for (const record of listing.split('\0').slice(1)) {
    const [head = '', author, ...body] = record.split('\n');
    const [mark, oid = '', ...parents] = head.trim().split(' ');
    if (mark === '-') boundary.push(oid);
    else commits.push({ oid, parents, author, message: body.join('\n').trim() });
  }
  return { commits, boundary };
}

/** Reads the latest commits of HEAD, newest first and without merges. */
export const readRecentCommits = async (git: Git, count: number): Promise<Commit[]> =>
  (await listCommits(git, ['--no-merges', `--max-count=${count}`], [await headCommit(git)])).commits;

/** The latest listing is kept, since a push asks about the same commits more than once. */
const latest = new WeakMap<Git, Listing & { tip: string; known: ReadonlySet<string> }>();

/** Lists the commits that `tip` has and none of the `known` commits has, oldest first. */
async function listNewCommits(git: Git, tip: string, known: readonly string[]): Promise<Listing> {
  const last = latest.get(git);
  // It holds again if no commit is known now that was not known then, and all at which it ended still are.
  const isSame =
    last?.tip === tip &&
    last.commits.length > 0 &&
    known.every((oid) => last.known.has(oid)) &&
    last.boundary.every((oid) => known.includes(oid));
  if (isSame) return last;
  const revisions = [tip, ...known.map((oid) => `^${oid}`)];
  const listing = await listCommits(git, ['--topo-order', '--reverse', '--boundary'], revisions);
  latest.set(git, { ...listing, tip, known: new Set(known) });
  return listing;
}

/** Reads all that `tip` has and none of the `known` commits has. */
export async function readRange(repository: Repository, tip: string, known: readonly string[]): Promise<Range> {
  const { commits, boundary } = await listNewCommits(repository.git, tip, known);
  if (commits.length === 0) return { tip, base: tip, bases: [tip], commits, conflicts: [] };
  const bases =
    boundary.length > 1 ? await repository.git.lines(['merge-base', '--independent', ...boundary]) : boundary;
  if (bases.length > 1) return { tip, bases, commits, ...(await mergeBases(repository.git, bases)) };
  return { tip, base: bases[0] ?? repository.emptyTree, bases, commits, conflicts: [] };
}

/** Reads the parents of each commit that a tip has and none of the `known` commits has, oldest first. */
export async function readParents(git: Git, tips: string[], known: string[]): Promise<Map<string, string[]>> {
  const input = `${[...tips, ...known.map((oid) => `^${oid}`)].join('\n')}\n`;
  const lines = await git.lines(['rev-list', '--parents', '--topo-order', '--reverse', '--stdin'], { input });
  return new Map(lines.map((line) => line.split(' ')).map(([commit = '', ...parents]) => [commit, parents]));
}

/** Tells whether `old..tip` is a straight line of commits that none of the `others` has. */
export async function isPlainNewWork(git: Git, tip: string, old: string, others: readonly string[]): Promise<boolean> {
  // If any of `others` has one of these commits, the listing stops before it reaches `old`.
  const { commits } = await listNewCommits(git, tip, [old, ...others]);
  return commits.every(({ parents }) => parents.length === 1) && commits[0]?.parents[0] === old;
}

// Our commits have a fixed author and date, so that the same push gets the same base and finds its earlier reviews.
const FIXED_IDENTITY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'review'],
    [`GIT_${role}_EMAIL`, 'review@localhost'],
    [`GIT_${role}_DATE`, '@0 +0000'],
  ]),
);

/** Makes a commit that no ref points at. The same arguments always give the same id. */
export function writeCommit(git: Git, tree: string, parents: readonly string[], message: string): Promise<string> {
  const flags = ['--no-gpg-sign', '-m', message, ...parents.flatMap((oid) => ['-p', oid])];
  return git.with(FIXED_IDENTITY).text(['commit-tree', ...flags, tree]);
}

/** Turns off custom merge drivers. One such as `ours` would drop a side just as it did in the merge, and hide the loss. */
export async function plainMergeSettings(git: Git): Promise<string[]> {
  const drivers = await git.lines(['config', '--name-only', '--get-regexp', '^merge\\..*\\.driver$'], { allow: [1] });
  return drivers.flatMap((key) => ['-c', `${key}=git merge-file -q %A %O %B`]);
}

/** Merges the known parents mechanically, so that the diff holds only what a person did in the merge. */
async function mergeBases(git: Git, bases: string[]): Promise<Pick<Range, 'base' | 'conflicts'>> {
  const plainMerge = await plainMergeSettings(git);
  const [first = '', ...others] = bases.toSorted();
  let base = first;
  const conflicts: string[] = [];
  for (const other of others) {
    const flags = ['--write-tree', '--allow-unrelated-histories', '-z', '--name-only', '--no-messages'];
    const merged = await git.text([...plainMerge, 'merge-tree', ...flags, base, other], { allow: [1] });
    const [tree = '', ...paths] = merged.split('\0').filter(Boolean);
    conflicts.push(...paths);
    base = await writeCommit(git, tree, [base, other], 'base');
  }
  return { base, conflicts };
}

/** Makes a commit around a tree or blob that a tag points at, so that it can be reviewed like anything else. */
export async function wrapInCommit(git: Git, oid: string, name: string): Promise<string> {
  const [object, type] = (await git.text(['cat-file', '--batch-check'], { input: `${oid}^{}\n` })).split(' ');
  const tree =
    type === 'tree'
      ? object
      : await git.text(['mktree'], { input: `100644 blob ${object}\t${name.replaceAll('/', '-')}\n` });
  return writeCommit(git, tree ?? oid, [], `Content of the tag ${name}`);
}

export const readCommits = async (git: Git, oids: string[]): Promise<Commit[]> =>
  (await listCommits(git, ['--no-walk'], oids)).commits;

/** Names a commit by its author and date, which an amend, a rebase and a cherry-pick keep. */
export const authorshipOf = ({ oid, parents, author = oid }: Commit): string =>
  author === `0 ${FIXED_IDENTITY.GIT_AUTHOR_EMAIL}` ? authorshipOfEdits(parents[0]) : shortHash(author);

/** Names uncommitted edits by the commit under them, as they have no author. */
export const authorshipOfEdits = (head: string | undefined): string => shortHash(['edits', head]);
