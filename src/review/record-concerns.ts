import { isUtf8 } from 'node:buffer';
import { lstatSync } from 'node:fs';
import { resolve } from 'node:path';
import { mentionsConcerns, withConcerns } from '../change/plans/plans.ts';
import { currentBranch } from '../git/refs.ts';
import type { Run } from '../memory/run.ts';
import { concernsMarkdown } from '../report/markdown.ts';
import { readIfPresent, writeAtomically } from '../system/files.ts';
import { messageOf } from '../system/user-error.ts';
import type { Context } from './context.ts';
import type { Request } from './request.ts';
import type { Change } from './stages/read.ts';

/** With `plans.recordConcerns`, keeps a section of the task plan in the working tree up to date. Returns notices. */
export async function recordConcerns(
  { repository, policy, policyFrom }: Context,
  { target, only, isUnattended }: Pick<Request, 'target' | 'only' | 'isUnattended'>,
  { task }: Change,
  run: Run,
): Promise<string[]> {
  const isComplete = !only && run.outcomes.every(({ kind }) => kind === 'reviewed');
  const mayWrite =
    policy.plans.recordConcerns && !policyFrom && !isUnattended && !target.isFix && !target.isUncommitted;
  if (!mayWrite || !isComplete || !task || !repository.root) return [];
  // The file in the working tree belongs to the branch that is checked out.
  if (target.localBranch !== (await currentBranch(repository.git))) return [];
  const notWritten = (why: string) =>
    run.entries.length > 0 ? [`The concerns were not written to ${task.path}: ${why}.`] : [];
  if (task.mayBeStale) return notWritten('this branch does not change it, so it may be the plan of another task');
  const path = resolve(repository.root, task.path);
  const content = readIfPresent(path);
  if (!content) return [];
  const stats = lstatSync(path);
  if (!stats.isFile() || !isUtf8(content) || content.includes(0)) return notWritten('it is not a plain UTF-8 file');
  const plan = content.toString();
  const updated = run.entries.length > 0 || mentionsConcerns(plan) ? withConcerns(plan, concernsMarkdown(run)) : plan;
  if (updated === plan) return [];
  try {
    writeAtomically(path, updated, stats.mode);
  } catch (error) {
    return notWritten(messageOf(error));
  }
  return [`The concerns in ${task.path} were brought up to date.`];
}
