import { spawnSync } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, resolve } from 'node:path';

export const IS_WINDOWS = process.platform === 'win32';

// These variables are kept from child processes. In a hook they would point a child's git at the user's repository.
const GIT_LOCATION =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|GRAFT_FILE|SHALLOW_FILE|NAMESPACE|PREFIX|INTERNAL_SUPER_PREFIX|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|CONFIG|CONFIG_PARAMETERS|CONFIG_COUNT|CONFIG_(KEY|VALUE)_\d+|\w+_PATHSPECS)$/;

export const environmentWithout = (names: RegExp, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));

export const childEnvironment = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv => environmentWithout(GIT_LOCATION, env);

/** Ends a child that was started detached, with all that it started. */
export function killTree(pid: number | undefined): void {
  if (pid === undefined) return;
  try {
    const taskkill = IS_WINDOWS && findExecutable('taskkill', process.env);
    if (taskkill) spawnSync(taskkill, ['/pid', String(pid), '/t', '/f']);
    else process.kill(-pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}

/** The program that answers as `claude`. People put wrappers behind this variable. */
export const claudeName = (env: NodeJS.ProcessEnv): string => env.REVIEW_CLAUDE || 'claude';

/** Finds a program on PATH. Relative entries are passed over, as they would find programs in the code under review. */
export function findExecutable(name: string, env: NodeJS.ProcessEnv, cwd = process.cwd()): string | undefined {
  const folders = /[\\/]/.test(name) ? [cwd] : (env.PATH ?? env.Path ?? '').split(delimiter).filter(isAbsolute);
  const extensions = IS_WINDOWS && !/\.(exe|cmd|bat)$/i.test(name) ? ['.exe', '.cmd', '.bat'] : [''];
  return folders
    .flatMap((folder) => extensions.map((extension) => resolve(folder, name + extension)))
    .find(isExecutable);
}

export function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
