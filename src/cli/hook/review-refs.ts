import type { Target } from '../../change/targets/target.ts';
import type { ReceiptRemote } from '../../git/remote.ts';
import { passedBy, type Run } from '../../memory/run.ts';
import { withUnreadWork } from '../../memory/unread.ts';
import { briefText, statusWithFacts } from '../../report/brief-text.ts';
import { type Row, rows } from '../../report/layout.ts';
import { pushHeadline } from '../../report/run-parts.ts';
import { runText } from '../../report/run-text.ts';
import { selectionBox } from '../../report/selection-text.ts';
import type { Context } from '../../review/context.ts';
import { fromEnvironment, type Request } from '../../review/request.ts';
import { newScheduler, review } from '../../review/review.ts';
import { recordPush } from '../../review/stages/record.ts';
import { rememberShown } from '../../secrets/memory.ts';
import { inBatches } from '../../system/group-by.ts';
import type { Output } from '../terminal/output.ts';
import { pushProgress } from '../terminal/progress.ts';

/** What the refs of one push have in common. */
export interface PushReview {
  context: Context;
  output: Output;
  remote: ReceiptRemote;
  /** Prints the line that says whether the push goes. */
  announce(headline: Row): void;
}

/** Reviews the refs of a push, round after round. Returns whether all may go. */
export async function reviewRefs(push: PushReview, rounds: Target[][]): Promise<boolean> {
  const { context, output, remote } = push;
  const scheduler = newScheduler(context);
  const { repository, policy } = context;
  const hasHeadings = rounds.flat().length > 1;
  const reviewOne = (request: Request, isShown = true) =>
    review(context, request, { scheduler, watcher: isShown ? pushProgress(output) : undefined });
  const passed: Run[] = [];
  // No report is printed before it is known whether the push goes, as the first line has to say that.
  const unshown: Run[] = [];

  /** Takes a blocked ref as far as the trust level and the user allow. */
  async function settle(request: Request, run: Run): Promise<Run | undefined> {
    unshown.push(run);
    if (passedBy(run)) return run;
    const report = show(push, unshown.splice(0), hasHeadings);
    const { afterBlock } = await import('./blocked-push.ts');
    const choice = await scheduler.withClockStopped(() => afterBlock(context, output, request, run, report));
    if (!choice || 'decision' in choice) return choice;
    return settle(choice, await reviewOne(choice));
  }

  for (const round of rounds) {
    // Each review holds a diff and a snapshot, so no more start than can be given a call.
    for (const batch of inBatches(round, policy.claude.concurrency)) {
      const reviews = batch.map(async (pushed, index) => {
        const target = await withUnreadWork(repository, pushed);
        const request = {
          ...fromEnvironment(repository.env),
          target,
          remote,
          isPush: true,
          publish: policy.receipts.publish,
        };
        return { request, run: await reviewOne(request, index === 0) };
      });
      // Every answer is paid for, and the next push will find it recorded.
      await Promise.allSettled(reviews);
      for (const { request, run } of await Promise.all(reviews)) {
        const settled = await settle(request, run);
        // Git sends all refs or none, so there is no use in paying for the others now.
        if (!settled) return false;
        passed.push(settled);
      }
    }
  }
  show(push, unshown, hasHeadings, passed);
  for (const run of passed) output.say(...(await recordPush(repository, run)));
  return true;
}

/** Prints whether the push goes, judging by `all`, and then the reports of `runs`. Returns those lines. */
function show(
  { context, output, announce }: PushReview,
  runs: readonly Run[],
  hasHeadings: boolean,
  all = runs,
): string[] {
  const { style } = output;
  const isBrief = context.policy.output !== 'full';
  const [only] = runs;
  // For the everyday push, one line says both that it goes and what the review found.
  const isInOne =
    isBrief && !hasHeadings && all.length === 1 && only !== undefined && !only.skipped && passedBy(only) === 'gate';
  announce(isInOne ? statusWithFacts(only, style, 'Push allowed. ') : pushHeadline(all, hasHeadings, style));
  const options = { withNextSteps: false, withLabel: !hasHeadings };
  const lines = runs.flatMap((run) => [
    ...(hasHeadings ? rows([{ text: run.target.label, paint: style.colors.bold }], style) : []),
    ...(isBrief
      ? briefText(run, style, { ...options, withStatus: !isInOne })
      : [...(run.skipped ? [] : selectionBox(run, style)), ...runText(run, style, options)]),
  ]);
  output.print(lines);
  for (const run of runs) rememberShown(context.repository.store, run.entries);
  return lines;
}
