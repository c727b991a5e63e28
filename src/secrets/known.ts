import type { Git } from '../git/repository.ts';
import { inBlobs } from './in-diff.ts';
import type { Secret } from './mask.ts';

/** Git reads the tree once for each value. Many values that the base has are in the same few files anyway. */
const MOST_VALUES_SOUGHT = 50;

/** Those of `secrets` whose value is not among the `known`, however either is quoted or encoded. */
export function without(secrets: readonly Secret[], known: readonly Secret[]): Secret[] {
  const values = new Set(known.flatMap(({ plain }) => plain));
  return secrets.filter(({ plain }) => !plain.every((value) => values.has(value)));
}

/** Those that no file of the commit holds. A file that merely has the same word, such as in a path, does not hold one. */
export async function notIn(git: Git, commit: string, secrets: readonly Secret[]): Promise<Secret[]> {
  if (secrets.length === 0) return [];
  const values = secrets.slice(0, MOST_VALUES_SOUGHT).flatMap(({ pieces, plain }) => [pieces[0], plain[0]]);
  const input = [...new Set(values)].filter(Boolean).join('\n');
  const grep = ['grep', '-l', '-z', '-F', '--no-color', '--no-recurse-submodules', '-f', '-', commit, '--'];
  // A partial clone would fetch each file that it lacks. Where git finds nothing or fails, the secrets count as new.
  const found = await git.with({ GIT_NO_LAZY_FETCH: '1' }).ask(grep, { input });
  return without(secrets, await inBlobs(git, found?.split('\0').filter(Boolean) ?? []));
}
