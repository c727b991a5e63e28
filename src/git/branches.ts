import type { Commit } from '../core/diff/change.ts';
import { peelToCommits } from './objects.ts';
import type { Git } from './repository.ts';

/** What the default branch is taken to be called where no remote says. */
export const USUAL_DEFAULTS = ['main', 'master'];

const TRUNKS = [
  ...['HEAD', ...USUAL_DEFAULTS].map((name) => `refs/remotes/origin/${name}`),
  ...USUAL_DEFAULTS.map((name) => `refs/heads/${name}`),
];

/** The local branches that stand on one of these commits. */
export async function branchesAmong(git: Git, commits: readonly Commit[]): Promise<string[]> {
  const oids = new Set(commits.map(({ oid }) => oid));
  const listing =
    oids.size > 0 ? await git.lines(['for-each-ref', '--format=%(objectname) %(refname:lstrip=2)', 'refs/heads/']) : [];
  return listing.map((line) => line.split(' ')).flatMap(([oid = '', name = '']) => (oids.has(oid) ? [name] : []));
}

/** The paths that `tip` has changed since it left the default branch; none if there is no such branch. */
export async function changedSinceTrunk(git: Git, tip: string): Promise<string[]> {
  const trunk = (await peelToCommits(git, TRUNKS)).find(Boolean);
  const listing = trunk && (await git.ask(['diff-tree', '-r', '-z', '--name-only', '--merge-base', trunk, tip]));
  return listing?.split('\0').filter(Boolean) ?? [];
}
