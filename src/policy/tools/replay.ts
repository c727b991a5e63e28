import { type ChangedFile, type Commit, changedLines, pathsOf } from '../../core/diff/change.ts';
import type { Policy } from '../../core/policy.ts';
import { messageOfCommit } from '../../core/selection/facts.ts';
import { readCommitDiffs } from '../../git/diff.ts';
import { readRecentCommits } from '../../git/range.ts';
import type { Git } from '../../git/repository.ts';
import { selectInTime } from '../../pipeline/evaluate.ts';

/** Diffs are read this many commits at a time, which bounds the memory and keeps git busy while rules are matched. */
const BATCH = 100;

/** The reviewers that would run, each with the rule that decided. */
export type Picks = Map<string, string>;

/** Selects for each of the last commits as if it were pushed alone, under each of the policies. */
export async function replay(
  git: Git,
  count: number,
  branch: string | undefined,
  policies: Policy[],
): Promise<{ commit: Commit; picks: Picks[] }[]> {
  const commits = await readRecentCommits(git, count);
  const read = (start: number) => readCommitDiffs(git, commits.slice(start, start + BATCH));
  const results = [];
  for (let start = 0, next = read(0); start < commits.length; start += BATCH) {
    const diffs = await next;
    next = read(start + BATCH);
    for (const [index, commit] of commits.slice(start, start + BATCH).entries()) {
      results.push({
        commit,
        picks: policies.map((policy) => picksFor(policy, commit, diffs[index]?.[0] ?? [], branch)),
      });
    }
  }
  return results;
}

function picksFor(policy: Policy, commit: Commit, files: ChangedFile[], branch: string | undefined): Picks {
  const sources = {
    messages: [messageOfCommit(commit)],
    paths: files.flatMap(pathsOf),
    fileCount: files.length,
    lines: files.flatMap(changedLines),
    branch,
    requested: [],
  };
  // An old commit may ask for a reviewer that this policy does not have.
  const { choices } = selectInTime(policy, sources, { allowUnknown: true });
  return new Map(
    choices.flatMap(({ reviewer, selected, skips, decidedBy }) =>
      selected && !skips && decidedBy ? [[reviewer, decidedBy.rule.id]] : [],
    ),
  );
}
