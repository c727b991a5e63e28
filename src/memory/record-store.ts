// This clone's own review records. They only save calls: what the reviewers found is in the ledger.

import { join } from 'node:path';
import type { Target } from '../change/targets/target.ts';
import type { Commit } from '../git/changed-file.ts';
import { shortHash } from '../system/digest.ts';
import { listFolder } from '../system/files.ts';
import { memoize } from '../system/memoize.ts';
import { prune, storedFormat } from '../system/stored.ts';
import type { ChangeId } from './change-id.ts';
import { type KnownRecord, nameKeys, openRecords, RECORD_VERSION, type ReviewRecord } from './record.ts';

const MAX_RECORDS = 1000;
const MAX_RECENT = 5;

const RECORD = storedFormat<ReviewRecord>(RECORD_VERSION);

const folderIn = (store: string) => join(store, 'records');

/** A fix that the user has not taken is no part of their branch, so its records are kept apart. */
const branchKey = ({ localBranch, destination, isFix }: Target) =>
  `on${shortHash([localBranch ?? destination, !!isFix])}`;

const tipKey = (tip: string) => `at${tip.slice(0, 12)}`;

export function saveRecord(store: string, record: ReviewRecord, target: Target): void {
  const name = [Date.parse(record.time), ...nameKeys(record), tipKey(record.tip), branchKey(target)].join('-');
  if (RECORD.write(join(folderIn(store), `${name}.json`), record)) prune(folderIn(store), MAX_RECORDS);
}

/** Tells whether the latest record of this branch says just the same, as it does when a push follows `review run`. */
export function repeatsLatest(store: string, record: ReviewRecord, target: Target): boolean {
  const ending = `-${branchKey(target)}.json`;
  const name = listFolder(folderIn(store)).findLast((each) => each.endsWith(ending));
  const latest = name?.includes(tipKey(record.tip)) ? RECORD.read(join(folderIn(store), name)) : undefined;
  const contentOf = (each: ReviewRecord) => JSON.stringify({ ...each, time: undefined, branch: undefined });
  return latest !== undefined && contentOf(latest) === contentOf(record);
}

/** The records of these changes. `recent` are the latest of this branch or of its commits, newest first. */
export function ownRecords(store: string) {
  const names = listFolder(folderIn(store)).reverse();
  const read = memoize((name): KnownRecord[] => {
    const record = RECORD.read(join(folderIn(store), name));
    return record ? [{ record }] : [];
  });
  return {
    about: (changes: readonly ChangeId[]) => openRecords(names, (some) => some.flatMap(read), changes),
    recent(target: Target, commits: readonly Commit[]): KnownRecord[] {
      const keys = new Set([branchKey(target), tipKey(target.tip), ...commits.map(({ oid }) => tipKey(oid))]);
      const isNear = (name: string) => name.split(/[-.]/).some((part) => keys.has(part));
      return names.filter(isNear).slice(0, MAX_RECENT).flatMap(read);
    },
  };
}
