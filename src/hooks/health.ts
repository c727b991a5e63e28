import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Problem } from '../core/user-error.ts';
import { Git, GitError } from '../git/repository.ts';
import { childEnvironment, IS_WINDOWS, isExecutable } from '../system/processes.ts';
import { type HookLocation, hookFile, isOurs, readScript, shown, whyNoHooks } from './location.ts';
import { findManager } from './managers.ts';
import { callsReview, EXECUTABLE_KEY, PROBE_ANSWER, PROBE_VARIABLE, quoted } from './script.ts';

const RUN_INIT = 'Run `review init`.';
const RUN_HUSKY = 'Have husky write its hooks again: `npm run prepare` usually does.';

/** Why a push from here would not be reviewed, or `undefined` if it would. */
export async function whyNotLive(location: HookLocation): Promise<Problem | undefined> {
  const problem = whyNoHooks(location) ?? whyNotCalled(location) ?? whySkipped(location);
  // Where review is not first in the hook, trying it would run the team's other checks.
  return problem ?? (isOurs(hookFile(location, 'pre-push')) ? probe(location) : undefined);
}

function whyNotCalled(location: HookLocation): Problem | undefined {
  const { root, setting, huskyFolder, repository } = location;
  const file = hookFile(location, 'pre-push');
  const script = readScript(file);
  if (isOurs(file) || callsReview(script, { stopsOnError: huskyFolder !== undefined })) return undefined;
  const manager = findManager(root);
  if (manager?.callsReview) {
    if (manager.installed.test(script ?? '')) return undefined;
    return { message: `${manager.name} has not installed its pre-push hook.`, hint: `Run \`${manager.install}\`.` };
  }
  if (setting && isOurs(join(repository.commonDir, 'hooks', 'pre-push'))) {
    return {
      message: `core.hooksPath is ${setting.path}, so git no longer runs the hook that was installed.`,
      hint: `${RUN_INIT} If the setting is a leftover, run \`git config --${setting.scope} --unset core.hooksPath\` instead.`,
    };
  }
  if (script === undefined) return { message: 'The pre-push hook is not installed.', hint: RUN_INIT };
  const fault = /^[^#\n]*review hook pre-push/m.test(script)
    ? "calls review, but may lose git's refs or the verdict on the way"
    : 'does not call review';
  return { message: `${shown(location, file)} ${fault}.`, hint: RUN_INIT };
}

function whySkipped(location: HookLocation): Problem | undefined {
  const entry = join(location.folder, 'pre-push');
  const file = hookFile(location, 'pre-push');
  if (!existsSync(entry))
    return { message: `${shown(location, entry)} does not exist, so git runs no hook.`, hint: RUN_HUSKY };
  if (location.huskyFolder && entry !== file && !/\/h"|husky/.test(readScript(entry) ?? ''))
    return { message: `Another tool has replaced husky's ${shown(location, entry)}.`, hint: RUN_HUSKY };

  const unexecutable = (IS_WINDOWS ? [] : location.huskyFolder ? [entry] : [entry, file]).find(
    (each) => !isExecutable(each),
  );
  if (unexecutable) {
    return {
      message: `${shown(location, unexecutable)} is not executable, so it is skipped.`,
      hint: `Run \`chmod +x ${quoted(unexecutable)}\`.`,
    };
  }
  const script = readScript(file) ?? '';
  const switches = {
    SKIP_SIMPLE_GIT_HOOKS: script.includes('SKIP_SIMPLE_GIT_HOOKS') ? ['1'] : [],
    HUSKY: location.huskyFolder ? ['0'] : [],
    LEFTHOOK: script.includes('$LEFTHOOK') ? ['0', 'false'] : [],
  };
  const off = Object.entries(switches).find(([name, values]) => values.includes(process.env[name] ?? ''))?.[0];
  return off ? { message: `${off}=${process.env[off]} switches the hook off.`, hint: `Unset ${off}.` } : undefined;
}

async function probe(location: HookLocation): Promise<Problem | undefined> {
  const file = shown(location, hookFile(location, 'pre-push'));
  if (location.reach === 'shared' && !(await location.repository.git.ask(['config', '--local', EXECUTABLE_KEY])))
    return {
      message: `${file} reviews only the repositories that asked for it, and this one has not.`,
      hint: RUN_INIT,
    };
  const git = new Git(location.root, { ...childEnvironment(), [PROBE_VARIABLE]: '1' });
  const refusal = await git.bytes(['hook', 'run', 'pre-push', '--', 'probe', 'probe']).then(
    () => undefined,
    (error) => (error instanceof GitError ? error.detail : Promise.reject(error)),
  );
  if (refusal?.includes(PROBE_ANSWER)) return undefined;
  if (refusal !== undefined)
    return { message: `The pre-push hook fails before it reaches review: ${refusal}`, hint: RUN_INIT };
  const startUp = location.huskyFolder ? '~/.config/husky/init.sh' : 'the file that SIMPLE_GIT_HOOKS_RC names';
  return {
    message: 'The pre-push hook lets a push through without review.',
    hint: `Look for an early exit in ${file}, and in ${startUp}.`,
  };
}
