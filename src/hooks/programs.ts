import { existsSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { Git, openRepository, type Repository } from '../git/repository.ts';
import { foldersUpTo, isInside, relativePath, writeAtomically } from '../system/files.ts';
import { EXECUTABLE } from '../system/installation.ts';
import { claudeName, findExecutable, isExecutable } from '../system/processes.ts';
import { IN_NODE_MODULES, KEYS, launcherScript } from './script.ts';

// Editors and git clients start git with a bare PATH, so a terminal's `init` or `doctor` records where the programs are.

export const launcherFile = ({ store }: Repository): string => join(store, 'bin', 'review');

async function record(git: Git, key: string, value: string | undefined): Promise<void> {
  if (value) await git.bytes(['config', '--local', '--replace-all', key, value]);
  else await git.ask(['config', '--local', '--unset-all', key]);
}

export async function recordReview(repository: Repository, root: string, cwd: string): Promise<void> {
  // The path through node_modules is preferred, because under pnpm an upgrade keeps that link and removes the folder
  // behind it.
  const linked = foldersUpTo(root, cwd).map((folder) => join(folder, IN_NODE_MODULES));
  const path = linked.find((each) => existsSync(each)) ?? EXECUTABLE;
  await record(repository.git, KEYS.executable, EXECUTABLE);
  await record(repository.git, KEYS.relativePath, isInside(root, path) ? relativePath(root, path) : undefined);
  writeAtomically(launcherFile(repository), launcherScript(), 0o755);
}

export async function recordNodeAndClaude(git: Git, env: NodeJS.ProcessEnv): Promise<void> {
  await record(git, KEYS.node, process.execPath);
  // Links to folders are resolved, because a version manager may give each shell a link of its own, which does not
  // last.
  const lasting = (path?: string) => path && join(realpathSync(dirname(path)), basename(path));
  const [claude, wrapped] = [claudeName(env), 'claude'].map((name) => lasting(findExecutable(name, env)));
  // A PATH without claude says nothing about where it is, so an earlier record stays.
  if (!claude) return;
  const folders = new Set([process.execPath, claude, wrapped].flatMap((path) => (path ? [dirname(path)] : [])));
  await record(git, KEYS.claude, claude);
  await record(git, KEYS.path, [...folders].join(delimiter));
}

/** Opens the repository with the environment that a hook gives its reviewers. */
export const openForHook = async ({ cwd, env }: Pick<Repository, 'cwd' | 'env'>): Promise<Repository> =>
  openRepository(cwd, await withRecordedPrograms(env, cwd));

/** Completes a hook's environment from the recorded places, if its PATH lacks `claude` or `node`. */
async function withRecordedPrograms(env: NodeJS.ProcessEnv, cwd: string): Promise<NodeJS.ProcessEnv> {
  if (['claude', 'node'].every((name) => findExecutable(name, env))) return env;
  const [recorded, folders] = await Promise.all(
    [KEYS.claude, KEYS.path].map((key) => new Git(cwd, env).ask(['config', '--local', key])),
  );
  const claude = findExecutable(claudeName(env), env, cwd) ?? (env.REVIEW_CLAUDE ? undefined : recorded);
  if (!claude || !isExecutable(claude)) return env;
  const path = env.PATH?.split(delimiter) ?? [];
  const missing = (folders ?? dirname(process.execPath)).split(delimiter).filter((folder) => !path.includes(folder));
  return { ...env, REVIEW_CLAUDE: claude, PATH: [...missing, ...path].join(delimiter) };
}
