import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onExit } from '../system/cleanup.ts';
import { remove } from '../system/files.ts';
import { childEnvironment, environmentWithout } from '../system/processes.ts';
import { Checkout } from './checkout.ts';
import { peelToCommits } from './objects.ts';
import { Git, GitError, openRepository } from './repository.ts';

const timeoutSeconds = 60;

interface Fetch {
  url: string;
  ref: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  scratch: string;
}

/** Checks out `ref` of `url` under `scratch`, which is gone once `take` has returned. A relative URL starts at `cwd`. */
export async function fetchSnapshot<T>(
  { url, ref, cwd, env: inherited, scratch }: Fetch,
  take: (commit: string, tree: string) => T,
): Promise<T> {
  const cleanUp = onExit(() => remove(scratch));
  try {
    remove(scratch);
    mkdirSync(dirname(scratch), { recursive: true });
    // Config given in the environment stays: in CI that is where credentials for a private pack are.
    const env = { ...childEnvironment(inherited), ...environmentWithout(/^(?!GIT_CONFIG_)/, inherited) };
    const clone = join(scratch, 'clone');
    const command = ['-c', 'clone.defaultRemoteName=origin', 'clone', '--bare', '--quiet', '--no-local', '--template='];
    await new Git(cwd, env).bytes([...command, '--', url, clone], { timeoutSeconds });
    const repository = await openRepository(clone, { ...env, GIT_DIR: clone });
    let [commit] = await peelToCommits(repository.git, [ref]);
    if (!commit) {
      // A pinned commit may be on no branch any more, and most servers still hand it out.
      await repository.git.ask(['fetch', '--quiet', '--', 'origin', ref], { timeoutSeconds });
      [commit] = await peelToCommits(repository.git, ['FETCH_HEAD']);
    }
    if (!commit) throw new GitError('fetch', `the repository has no "${ref}"`);
    const checkout = new Checkout(repository, scratch);
    await checkout.moveTo(commit);
    return take(commit, checkout.tree);
  } finally {
    cleanUp();
  }
}
