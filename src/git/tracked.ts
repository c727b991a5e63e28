import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { childEnvironment, findExecutable } from '../system/processes.ts';

/** For a file at the top of a working tree. Letter case is ignored, as some file systems ignore it. */
export function isTracked(path: string, env: NodeJS.ProcessEnv): boolean {
  const cwd = dirname(path);
  const git = findExecutable('git', env);
  const args = ['ls-files', '--', `:(icase,literal)${basename(path)}`];
  const listed = git ? spawnSync(git, args, { cwd, env: childEnvironment(env) }) : undefined;
  // Where git gives no answer, only a folder that is no repository is safe.
  return listed?.status === 0 ? listed.stdout.length > 0 : existsSync(join(cwd, '.git'));
}
