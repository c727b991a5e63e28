import type { Git } from '../git/repository.ts';
import { callsReview } from './command.ts';

/** Since 2.54, git also runs hooks that its config defines, as `hook.<name>.command`. */
export interface ConfigHook {
  name: string;
  command: string;
}

/** The pre-push hooks that this git would run from its config. An older git has no `hook list`, and runs none. */
export async function listConfigHooks(git: Git): Promise<ConfigHook[]> {
  const listing = (await git.ask(['hook', 'list', '-z', 'pre-push'])) ?? '';
  // A hook that is switched off is listed with a word before its name, and so has no command under that name.
  const hooks = await Promise.all(
    listing
      .split('\0')
      .filter(Boolean)
      .map(async (name) => ({ name, command: (await git.ask(['config', `hook.${name}.command`])) ?? '' })),
  );
  return hooks.filter(({ command }) => command);
}

/** Git puts the hook's arguments after the command. */
export const isGate = ({ command }: ConfigHook): boolean => callsReview(`${command} "$@"`);
