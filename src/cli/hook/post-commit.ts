import { spawn } from 'node:child_process';
import { dirname, join } from 'node:path';
import { headCommit } from '../../git/objects.ts';
import { currentBranch } from '../../git/refs.ts';
import type { Repository } from '../../git/repository.ts';
import { openForHook } from '../../hooks/programs.ts';
import { KEYS } from '../../hooks/script.ts';
import { passedBy, type Run } from '../../memory/run.ts';
import { fromEnvironment } from '../../review/request.ts';
import { digest } from '../../system/digest.ts';
import { readIfPresent, writeAtomically } from '../../system/files.ts';
import { EXECUTABLE } from '../../system/installation.ts';
import { childEnvironment } from '../../system/processes.ts';
import { prune } from '../../system/stored.ts';
import type { Shell } from '../define.ts';

const CHECK_MS = 200;
const MAX_BRANCHES = 200;

/**
 * Reviews ahead of the push, which then finds the answers in the cache or waits for those under way.
 * Git's hook starts a worker and returns. The Claude Code plugin waits, and hears of the review only if it blocks.
 */
export async function postCommit(shell: Shell, { worker, wait }: { worker?: string; wait?: boolean }): Promise<number> {
  const repository = await openForHook(shell);
  const { git, root, store, env } = repository;
  const branch = await currentBranch(git);
  // With no branch checked out a rebase is under way, and its commits are not the final ones.
  if (!branch || fromEnvironment(shell.env).offline) return 0;
  // The plugin may be on in a repository that never asked for reviews.
  if (wait && !(await git.ask(['config', '--local', KEYS.executable]))) return 0;

  // Each branch has a file that names the one commit whose review may go on.
  const latestFile = join(store, 'background', digest(branch).slice(0, 32));
  const commit = worker ?? (await headCommit(git));
  if (!worker) writeAtomically(latestFile, commit);
  if (!worker && !wait) {
    const options = { cwd: root, env: childEnvironment(env), detached: true, windowsHide: true };
    spawn(process.execPath, [EXECUTABLE, 'hook', 'post-commit', '--worker', commit], {
      ...options,
      stdio: 'ignore',
    }).unref();
    return 0;
  }

  // A superseded run ends itself, so no process is ever signalled by an id that may have been reused.
  const isSuperseded = () => String(readIfPresent(latestFile)) !== commit;
  if (isSuperseded()) return 0;
  prune(dirname(latestFile), MAX_BRANCHES);
  const superseded = new Promise<void>((stop) => setInterval(() => isSuperseded() && stop(), CHECK_MS).unref());
  const run = await Promise.race([superseded, reviewAhead(repository)]);
  if (!run || passedBy(run) || isSuperseded()) return 0;

  const { briefText } = await import('../../report/brief-text.ts');
  // Claude Code cuts a long message short, so what to do comes first.
  shell.stderr.print([
    `review: a push of ${branch} would be blocked. Deal with this as the review skill says; \`review show ${run.slug} --json --brief\` has it all.`,
    ...briefText(run, shell.stderr.style, { withNextSteps: false }),
  ]);
  return 1;
}

async function reviewAhead(repository: Repository): Promise<Run> {
  const [{ contextIn }, { nextPush }, { review }] = await Promise.all([
    import('../../review/context.ts'),
    import('../../review/request.ts'),
    import('../../review/review.ts'),
  ]);
  const context = await contextIn(repository);
  return review(context, { target: await nextPush(context), isPush: true, isUnattended: true });
}
