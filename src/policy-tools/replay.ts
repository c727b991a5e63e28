import { splitIntoParts } from '../change/diff/patch.ts';
import { readable } from '../change/diff/readable.ts';
import { excessOf, sizeOf } from '../change/diff/size.ts';
import { findEdit, textsFrom } from '../change/edits/find-edits.ts';
import type { ChangedFile, Commit } from '../git/changed-file.ts';
import { readCommitDiffs } from '../git/diff.ts';
import type { Git } from '../git/repository.ts';
import type { Policy } from '../policy/policy.ts';
import { messageOfCommit, sourcesOfFiles } from '../policy/selection/facts.ts';
import { splitByIgnore } from '../policy/selection/ignore.ts';
import { type Selection, selectInTime } from '../policy/selection/selection.ts';
import { verifyFor } from '../policy/selection/verify.ts';
import { inBatches } from '../system/group-by.ts';
import { memoize } from '../system/memoize.ts';

/** The reviewers that would run, each with the rule that decided. */
export type Picks = Map<string, string>;

export interface Replayed {
  commit: Commit;
  /** One for each policy. */
  results: { picks: Picks; calls: number }[];
}

interface ReplayOptions {
  /** The destination of each push. */
  branch?: string;
  /** So many commits' diffs are read at a time, which bounds the memory. */
  batchSize?: number;
}

/** Picks the reviewers for each commit as if it were pushed alone, under each of the policies. */
export async function* replay(
  git: Git,
  commits: Commit[],
  policies: Policy[],
  { branch, batchSize = 100 }: ReplayOptions = {},
): AsyncGenerator<Replayed> {
  async function read(batch: Commit[]) {
    const changes = (await readCommitDiffs(git, batch)).map(([files = []]) => files);
    // Policies with the same path sets see the same edits.
    const editsFor = memoize((sets) =>
      Promise.all(changes.map((files) => findEdit(files, JSON.parse(sets), textsFrom(git)))),
    );
    const edits = await Promise.all(policies.map(({ paths }) => editsFor(JSON.stringify(paths))));
    return batch.map((commit, at) => ({ commit, exact: changes[at] ?? [], edits: edits.map((each) => each[at]) }));
  }

  for (const batch of inBatches(commits, batchSize)) {
    for (const { commit, exact, edits } of await read(batch)) {
      const files = await readable(git, exact);
      const sources = { messages: [messageOfCommit(commit)], ...sourcesOfFiles(files), branch, requested: [] };
      const results = policies.map((policy, index) => {
        // An old commit may ask for a reviewer that this policy does not have.
        const selection = selectInTime(policy, { ...sources, edit: edits[index] }, { allowUnknown: true });
        const picks = picksOf(selection);
        return { picks, calls: verifyFor(policy, branch) === 'none' ? 0 : countCalls(policy, selection, picks, files) };
      });
      yield { commit, results };
    }
  }
}

/** Averages the model calls of one policy, to two decimals. */
export function callsPerCommit(replayed: readonly Replayed[], policyIndex = 0): number {
  return Math.round((100 * totalCalls(replayed, policyIndex)) / Math.max(replayed.length, 1)) / 100;
}

export const totalCalls = (replayed: readonly Replayed[], policyIndex = 0): number =>
  replayed.reduce((sum, { results }) => sum + (results[policyIndex]?.calls ?? 0), 0);

const picksOf = ({ choices }: Selection): Picks =>
  new Map(
    choices.flatMap(({ reviewer, selected, skips, decidedBy }) =>
      selected && !skips && decidedBy ? [[reviewer, decidedBy.rule.id]] : [],
    ),
  );

/** Counts the model calls of a first push, with nothing cached. */
function countCalls(policy: Policy, selection: Selection, picks: Picks, files: ChangedFile[]): number {
  const { reviewable, ignored } = splitByIgnore(files, policy, selection);
  if (excessOf(sizeOf(reviewable), policy.limits)) return 0;
  const models = policy.reviewers.filter(({ id, command }) => picks.has(id) && !command);
  const calls = models.length * splitIntoParts(reviewable, policy.limits.partBytes).length;
  if (reviewable.length > 0) return excessOf({ calls }, policy.limits) ? 0 : calls;
  return models.filter(({ id }) => ignored.some(({ rule }) => rule.summaryFor?.includes(id))).length;
}
