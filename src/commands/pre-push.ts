import { isatty } from 'node:tty';
import { blockers } from '../core/findings/gate.ts';
import { isFixable, passage, type Run } from '../core/run.ts';
import { UserError } from '../core/user-error.ts';
import { parseRefUpdate, type RefUpdate } from '../git/remote.ts';
import { PROBE_ANSWER, PROBE_VARIABLE } from '../hooks/script.ts';
import { review } from '../pipeline/run.ts';
import { openSession, type Session } from '../pipeline/session.ts';
import { carriesCode, pushTargets } from '../pipeline/targets/push-targets.ts';
import { passageNote } from '../report/phrases.ts';
import { nextStepsText, runText } from '../report/run-text.ts';
import { maskSecrets } from '../secrets/find.ts';
import { saveRun } from '../state/runs.ts';
import { askWhatNext } from '../terminal/ask.ts';
import { type Output, outputTo } from '../terminal/output.ts';
import { progress } from '../terminal/progress.ts';
import { withEnvironment } from './environment.ts';

export async function prePush(remote: string, url: string | undefined): Promise<number> {
  // Git's stdout may be read by a program, as with --porcelain.
  const output = outputTo(process.stderr);
  if (process.env[PROBE_VARIABLE]) {
    output.print([PROBE_ANSWER]);
    return 1;
  }
  const updates = await readUpdates();
  for (const { remoteRef } of updates.filter((update) => !carriesCode(update)))
    output.say(`review: No code goes to ${remoteRef}: nothing to review.`);
  if (!updates.some(carriesCode)) return 0;

  const session = await openSession(withEnvironment({}));
  const targets = await pushTargets(session.repository.git, session.policy, {
    remote,
    url: url ?? remote,
    updates: updates.filter(carriesCode),
  });
  for (const target of targets) {
    const run = await review(session, target, progress(output));
    const reviewedAt = Date.now();
    // Git sends all refs or none, so there is no use in paying for the others now.
    if (!(await mayGo(session, run, output))) return 1;
    // The deadline is for reviewers, and stands still while the user thinks.
    session.startedAt += Date.now() - reviewedAt;
  }
  return 0;
}

/** Prints a run, and takes a blocked one as far as the trust level and the user allow. */
async function mayGo(session: Session, reviewed: Run, output: Output): Promise<boolean> {
  let run = reviewed;
  output.print(runText(run, output.style, { withNextSteps: false }));
  if (passage(run)) return true;
  if (run.auditFailure) return false;

  const fix = async () => {
    run = await (await import('./fix.ts')).fixAndShow(session, run, output);
    return run.fix?.result === 'fixed';
  };
  const canFix = isFixable(run) && !session.options.offline;
  // A running push sends what it started with, so even a good fix leaves this one blocked.
  if (run.trust === 'medium' && canFix && (await fix())) return false;
  const choice = await askWhatNext(output, {
    fix: canFix && !run.fix,
    override: blockers(run.decision).every(({ waivable }) => waivable),
  });
  if (choice.action === 'fix' && (await fix())) return false;
  if (choice.action !== 'override') {
    output.print(nextStepsText(run, output.style));
    return false;
  }

  if (!session.options.readAll && blockers(run.decision).some(({ rule }) => rule === 'over-limit')) {
    // The refusal only counted the lines, and the user's reason does not cover what reading them finds.
    const thorough = { ...session, options: { ...session.options, readAll: true } };
    run = await review(thorough, run.target);
    if (blockers(run.decision).some(({ about, waivable }) => about === 'secret' || !waivable))
      return mayGo(thorough, run, output);
  }

  run = { ...run, override: await maskSecrets(choice.reason) };
  const { store } = session.repository;
  output.say(
    saveRun(store, run) ? (passageNote(run) ?? '') : `Overridden, but this could not be recorded in ${store}.`,
  );
  if (!blockers(run.decision).some(({ about }) => about === 'secret')) return true;
  // Only the secret was overridden. The reviewers have not seen the code yet.
  const resumed = { ...session, startedAt: Date.now(), options: { ...session.options, secretOverride: run.override } };
  return mayGo(resumed, await review(resumed, run.target, progress(output)), output);
}

async function readUpdates(): Promise<RefUpdate[]> {
  const hint = 'It is for git to call, with the refs on stdin. To review by hand, use `review run`.';
  if (isatty(0)) throw new UserError({ message: '`review hook pre-push` was started on a terminal.', hint });
  const lines = (await readStdin()).split(/\r?\n/).filter((line) => line.trim());
  if (lines.length === 0 && process.env.PRE_COMMIT_REMOTE_BRANCH) {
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

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of process.stdin) chunks.push(chunk);
  return Buffer.concat(chunks).toString();
}
