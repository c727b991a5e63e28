import { join } from 'node:path';
import { readFiles } from '../git/objects.ts';
import { Inputs } from '../policy/inputs.ts';
import { decodeDocument } from '../system/encoding.ts';
import { readIfPresent } from '../system/files.ts';
import type { Context } from './context.ts';

/** Two files may differ in their encoding and line endings. A missing file equals only a missing one. */
const isSameText = (a?: Buffer, b?: Buffer) =>
  a && b ? a.equals(b) || decodeDocument(a) === decodeDocument(b) : a === b;

/** Locally the policy comes from the working tree, so CI and teammates may judge the same commit otherwise. */
export async function policyDrift(
  { repository: { git, root, env }, ownFiles, policyFrom }: Context,
  tip: string,
): Promise<string[]> {
  if (!root || policyFrom) return [];
  const committed = await readFiles(git, tip, ownFiles);
  // Read as the policy was, so that a file which a sparse checkout leaves out does not count as changed.
  const inputs = new Inputs(root, env);
  inputs.sparse?.prepare(ownFiles.map((path) => join(root, path)));
  const inUse = (path: string) => readIfPresent(inputs.onDisk(join(root, path)));
  const differing = ownFiles.filter((path) => !isSameText(committed.get(path), inUse(path)));
  const why = differing.some((path) => committed.has(path))
    ? 'which the pushed commit does not match'
    : 'not yet committed';
  return differing.length > 0 ? [`Using the working tree's ${differing.join(', ')}, ${why}.`] : [];
}
