import type { Repository } from '../git/repository.ts';
import { type HashedSpan, hashSpans, listCommits, type Span } from './change.ts';
import { MAX_LISTED, type Statement } from './statement.ts';

export interface ReviewedRange extends Span {
  /** The commits that it rests on. */
  bases: string[];
}

/** The part of a statement that says what was reviewed. `trunk` is the default branch's tip. */
export async function describeChange(
  repository: Repository,
  range: ReviewedRange,
  trunk: string | undefined,
): Promise<Pick<Statement, 'tip' | 'tree' | 'change' | 'branch'>> {
  const { git, emptyTree } = repository;
  const { tip, base, bases } = range;
  const [tree, commits, branch] = await Promise.all([
    git.text(['rev-parse', `${tip}^{tree}`]),
    authorships(repository, tip, bases),
    trunk ? branchAround(repository, range, trunk) : undefined,
  ]);
  const hashed = await hashSpans(git, emptyTree, [{ base, tip }, ...(branch?.spans ?? [])]);
  const [own, whole, ...after] = hashed as [HashedSpan, ...HashedSpan[]];
  const hashesOf = ({ edits, files }: HashedSpan) => ({ edits, files });
  return {
    tip,
    tree,
    change: { ...hashesOf(own), base, commits: commits.slice(0, MAX_LISTED) },
    branch: whole &&
      branch && { ...hashesOf(whole), base: whole.base, commits: branch.commits, after: after.map(hashesOf) },
  };
}

const authorships = async ({ git }: Repository, tip: string, known: readonly string[]): Promise<string[]> =>
  (await listCommits(git, ['--no-merges', `--max-count=${MAX_LISTED + 1}`, tip, '--not', ...known])).map(
    ({ authorship }) => authorship,
  );

/** For a push that continues a branch: the whole branch, followed by each state of it that the push builds on. */
async function branchAround(
  repository: Repository,
  { tip, bases }: ReviewedRange,
  trunk: string,
): Promise<{ spans: Span[]; commits: string[] } | undefined> {
  const sinceTrunk = async (commit: string) => ({
    tip: commit,
    base: (await repository.git.ask(['merge-base', trunk, commit])) ?? repository.emptyTree,
  });
  const earlier = (await Promise.all(bases.map(sinceTrunk))).filter((span) => span.base !== span.tip);
  if (earlier.length === 0) return undefined;
  const commits = await authorships(repository, tip, [trunk]);
  // A branch this long is a line of its own, such as a release, and its whole diff would slow every push.
  return commits.length > MAX_LISTED ? undefined : { spans: [await sinceTrunk(tip), ...earlier], commits };
}
