import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Git, GitError, type Repository } from '../git/repository.ts';
import { childEnvironment } from '../system/processes.ts';
import { type Problem, UserError } from '../system/user-error.ts';
import { commandsBeforeReview, isGate, listConfigHooks, startsWithReview } from './command.ts';
import { findHookLocation, findHuskyFolder, type HookLocation, hookFile, readScript, shown } from './location.ts';
import { PROBE_ANSWER, PROBE_LOST_REFS, PROBE_MARK, PROBE_VARIABLE, quoted } from './script.ts';

/** A hook to try: how a message names it, and the shell command that starts it. */
interface Hook {
  name: string;
  command: string;
}

/** The remote's name and URL, as git gives them to the hook. */
type HookArguments = [remote: string, url: string];

/**
 * Writes the line that a probe sends. It deletes a ref that does not exist, so any other command that reads it has
 * nothing to do.
 */
const refLine = ({ emptyTree }: Repository) => {
  const none = '0'.repeat(emptyTree.length);
  return `(delete) ${none} refs/review/probe ${none}\n`;
};

/**
 * Runs a hook as a push would, but without a review. Returns what went wrong, unless the hook reached review, gave it
 * the refs and heeded its refusal.
 */
export async function probe(
  location: HookLocation,
  { name, command }: Hook,
  [remote, url]: HookArguments = ['probe', 'probe'],
): Promise<Problem | undefined> {
  const git = new Git(location.root, { ...childEnvironment(location.repository.env), [PROBE_VARIABLE]: '1' });
  // The hook is started through an alias, which runs in git's own shell on every system. `git hook run` cannot pass
  // stdin on before git 2.40.
  const refusal = await git
    .bytes(['-c', `alias.review-probe=!${command}`, 'review-probe', remote, url + PROBE_MARK], {
      input: refLine(location.repository),
    })
    .then(
      () => undefined,
      (error) => (error instanceof GitError ? error.detail : Promise.reject(error)),
    );
  // lefthook says this when it has been told to skip the step.
  if (refusal === undefined || refusal.includes('no job matching')) {
    return {
      message: 'The pre-push hook lets a push through without review.',
      hint: `Look for an early exit or a skip in ${name}, and in ${startUpFile(location)}. A hook manager must be installed too.`,
    };
  }
  if (refusal.includes(PROBE_LOST_REFS)) return lostRefs(location, name);
  // lefthook 1 has no flag to run one step alone, so there its config has to be believed.
  const isUnknownFlag = command.includes('--job') && /unknown flag|flag provided but not defined/.test(refusal);
  if (refusal.includes(PROBE_ANSWER) || isUnknownFlag) return undefined;
  return { message: `The pre-push hook fails before it reaches review: ${refusal}`, hint: 'Run `review init`.' };
}

const startUpFile = ({ huskyFolder }: HookLocation) =>
  huskyFolder ? '~/.config/husky/init.sh' : 'any start-up file that it reads';

function lostRefs(location: HookLocation, name: string): Problem {
  const before = commandsBeforeReview(readScript(hookFile(location, 'pre-push')));
  const lines = before.slice(0, 8).map(({ number, text }) => `\n${number}: ${text}`);
  return {
    message: `Something in ${name} reads git's refs from stdin before review gets them.`,
    hint:
      lines.length > 0
        ? `Move what reads stdin below review's lines, or give it </dev/null. These lines come first:${lines.join('')}`
        : `Look in ${startUpFile(location)}. A hook manager must pass stdin on, as lefthook does with \`use_stdin: true\`.`,
  };
}

/**
 * Probes the hook file. Under a hook manager only review's step is run. If the manager cannot run that alone, its
 * config is believed.
 */
export async function probeHookFile(location: HookLocation, args?: HookArguments): Promise<Problem | undefined> {
  const manager = startsWithReview(location) ? undefined : (await import('./managers/find.ts')).findManager(location);
  const flags = manager?.callsReview() ? manager.probeArguments() : [];
  if (!flags) return undefined;
  const command = [join(location.folder, 'pre-push'), ...flags].map(quoted).join(' ');
  return probe(location, { name: shown(location, hookFile(location, 'pre-push')), command }, args);
}

/**
 * Stops a push whose refs may not all have reached review. An empty push brings none, and so does a hook in which
 * something else has read them. A `read` before review may also have taken just the first. A probe tells these apart.
 */
export async function refuseLostRefs(repository: Repository, remote: string, url: string, refs: number): Promise<void> {
  const folder = repository.hooksFolder;
  const before = commandsBeforeReview(
    readScript(hookFile({ folder, huskyFolder: findHuskyFolder(folder) }, 'pre-push')),
  );
  const mayTakeOne = before.some(({ text }) => /\bread\b/.test(text) && !text.includes('<'));
  if ((refs > 0 && !mayTakeOne) || !existsSync(join(folder, 'pre-push'))) return;
  // In a bare repository, hooks run in the git directory.
  const location = await findHookLocation({ ...repository, root: repository.root ?? repository.commonDir });
  // Git gives each hook in its config a stdin of its own.
  if (!startsWithReview(location) && (await listConfigHooks(repository.git)).some(isGate)) return;
  const problem = await probeHookFile(location, [remote, url]);
  if (problem) throw new UserError({ ...problem, message: `Review cannot tell what is pushed. ${problem.message}` });
}
