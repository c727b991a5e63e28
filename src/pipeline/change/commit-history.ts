import { type ChangedFile, type Commit, changedLines, inNewFile, pathsOf, shortOid } from '../../core/diff/change.ts';
import { ignoreMatcher } from '../../core/diff/coverage.ts';
import type { Policy } from '../../core/policy.ts';
import { readCommitDiffs } from '../../git/diff.ts';
import { findSecrets, KEY_START, type Passage, passagesOf } from '../../secrets/find.ts';
import type { Secret } from '../../secrets/mask.ts';
import type { Session } from '../session.ts';
import { withoutBookkeeping } from './bookkeeping.ts';

/** So many commits' diffs are in memory at once. */
const BATCH = 50;

/** What a push holds beyond its net diff. */
export interface History {
  /** Without those that only record waivers or concerns. */
  commits: Commit[];
  touched: string[];
  secrets: Secret[];
}

export function showsBinary({ ignore, paths }: Policy): (file: ChangedFile) => boolean {
  const ignored = ignoreMatcher(ignore, paths);
  return ({ path }) => !ignored(path, true);
}

export async function readHistory(session: Session, commits: readonly Commit[]): Promise<History> {
  const mustShow = showsBinary(session.policy);
  const batches: History[] = [];
  for (let start = 0; start < commits.length; start += BATCH) {
    const batch = commits.slice(start, start + BATCH);
    const diffs = await readCommitDiffs(session.repository.git, batch, mustShow);
    const steps = batch.map((commit, index) => ({ commit, diffs: diffs[index] ?? [] }));
    batches.push(await historyOf(session, steps));
  }
  return {
    commits: batches.flatMap((batch) => batch.commits),
    touched: batches.flatMap(({ touched }) => touched),
    secrets: batches.flatMap(({ secrets }) => secrets),
  };
}

/** Each step has one diff for each parent. */
export async function historyOf(
  session: Session,
  steps: readonly { commit: Commit; diffs: ChangedFile[][] }[],
): Promise<History> {
  const commits: Commit[] = [];
  const touched: string[][] = [];
  const passages: Passage[][] = [];
  for (const { commit, diffs } of steps) {
    const own = ownChanges(diffs);
    const { files } = await withoutBookkeeping(session, own.files);
    if (files.length > 0 || own.files.length === 0) commits.push(commit);
    touched.push(files.flatMap(pathsOf));
    const id = shortOid(commit.oid);
    passages.push(
      own.added.map(({ path, line, text }) => ({ file: path, line, text, commit: id })),
      passagesOf(commit.message, '(commit message)', id),
    );
  }
  return { commits, touched: touched.flat(), secrets: await findSecrets(passages.flat()) };
}

/** What a commit itself did. For a merge, that is what differs from every parent. */
function ownChanges([first = [], ...others]: ChangedFile[][]) {
  const otherPaths = others.map((diff) => new Set(diff.map(({ path }) => path)));
  const files = first.filter(({ path }) => otherPaths.every((paths) => paths.has(path)));
  const ownPaths = new Set(files.map(({ path }) => path));
  const otherLines = others.map(
    (diff) =>
      new Set(
        diff
          .filter(({ path }) => ownPaths.has(path))
          .flatMap(addedLines)
          .map(({ path, text }) => `${path}\0${text}`),
      ),
  );
  return {
    files,
    added: files
      .flatMap(addedLines)
      .filter(({ path, text }) => otherLines.every((lines) => lines.has(`${path}\0${text}`))),
  };
}

/** A key that takes another's place keeps the old header, so a header beside a change counts as added. */
function addedLines(file: ChangedFile) {
  const hunks = file.hunks.map((hunk) => ({
    ...hunk,
    lines: hunk.lines
      .filter(inNewFile)
      .map((line) => (line[0] === ' ' && KEY_START.test(line) ? `+${line.slice(1)}` : line)),
  }));
  return changedLines({ ...file, hunks });
}
