// Commits that this clone pushed without a real verdict: offline, past a missing one, or skipped by everyone.
// The remote has them, so they would count as reviewed. Instead the next push that holds one of them reads it.

import { join } from 'node:path';
import type { Target } from '../change/targets/target.ts';
import { isAncestor, peelToCommits } from '../git/objects.ts';
import { readRange } from '../git/range.ts';
import type { Repository } from '../git/repository.ts';
import { listFolder, remove } from '../system/files.ts';
import { memoize } from '../system/memoize.ts';
import { prune, storedFormat } from '../system/stored.ts';
import { unlessUserError } from '../system/user-error.ts';

const MAX_PUSHES = 200;

interface UnreadPush {
  /** Those that no later push has read, oldest first. */
  commits: string[];
  /** The commits that the push rested on. */
  bases: string[];
  /** A damaged note has lost this, and then counts for every destination. */
  destination?: string;
}

const UNREAD = storedFormat<UnreadPush>(2);

const folderIn = (store: string) => join(store, 'unread');

/** Reads the notes. Each is named after the two ends of its push, so git can tell what a damaged one held. */
async function unreadPushes(repository: Repository): Promise<{ path: string; push: UnreadPush }[]> {
  const folder = folderIn(repository.store);
  const notes = [];
  for (const name of listFolder(folder).filter((each) => /^[0-9a-f-]+$/.test(each))) {
    const [path, [tip = '', ...base]] = [join(folder, name), name.split('-')];
    const push = UNREAD.read(path) ?? (await unlessUserError(() => pushOf(repository, tip, base)));
    if (push) notes.push({ path, push });
  }
  return notes;
}

async function pushOf(repository: Repository, tip: string, known: string[]): Promise<UnreadPush> {
  const { commits, bases } = await readRange(repository, tip, known);
  return { commits: commits.map(({ oid }) => oid), bases };
}

/** The target of a push, reaching back to the start of any unread work under its tip. */
export async function withUnreadWork(repository: Repository, target: Target): Promise<Target> {
  if (!target.pushedAs) return target;
  const { git } = repository;
  const commitsBeyond = memoize(async (excluded) => {
    const input = `${target.tip}\n${excluded}`;
    return new Set(await git.lines(['rev-list', '--ignore-missing', '--stdin'], { input }));
  });
  const firstUnread: string[] = [];
  const starts: string[] = [];
  for (const { push } of await unreadPushes(repository)) {
    // Once the default branch has the work, a branch that merely starts from there does not have to read it.
    const { destination = target.destination } = push;
    const floor = destination === target.destination || !target.trunk ? push.bases : [target.trunk];
    const held = await commitsBeyond(floor.map((commit) => `^${commit}\n`).join(''));
    const first = push.commits.find((commit) => held.has(commit));
    if (!first) continue;
    firstUnread.push(first);
    starts.push(...push.bases);
  }
  if (firstUnread.length === 0) return target;

  const { bases } = await readRange(repository, target.tip, target.known);
  const known: string[] = [];
  for (const commit of new Set(await peelToCommits(git, [bases, starts, target.trunk ?? []].flat()))) {
    const holds = await Promise.all(firstUnread.map((unread) => commit && isAncestor(git, unread, commit)));
    if (commit && !holds.includes(true)) known.push(commit);
  }
  const notice = 'This includes commits that were pushed earlier without a verdict.';
  return { ...target, known, notices: [...(target.notices ?? []), notice] };
}

/** Notes that a push went, and whether its commits went unread. Returns false if unread commits could not be noted. */
export async function notePush(repository: Repository, target: Target, isUnread: boolean): Promise<boolean> {
  const { store } = repository;
  const earlier = await unreadPushes(repository);
  if (earlier.length === 0 && !isUnread) return true;
  const made = await pushOf(repository, target.tip, target.known);
  const pushed = new Set(made.commits);
  for (const { path, push } of earlier) {
    const left = push.commits.filter((commit) => !pushed.has(commit));
    if (left.length === 0) remove(path);
    else if (left.length < push.commits.length) UNREAD.write(path, { ...push, commits: left });
  }
  if (!isUnread) return true;
  const name = [target.tip, ...made.bases.slice(0, 1)].join('-');
  const isNoted = UNREAD.write(join(folderIn(store), name), { ...made, destination: target.destination });
  prune(folderIn(store), MAX_PUSHES);
  return isNoted;
}
