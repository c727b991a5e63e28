import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shortOid } from '../../core/diff/change.ts';
import { blockingEntries } from '../../core/findings/gate.ts';
import { type Failure, totalUsage, type Usage } from '../../core/findings/outcome.ts';
import { reviewersOf } from '../../core/findings/punch-list.ts';
import { type FixResult, isFixable, isRejected, type Run, type Target } from '../../core/run.ts';
import { Checkout } from '../../git/checkout.ts';
import { peelToCommits } from '../../git/objects.ts';
import { CONFIG_PLACES } from '../../policy/inputs.ts';
import { invoke } from '../../reviewers/backends/claude.ts';
import { findClaude } from '../../reviewers/backends/claude-executable.ts';
import { firstWords } from '../../reviewers/backends/claude-result.ts';
import { fixPrompt, promptText } from '../../reviewers/prompts.ts';
import { maskSecrets } from '../../secrets/find.ts';
import { maskIn } from '../../secrets/mask-files.ts';
import { listRuns, saveRun } from '../../state/runs.ts';
import { temporaryFolder } from '../../system/files.ts';
import { readJson } from '../../system/json-file.ts';
import { readChange } from '../change/change.ts';
import type { Watcher } from '../hear.ts';
import { looksAt } from '../reuse/last-look.ts';
import { review } from '../run.ts';
import type { Session } from '../session.ts';

const MAX_ROUNDS = 3;
const FIXER_MINUTES = 15;

export const fixRef = ({ localBranch, tip }: Pick<Target, 'localBranch' | 'tip'>): string =>
  `refs/review/fix/${localBranch?.replaceAll('%', '%25').replaceAll('/', '%2F') ?? shortOid(tip)}`;

export interface Fixing {
  /** The blocked run, with the result of the loop on it. */
  run: Run & { fix: FixResult };
  /** The review of the fix commit, if there is one. */
  last?: Run;
}

/** The fix that already waits for this very commit, so that pushing again does not pay for another. */
export async function waitingFix({ repository }: Session, blocked: Run): Promise<Fixing | undefined> {
  const [commit] = await peelToCommits(repository.git, [fixRef(blocked.target)]);
  if (!commit) return undefined;
  const { runs } = listRuns(repository.store);
  const fix = runs.find((run) => run.fix?.commit === commit && run.target.tip === blocked.target.tip)?.fix;
  const last = runs.find(({ slug }) => slug === fix?.slug);
  if (!fix || !last) return undefined;
  const run = { ...blocked, fix };
  saveRun(repository.store, run);
  return { run, last };
}

/** Has claude mend a blocked run in a scratch copy. The only thing of the user's that it writes is a ref of its own. */
export async function fixLoop(
  session: Session,
  blocked: Run,
  say: (line: string) => void,
  watcher?: Watcher,
): Promise<Fixing> {
  const { git, store } = session.repository;
  const { target } = blocked;
  const ref = fixRef(target);
  const { masked, task } = await readChange(session, target);
  const scratch = temporaryFolder();
  const checkout = new Checkout(session.repository, scratch.path);
  const trialLooks = looksAt(session, target);
  const asked = new Set(session.options.with);
  let usage = blocked.usage;
  let last: Run | undefined;

  // The ref is written last, so that an interrupted loop leaves no fix that nobody has seen.
  async function finish(result: FixResult['result'], rounds: number, detail: string): Promise<Fixing> {
    scratch.remove();
    if (last) await git.bytes(['update-ref', ref, last.target.tip]);
    const made = last && { ref, commit: last.target.tip, slug: last.slug };
    const run = { ...blocked, usage, fix: { result, rounds, detail, ...made } };
    saveRun(store, run);
    return { run, last };
  }

  for (let round = 1; ; round++) {
    const current = last ?? blocked;
    const from = current.target.tip;
    say(`Fixing ${target.label}, round ${round} of ${MAX_ROUNDS}...`);
    await checkout.moveTo(from);
    await checkout.removeUntracked();
    const isProtected = protectionIn(checkout.tree, [...session.ownFiles, ...(task ? [task.path] : [])]);
    const unmask = await maskIn(checkout, masked);
    const edit = await runFixer(session, current, checkout.tree, scratch.path);
    usage = totalUsage([usage, edit.usage]);
    if ('failure' in edit)
      return finish('failed', round, `The fixer failed (${edit.failure.cause}): ${edit.failure.detail}`);
    await unmask();

    const { tree, kept } = await checkout.snapshot(from, isProtected);
    if (kept.length > 0) say(`The fixer may not edit ${kept.join(', ')}; those edits were dropped.`);
    if (tree === (await git.text(['rev-parse', `${from}^{tree}`])))
      return finish('no-change', round, `The fixer changed nothing. ${edit.said}`.trim());
    if (edit.said) say(`claude: ${edit.said}`);
    const commit = await git.text([
      'commit-tree',
      '-p',
      target.tip,
      '-m',
      'fix: mend the findings of the review',
      '-m',
      `Review-Run: ${blocked.slug}`,
      tree,
    ]);

    // A fix may change who is picked, and must not pass because those who objected are no longer asked.
    for (const reviewer of blockingEntries(current.decision, current.entries).flatMap(reviewersOf)) asked.add(reviewer);
    const options = { ...session.options, with: [...asked], override: undefined, fresh: false };
    const fixed = {
      ...target,
      tip: commit,
      label: `fix ${round} for ${target.label}`,
      explicitRange: undefined,
      isFix: true,
    };
    const reviewed = await review(
      { ...session, options, trialLooks, startedAt: Date.now(), spent: { usd: 0 } },
      fixed,
      watcher,
    );
    if (reviewed.skipped) return finish('failed', round, 'The fixer undid the whole change.');
    last = reviewed;
    if (!isRejected(last)) return finish('fixed', round, 'The fix passes review.');
    if (!isFixable(last))
      return finish('failed', round, 'The review of the fix is blocked by something that the fixer cannot mend.');
    if (round === MAX_ROUNDS) return finish('gave-up', round, `Findings remain after ${MAX_ROUNDS} rounds.`);
  }
}

/** Tells which edits would change how the fix itself is judged. Call it before the fixer runs. */
function protectionIn(tree: string, policyFiles: string[]): (path: string) => boolean {
  const names = [...policyFiles, ...CONFIG_PLACES.filter((place) => place !== 'package.json')].map((path) =>
    path.toLowerCase(),
  );
  const policyInManifest = () => JSON.stringify(readJson<{ review?: unknown }>(join(tree, 'package.json'))?.review);
  const before = policyInManifest();
  return (path) =>
    names.includes(path.toLowerCase()) ||
    /(^|\/)(\.reviewrc[^/]*$|node_modules\/)/i.test(path) ||
    (path === 'package.json' && policyInManifest() !== before);
}

async function runFixer(
  { policy, repository }: Session,
  run: Run,
  cwd: string,
  scratch: string,
): Promise<{ usage: Usage } & ({ said: string } | { failure: Failure })> {
  const claude = await findClaude(repository.store);
  if ('failure' in claude) return { ...claude, usage: totalUsage([]) };
  const systemPromptFile = join(scratch, 'fix.md');
  writeFileSync(systemPromptFile, promptText('fix'));
  const { model, effort } = policy.claude;
  const input = fixPrompt(blockingEntries(run.decision, run.entries));
  const invoked = await invoke({
    executable: claude.path,
    cwd,
    systemPromptFile,
    input,
    model,
    effort,
    signal: AbortSignal.timeout(FIXER_MINUTES * 60_000),
  });
  if ('stopped' in invoked)
    return { usage: invoked.usage, failure: { cause: 'timeout', detail: `no answer within ${FIXER_MINUTES} minutes` } };
  if ('failure' in invoked) return invoked;
  const said = String(invoked.result.result ?? '');
  return { usage: invoked.usage, said: firstWords(await maskSecrets(said)) };
}
