import { join } from 'node:path';
import { pathsOf } from '../core/diff/change.ts';
import { squeeze, WAIVER_FILE } from '../core/findings/waivers.ts';
import { readFiles } from '../git/objects.ts';
import { maskAll } from '../secrets/mask.ts';
import { decodeDocument } from '../system/encoding.ts';
import { readIfPresent } from '../system/files.ts';
import { addedWaivers } from './added-waivers.ts';
import type { Change } from './change/change.ts';
import type { Session } from './session.ts';

/** Locally the policy comes from the working tree, so CI and teammates may judge the same commit otherwise. */
export async function policyDrift(
  { repository: { git, root }, ownFiles, options }: Session,
  tip: string,
): Promise<string[]> {
  if (!root || options.policyFrom) return [];
  const committed = await readFiles(git, tip, ownFiles);
  const text = (content: Buffer | undefined) => content && decodeDocument(content);
  const differing = ownFiles.filter((path) => text(committed.get(path)) !== text(readIfPresent(join(root, path))));
  const why = differing.some((path) => committed.has(path))
    ? 'which the pushed commit does not match'
    : 'not yet committed';
  return differing.length > 0 ? [`Using the working tree's ${differing.join(', ')}, ${why}.`] : [];
}

/** What a change does to the way that later changes are judged. */
export async function policyEdits(session: Session, change: Change): Promise<string[]> {
  const { policyCommit, ownFiles, options } = session;
  const editsWaivers = change.bookkeeping.some(({ file }) => file === WAIVER_FILE);
  const general = editsWaivers ? [`This change edits the waivers in ${WAIVER_FILE}.`] : [];
  if (!policyCommit) return general;
  const edited = ownFiles.filter((path) => change.files.some((file) => pathsOf(file).includes(path)));
  const standing = options.acceptWaivers ? 'accepted' : 'counts only with --accept-waivers';
  const added = maskAll(await addedWaivers(session, change), change.masked).map(
    ({ file, quote, secret, description, reason }) =>
      squeeze(`New waiver (${standing}) for ${file}, on "${secret ?? quote ?? description}": ${reason}`),
  );
  return [
    ...(edited.length > 0
      ? [`This change edits ${edited.join(', ')}. It is judged by the policy of ${options.policyFrom}.`]
      : []),
    ...general,
    ...added,
  ];
}
