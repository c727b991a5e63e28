import { text } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { carriesCode, pushTargets } from '../../change/targets/push-targets.ts';
import { readBranches } from '../../git/refs.ts';
import { parseRefUpdate, type RefUpdate } from '../../git/remote.ts';
import { refuseLostRefs } from '../../hooks/probe.ts';
import { openForHook } from '../../hooks/programs.ts';
import { PROBE_ANSWER, PROBE_LOST_REFS, PROBE_MARK, PROBE_VARIABLE } from '../../hooks/script.ts';
import type { Row } from '../../report/layout.ts';
import { contextIn } from '../../review/context.ts';
import { UserError } from '../../system/user-error.ts';
import type { Shell } from '../define.ts';
import { start } from '../start.ts';

/** The entry of `push.cjs`, which holds only what git's own call needs, and so starts sooner. */
export const runExecutable = (): Promise<void> =>
  start((shell, [_command, _hook, remote = '', url]) => prePush(shell, remote, url));

export async function prePush(shell: Shell, remote: string, url = remote): Promise<number> {
  // Git's stdout may be read by a program, as with --porcelain.
  const output = shell.stderr;
  if (shell.env[PROBE_VARIABLE] || url.endsWith(PROBE_MARK)) {
    const stdin = shell.openStdin();
    const hasRefs = !stdin.isTTY && (await text(stdin)).trim() !== '';
    output.print(hasRefs ? [PROBE_ANSWER] : [PROBE_ANSWER, PROBE_LOST_REFS]);
    return 1;
  }
  let hasVerdict = false;
  try {
    const [repository, updates] = await Promise.all([openForHook(shell), readUpdates(shell)]);
    await refuseLostRefs(repository, remote, url, updates.length);
    const withoutCode = updates.filter((update) => !carriesCode(update));
    const remarks = withoutCode.map(({ remoteRef }) => `No code goes to ${remoteRef}: nothing to review.`);
    if (!updates.some(carriesCode)) {
      output.say(...remarks.map((text, index) => (index === 0 ? `✓ Push allowed. ${text}` : text)));
      return 0;
    }

    const [branches, context] = await Promise.all([readBranches(repository.git), contextIn(repository)]);
    const [rounds, { reviewRefs }] = await Promise.all([
      pushTargets(context, branches, { remote, url, updates: updates.filter(carriesCode) }),
      // Git is started first, and the stages are loaded while it lists the commits.
      nextTurn().then(() => import('./review-refs.ts')),
    ]);
    const announce = (headline: Row) => {
      output.say(headline, ...remarks.splice(0));
      hasVerdict = true;
    };
    const receipts = { name: remote, fetchUrl: url, pushUrl: url };
    return (await reviewRefs({ context, output, remote: receipts, announce }, rounds)) ? 0 : 1;
  } catch (error) {
    if (!hasVerdict)
      output.say({ text: '✗ Push blocked: the review could not be made.', paint: output.style.colors.red });
    throw error;
  }
}

async function readUpdates(shell: Shell): Promise<RefUpdate[]> {
  const hint = 'It is for git to call, with the refs on stdin. To review by hand, use `review run`.';
  const stdin = shell.openStdin();
  if (stdin.isTTY) throw new UserError({ message: '`review hook pre-push` was started on a terminal.', hint });
  const lines = (await text(stdin)).split(/\r?\n/).filter((line) => line.trim());
  if (lines.length === 0 && shell.env.PRE_COMMIT_REMOTE_BRANCH) {
    throw new UserError({
      message: 'pre-commit has used up the refs that git sent.',
      hint: 'Take review out of .pre-commit-config.yaml, and run `review init`.',
    });
  }
  return lines.map((line) => {
    const update = parseRefUpdate(line);
    if (update) return update;
    throw new UserError({ message: `This is not one of git's ref lines: ${line.slice(0, 200)}`, hint });
  });
}
