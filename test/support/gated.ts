import { cpSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ONE_REVIEWER, PROJECT, project, reject } from './index.ts';

export const HOOK = '.git/hooks/pre-push';

/** A hook's commands that write its arguments and stdin to ~/seen. */
export const RECORD = '{ echo "$1"; cat; } >>"$HOME/seen"\n';

export const seen = (box) => box.folder('home').read('seen');

/** A project in which `review init` has not run. */
export const uninitialised = (files) => project({ config: ONE_REVIEWER, init: false, files });

/** Puts a copy of the package into a folder, and returns its executable. */
export function installInto({ path }, place = '.') {
  const filter = (name) => !/\.v8cache/.test(name);
  for (const part of ['dist', 'policies'])
    cpSync(join(PROJECT, part), join(path, place, part), { recursive: true, filter });
  return join(path, place, 'dist/review.cjs');
}

export async function succeeds(running) {
  const result = await running;
  expect(result.exitCode, result.all).toBe(0);
  return result;
}

let changes = 0;

/** Commits a change, and expects the reviewer's verdict on it to decide the push. Returns the commit. */
async function pushReviewed({ box, repo, remote }, isApproved, options) {
  changes += 1;
  const commit = repo.commit('feat: change', { 'src/app.js': `export const change = ${changes};\n` });
  box.claude({ '*': isApproved ? { resolve: true } : reject() });
  const { all, exitCode } = await repo.push('origin', 'HEAD:refs/heads/feature', options);
  expect(box.called(), all).toEqual(['quality']);
  expect([exitCode === 0, remote.ref('feature') === commit], all).toEqual([isApproved, isApproved]);
  return commit;
}

export const expectBlocked = (scene, options = {}) => pushReviewed(scene, false, options);
export const expectPassed = (scene, options = {}) => pushReviewed(scene, true, options);

/** Every file below a folder, with its mode and bytes or its link; of a git directory, the hooks and the config. */
export function snapshot({ path }) {
  const files = readdirSync(path, { recursive: true })
    .filter((name) => !/^\.git\/(?!hooks|config$)/.test(name))
    .map((name) => [name, join(path, name), lstatSync(join(path, name))])
    .filter(([, , stats]) => !stats.isDirectory());
  return Object.fromEntries(
    files.map(([name, file, stats]) => [
      name,
      stats.isSymbolicLink() ? `-> ${readlinkSync(file)}` : `${stats.mode.toString(8)} ${readFileSync(file, 'latin1')}`,
    ]),
  );
}
