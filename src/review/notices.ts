import type { Entry } from '../findings/entries.ts';
import { type Outcome, reviewOf } from '../findings/outcome.ts';
import { isWaiverFile, squeeze, type Waiver, waiverHash } from '../findings/waivers.ts';
import { pathsOf } from '../git/changed-file.ts';
import { leftOutByOnly } from '../policy/selection/selection.ts';
import { someOf } from '../system/words.ts';
import type { Context } from './context.ts';
import type { Request } from './request.ts';
import type { Change } from './stages/read.ts';
import type { Selected } from './stages/select.ts';

/** What a change does to the way that later changes are judged. */
export function policyEdits(
  { policyFrom, ownFiles }: Context,
  { acceptWaivers }: Pick<Request, 'acceptWaivers'>,
  change: Change,
): string[] {
  const editsWaivers = change.bookkeeping.some(({ file }) => isWaiverFile(file));
  const general = editsWaivers ? ['This change edits the waivers.'] : [];
  if (!policyFrom) return general;
  const edited = ownFiles.filter((path) => change.files.some((file) => pathsOf(file).includes(path)));
  const effect = acceptWaivers ? 'accepted' : 'counts only with --accept-waivers';
  const added = change.waivers.added.map(({ file, quote, secret, description, reason }) =>
    squeeze(`New waiver (${effect}) for ${file}, on "${secret ?? quote ?? description}": ${reason}`),
  );
  return [
    ...(edited.length > 0
      ? [`This change edits ${edited.join(', ')}. It is judged by the policy of ${policyFrom.name}.`]
      : []),
    ...general,
    ...added,
  ];
}

/** So that the verdict of a few is not taken for that of the gate. */
export function onlyNotice({ selection }: Selected): string {
  const others = leftOutByOnly(selection);
  return `A run with --only vouches for no push.${others.length > 0 ? ` A push also asks ${others.join(', ')}.` : ''}`;
}

/** Says so if a finding passes only by a waiver that a push would not count. */
export function waiverNotices(uncommitted: readonly Waiver[], entries: readonly Entry[]): string[] {
  const hashes = new Set(uncommitted.map(waiverHash));
  const ids = entries
    .filter(({ waiver }) => waiver?.state === 'active' && hashes.has(waiverHash(waiver)))
    .map(({ id }) => id);
  return ids.length > 0
    ? [`The waiver of ${ids.join(', ')} must be committed: a push counts only the waivers of the pushed commit.`]
    : [];
}

/** A verdict that was given without the code around the diff is worth less, so it must not look like any other. */
export function deniedReads(outcomes: Outcome[]): string[] {
  const denied = outcomes.filter((outcome) => reviewOf(outcome)?.unreadable?.length);
  if (denied.length === 0) return [];
  const paths = [...new Set(denied.flatMap((outcome) => reviewOf(outcome)?.unreadable ?? []))];
  const what = paths.includes('.') ? "the commit's files" : someOf(paths, 3);
  return [
    `${denied.map(({ reviewer }) => reviewer).join(', ')} could not read ${what}: a deny rule in your Claude Code settings forbids it. If that is not meant, change the rule and use \`review run --fresh\`.`,
  ];
}
