import { join } from 'node:path';
import type { Review } from '../core/findings/outcome.ts';
import type { Waiver } from '../core/findings/waivers.ts';
import { digest } from '../core/text/digest.ts';
import { listFolder } from '../system/files.ts';
import { prune, readStored, writeStored } from './stored.ts';

const MAX_BRANCHES = 200;
const MAX_PASSES = 1000;
const MAX_COMMITS = 1000;

/** The last time that a reviewer read a branch. */
export interface Look {
  /** Of its prompt and model: with others, it is another reviewer. None if it did not get through the change. */
  role?: string;
  /** Of the plan, its context files and the language notes. */
  background: string;
  /** Of the rules that picked it. */
  policy: string;
  messages: string;
  summaries: string;
  base: string;
  tip: string;
  leftOut: string[];
  review: Review;
  /** Its verdict or findings blocked the push. */
  blocked?: boolean;
}

/** Commits that went through the gate on their merits. */
export interface Pass {
  tip: string;
  base: string;
  commits: string[];
  /** Of the rules that picked its reviewers and files. */
  policy: string;
  /** Of the gate that let it through, and the waivers that it needed for that. */
  gate: string;
  waivers: Waiver[];
  plan: string;
  leftOut: string[];
  hadCode: boolean;
  /** Reviewers who objected when they later read these commits as part of a larger change. */
  objectors?: string[];
  reviews: { reviewer: string; role: string; review: Review }[];
}

const looksFile = (store: string, branch: string) => join(store, 'looks', `${digest(branch).slice(0, 32)}.json`);

export const readLooks = (store: string, branch: string): Map<string, Look> =>
  new Map(readStored<[string, Look][]>(looksFile(store, branch)));

export function saveLooks(store: string, branch: string, looks: ReadonlyMap<string, Look>): void {
  if (writeStored(looksFile(store, branch), [...looks])) prune(join(store, 'looks'), MAX_BRANCHES);
}

/** The looks at one commit, under whatever name it was reviewed. */
export function saveLooksAtCommit(store: string, tip: string, looks: ReadonlyMap<string, Look>): void {
  if (writeStored(join(store, 'commits', `${tip}.json`), [...looks])) prune(join(store, 'commits'), MAX_COMMITS);
}

/** Each reviewer's look at the last of these commits that it saw. */
export function latestLooksAmong(store: string, commits: readonly string[]): Map<string, Look> {
  const stored = new Set(listFolder(join(store, 'commits')));
  const names = commits.map((oid) => `${oid}.json`).filter((name) => stored.has(name));
  return new Map(names.flatMap((name) => readStored<[string, Look][]>(join(store, 'commits', name)) ?? []));
}

export function savePass(store: string, pass: Pass): void {
  if (writeStored(join(store, 'passes', `${pass.tip}-${pass.base}.json`), pass))
    prune(join(store, 'passes'), MAX_PASSES);
}

export const passesEndingAt = (store: string, tips: ReadonlySet<string>): Pass[] =>
  listFolder(join(store, 'passes'))
    .filter((name) => tips.has(name.split('-')[0] ?? ''))
    .flatMap((name) => readStored<Pass>(join(store, 'passes', name)) ?? []);
