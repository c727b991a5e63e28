import { devNull } from 'node:os';
import { join } from 'node:path';
import { temporaryFolder } from '../system/files.ts';
import { readBlobs } from './objects.ts';
import type { Git } from './repository.ts';

const ATTRIBUTE = 'linguist-generated';

/** Where the `.gitattributes` files that could speak of these paths would be. */
export function attributeFilesFor(paths: readonly string[]): string[] {
  const folders = paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1)));
  return paths.length > 0 ? [...new Set(['', ...folders])].map((folder) => `${folder}.gitattributes`) : [];
}

/** Those of the paths that the given `.gitattributes` files mark as generated. */
export async function markedGenerated(
  user: Git,
  files: readonly { path: string; oid: string }[],
  paths: readonly string[],
): Promise<Set<string>> {
  const oids = files.map(({ oid }) => oid);
  if (!(await readBlobs(user, oids)).some((blob) => blob?.includes(ATTRIBUTE))) return new Set();
  // Before 2.40 git cannot read attributes from a commit, so they go into an index of their own.
  const folder = temporaryFolder();
  const git = user.with({ GIT_INDEX_FILE: join(folder.path, 'index'), GIT_ATTR_NOSYSTEM: '1' });
  const settings = [`core.attributesFile=${devNull}`, `core.hooksPath=${devNull}`, 'core.splitIndex=false'];
  const run = (args: string[], input: string[]) =>
    git.text([...settings.flatMap((setting) => ['-c', setting]), ...args], { input: `${input.join('\0')}\0` });
  try {
    const entries = files.map(({ path, oid }) => `100644 ${oid}\t${path}`);
    await run(['update-index', '-z', '--index-info'], entries);
    const answers = (await run(['check-attr', '--cached', '-z', '--stdin', ATTRIBUTE], [...paths])).split('\0');
    // Each answer is a path, the attribute's name and its value.
    return new Set(paths.filter((_, index) => ['set', 'true'].includes(answers[index * 3 + 2] ?? '')));
  } finally {
    folder.remove();
  }
}
