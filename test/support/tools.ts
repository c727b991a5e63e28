import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FOLDER = fileURLToPath(new URL('../tools', import.meta.url));

export const toolPath = (name) => join(FOLDER, 'node_modules', '.bin', name);

export function installTools() {
  const [wanted, installed] = [join(FOLDER, 'package-lock.json'), join(FOLDER, 'node_modules', '.installed')];
  if (existsSync(installed) && readFileSync(installed).equals(readFileSync(wanted))) return;
  // No scripts, because lefthook's would install hooks into this checkout.
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: FOLDER, stdio: 'inherit' });
  // This one only puts the native binary in place.
  execFileSync(process.execPath, ['install.cjs'], {
    cwd: join(FOLDER, 'node_modules/@anthropic-ai/claude-code'),
    env: { PATH: process.env.PATH },
  });
  cpSync(wanted, installed);
}

export const findProgram = (name) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));

/** For a test that needs a program which npm does not install. In `.ci/run` a missing one fails instead of skipping. */
export const lacks = (name) => !findProgram(name) && !process.env.REVIEW_TEST_EVERYTHING;
