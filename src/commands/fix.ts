import { shortOid } from '../core/diff/change.ts';
import { isFixable, isRejected, type Run } from '../core/run.ts';
import { UserError } from '../core/user-error.ts';
import { readDiff } from '../git/diff.ts';
import { peelToCommits } from '../git/objects.ts';
import { currentBranch } from '../git/remote.ts';
import { workingTree } from '../git/repository.ts';
import { applyFix, hasFix } from '../pipeline/fix/apply-fix.ts';
import { type Fixing, fixLoop, fixRef, waitingFix } from '../pipeline/fix/fix-loop.ts';
import { review } from '../pipeline/run.ts';
import { openSession, type Session, type SessionOptions } from '../pipeline/session.ts';
import { pendingPush } from '../pipeline/targets/local-target.ts';
import { fixText } from '../report/fix-text.ts';
import { runJson, toJson } from '../report/json.ts';
import { nextStepsText, runText } from '../report/run-text.ts';
import { maskSecrets } from '../secrets/find.ts';
import { allLines } from '../secrets/mask.ts';
import { findRun, listRuns } from '../state/runs.ts';
import { type Output, outputTo } from '../terminal/output.ts';
import { progress } from '../terminal/progress.ts';
import { withEnvironment } from './environment.ts';

export async function fix(
  slug: string | undefined,
  { apply = false, json }: { apply?: boolean; json?: boolean },
): Promise<number> {
  const opened = await openSession({ offline: withEnvironment<SessionOptions>({}).offline });
  const { git } = opened.repository;
  workingTree(opened.repository);
  const output = outputTo(json ? process.stderr : process.stdout);
  const printJson = (value: unknown) => json && outputTo(process.stdout).print([toJson(value)]);
  const earlier = await runToFix(opened, slug, apply);
  const session = { ...opened, options: { ...opened.options, ...earlier?.asked } };
  const target = earlier?.target ?? (await pendingPush(session));
  const ref = fixRef(target);
  const take = async () => {
    const commit = await applyFix(git, target.localBranch, ref);
    output.say(`${target.localBranch} is now at ${shortOid(commit)}, with the fix. Push again.`);
    return { applied: { branch: target.localBranch, commit } };
  };
  if (apply && (await hasFix(git, target.localBranch, ref))) {
    printJson({ schema_version: 1, ...(await take()) });
    return 0;
  }
  if (session.options.offline)
    throw new UserError({ message: 'The fixer needs a model.', hint: 'Unset REVIEW_OFFLINE, and try again.' });

  let run = await review(session, target, progress(output, { withSelection: false }));
  const isBlocked = isRejected(run);
  if (isFixable(run)) run = await showFix(session, await runLoop(session, run, output), output, { isTaken: apply });
  else {
    output.print(runText(run, output.style, { withNextSteps: false }));
    output.say(
      '',
      isBlocked
        ? 'The fixer was not started: it mends findings, and not secrets, missing verdicts or a bare REJECT.'
        : 'Nothing blocks this push, so there is nothing to fix.',
    );
  }
  const isFixed = run.fix?.result === 'fixed';
  if (isBlocked && !isFixed) output.print(nextStepsText(run, output.style));
  const applied = apply && isFixed ? await take() : {};
  printJson({ ...runJson(run), ...applied });
  return isBlocked && !isFixed ? 1 : 0;
}

/** The named run; else the latest, if it was rejected and its branch has not moved since. None means the current branch. */
async function runToFix({ repository }: Session, slug: string | undefined, apply: boolean): Promise<Run | undefined> {
  const { git, store } = repository;
  const records = listRuns(store);
  if (slug) {
    const run = findRun(records, slug);
    if (!run.target.isFix) return run;
    throw new UserError({
      message: `${run.slug} is the review of a fix.`,
      hint: 'Name the run that was rejected, or none. `review log` lists the runs.',
    });
  }
  const latest = records.runs.find(({ target }) => !target.isFix);
  if (!latest || !isRejected(latest)) return undefined;
  const { localBranch, tip } = latest.target;
  const here = await currentBranch(git);
  const [now, theirFix, ownFix] = await peelToCommits(git, [
    localBranch ? `refs/heads/${localBranch}` : 'HEAD',
    fixRef(latest.target),
    fixRef({ localBranch: here, tip }),
  ]);
  // On another branch by now, the user means that rejection only to take its fix, or if it has had none.
  if (here && here !== localBranch && (apply ? ownFix : latest.fix)) return undefined;
  return now === tip || (apply && theirFix && here !== localBranch) ? latest : undefined;
}

function runLoop(session: Session, blocked: Run, output: Output): Promise<Fixing> {
  const say = (text: string) => output.say('', { lead: '◆ ', text, paintLead: output.style.colors.cyan });
  return fixLoop(session, blocked, say, progress(output, { withSelection: false }));
}

async function showFix(
  session: Session,
  { run, last }: Fixing,
  output: Output,
  { isTaken = false } = {},
): Promise<Run> {
  const isFixed = run.fix.result === 'fixed';
  if (last && !isFixed) output.print(runText(last, output.style, { withNextSteps: false }));
  const diff = last ? await readDiff(session.repository.git, run.target.tip, last.target.tip) : [];
  const masked = await maskSecrets(diff, [], allLines(diff));
  const offered = { ...run.fix, ref: isTaken && isFixed ? undefined : run.fix.ref };
  output.print(fixText(offered, masked, output.style, { hasBranch: run.target.localBranch !== undefined }));
  return run;
}

/** Shows the fix that waits for a blocked run, or else makes one. Returns that run with the result on it. */
export const fixAndShow = async (session: Session, blocked: Run, output: Output): Promise<Run> =>
  showFix(session, (await waitingFix(session, blocked)) ?? (await runLoop(session, blocked, output)), output);
