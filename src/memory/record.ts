// The review record: who read which change, with which instructions, and what they said.
// This clone keeps its own records. A receipt is the same record, signed, so a change of shape needs a new version.

import type { Counts } from '../findings/finding.ts';
import type { Review, Verdict } from '../findings/outcome.ts';
import type { Strength } from '../findings/strength.ts';
import type { Commit } from '../git/changed-file.ts';
import { authorshipOf, type Range, readRange } from '../git/range.ts';
import type { Repository } from '../git/repository.ts';
import { digest } from '../system/digest.ts';
import { groupBy } from '../system/group-by.ts';
import { type ChangeId, identifySpans } from './change-id.ts';

export const RECORD_VERSION = 2;
/** The most commits, waivers or runs that a record lists. */
export const MAX_LISTED = 200;

export interface RecordedChange extends ChangeId {
  base: string;
  /** Each commit's `authorshipOf`, without merges. */
  commits: string[];
}

/** One reviewer's part in a record. Its model and effort are those that really answered. */
export interface Reading extends Strength {
  id: string;
  /** A hash of its prompt and context files. */
  instructions: string;
  /** It read the change in one review, and not in steps or pieces. */
  readWhole: boolean;
  /** The change came in pieces, and the policy did not pick this reviewer for some of them. */
  inPart?: boolean;
  /** Its verdict did not count at the gate. */
  advisory?: boolean;
  verdict: Verdict;
  /** The findings behind the verdict were all waived or refuted. */
  lifted: boolean;
  /** Without waived and refuted findings. */
  counts: Counts;
  /** The ledger's keys of the findings that it left open. The receipt of a pass has only `counts`. */
  findings?: string[];
  /** A hash of each open finding that it was asked about, with the code as it was. */
  judged?: string[];
  /** No receipt has this part, since a model's words may quote code. */
  local?: Pick<Review, 'summary' | 'skipReason' | 'unreadable'> & { askedFor: Strength };
}

export interface Refuter extends Strength {
  /** It was also asked about findings that a reviewer traced, as under `confirm: true`. */
  ofTraced: boolean;
}

export interface ReviewRecord {
  version: 1 | typeof RECORD_VERSION;
  time: string;
  tool: string;
  tip: string;
  tree: string;
  change: RecordedChange;
  /** For a change that continues a branch: the whole branch, which is covered if the states in `after` are. */
  branch?: RecordedChange & { after: ChangeId[] };
  policy: string;
  packs: string[];
  /** A hash of the task plan. */
  plan?: string;
  /** A hash of the conventions that were sent, and the commit that they came from. */
  conventions?: { hash: string; commit: string };
  /** Whether there was a file for reviewers to read. */
  hadCode: boolean;
  /** A hash of each path that a rule left out. A record without this list stands in for no review. */
  leftOut?: string[];
  reviewers: Reading[];
  /** Who gave the second opinions, if the pass may rest on one. */
  refutedBy?: Refuter;
  /** The hashes of the waivers that the reviewers may have been shown. */
  waivers: string[];
  /** How the run fell short of the review that the policy asks for. */
  shortfall?: string;
  /** Why the change went although the gate blocked it. */
  override?: string;
  /** The gate blocked the change, and it did not go. */
  blocked?: boolean;
  /** The hashes of the commit messages. No receipt has them, so that it outlasts a squash. */
  messages?: string[];
}

/** A record, and whose word it is. This clone's own has neither a signer nor a fault. */
export interface KnownRecord<R extends ReviewRecord = ReviewRecord> {
  record: R;
  /** Set for a receipt whose signature holds, and whose key is listed. */
  signer?: string;
  /** Why a receipt cannot be believed. */
  fault?: string;
}

/** The changes that a record speaks for, each with the earlier states of its branch that need records too. */
export const changesIn = ({ change, branch }: ReviewRecord): (RecordedChange & { after: ChangeId[] })[] => [
  { ...change, after: [] },
  ...(branch ? [branch] : []),
];

export const pathHash = (path: string): string => digest(path).slice(0, 8);

/** The part of a record that says what was reviewed. */
export const describeChange = ({ range, tree, id }: { range: Range; tree: string; id: ChangeId }) => ({
  tip: range.tip,
  tree,
  change: { ...id, base: range.base, commits: authorships(range.commits) },
});

const authorships = (commits: readonly Commit[]): string[] =>
  commits
    .filter(({ parents }) => parents.length <= 1)
    .slice(-MAX_LISTED)
    .map(authorshipOf);

/** For a range that continues a branch: all that the branch has added to the default branch, whose tip is `trunk`. */
export async function branchAround(
  repository: Repository,
  range: Range,
  trunk?: string,
): Promise<ReviewRecord['branch']> {
  if (!trunk || trunk === range.base || range.commits.length === 0) return undefined;
  const whole = await readRange(repository, range.tip, [trunk]);
  const pushedBefore = range.bases.filter((base) => whole.commits.some(({ oid }) => oid === base));
  // A branch this long is a line of its own, such as a release, and its whole diff would slow every push.
  if (pushedBefore.length === 0 || whole.commits.length > MAX_LISTED) return undefined;
  const isStraight = whole.commits.every(({ parents }) => parents.length <= 1);
  const earlier = await Promise.all(
    pushedBefore.map(async (tip) => (isStraight ? { base: whole.base, tip } : readRange(repository, tip, [trunk]))),
  );
  const [all, ...after] = (await identifySpans(repository, [whole, ...earlier])).map(({ edits, files }) => ({
    edits,
    files,
  }));
  return all && { ...all, base: whole.base, commits: authorships(whole.commits), after };
}

/** The start of a stored record's name. It lets a review open only the records that may be about its change. */
export const nameKeys = (record: ReviewRecord): string[] => changesIn(record).map(nameKey);

const nameKey = ({ edits }: ChangeId): string => edits.slice(0, 12);

/** Anyone who may push can add receipts with a change's name, and each may cost a check of its signature. */
const MAX_OPENED = 400;

/** Opens the records of these changes, and those of each earlier state of a branch that they rest on. */
export async function openRecords<T extends KnownRecord>(
  names: readonly string[],
  open: (names: string[]) => Promise<T[]> | T[],
  changes: readonly ChangeId[],
): Promise<T[]> {
  const byKey = groupBy(names, (name) => name.match(/\b[0-9a-f]{12}\b/g) ?? []);
  const opened = new Set<string>();
  const records: T[] = [];
  for (let wanted = changes; wanted.length > 0; ) {
    const keys = new Set(wanted.map(nameKey));
    const found = new Set([...keys].flatMap((key) => byKey.get(key) ?? []));
    const next = [...found].filter((name) => !opened.has(name)).slice(0, MAX_OPENED - opened.size);
    for (const name of next) opened.add(name);
    const read = await open(next);
    records.push(...read);
    wanted = read.flatMap(({ record: { branch } }) => (branch && keys.has(nameKey(branch)) ? branch.after : []));
  }
  return records;
}

export const SKIPPED_BY_ALL = 'every reviewer skipped it';
