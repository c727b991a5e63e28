import { pushDestination } from '../git/destination.ts';
import { readBranches } from '../git/refs.ts';
import type { Git } from '../git/repository.ts';

/** The remote that carries the receipts. */
export interface ReceiptRemote {
  name: string;
  fetchUrl: string;
  pushUrl: string;
}

/** For a command that is not a push: where `git push` would go. */
export async function usualRemote(git: Git): Promise<ReceiptRemote | undefined> {
  const { remote: name } = await pushDestination(git, (await readBranches(git)).current);
  if (!name) return undefined;
  const urlOf = async (...flags: string[]) => (await git.ask(['remote', 'get-url', ...flags, '--', name])) ?? name;
  const [fetchUrl, pushUrl] = await Promise.all([urlOf(), urlOf('--push')]);
  return { name, fetchUrl, pushUrl };
}
