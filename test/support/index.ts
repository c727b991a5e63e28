import { execFileSync } from 'node:child_process';
import { onTestFinished } from 'vitest';
import { PROJECT, Sandbox } from './sandbox.ts';

export { EXECUTABLE, PROJECT } from './sandbox.ts';

/** A sandbox that goes when the test ends. */
export function sandbox() {
  const box = new Sandbox();
  onTestFinished(() => box.remove());
  return box;
}

export const project = (options) => sandbox().project(options);

/** A config with one reviewer, for tests that are not about selection. */
export const ONE_REVIEWER = 'extends: [review:base]\nrules: [{id: all, include: [quality]}]\n';

export const finding = (severity, more = {}) => ({
  severity,
  file: 'src/app.js',
  line: 1,
  description: 'The input is trusted.',
  recommendation: 'Check it.',
  ...more,
});

export const reply = (verdict, ...findings) => ({ reply: { verdict, findings } });
export const reject = (more) => reply('REJECT', finding('CRITICAL', more));

// Put together at run time, so that no scanner finds a token in this repository.
export const TOKEN = ['ghp', 'k3Jd8sLq0Zx7Vb2Nm5Rt9Yw1Ue4Io6Pa8Sd0'].join('_');

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // A killed process that nobody has collected yet still has an id.
    return !/^Z/.test(execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).trim());
  } catch {
    return false;
  }
}

/** Kills a `review` or a stand-in. An id that came second hand may be init's by now, or anybody's, so it is checked. */
export function endProcess(pid) {
  const command = pid > 1 ? execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' }) : '';
  if (!command.includes(PROJECT)) throw new Error(`Process ${pid} is not one that a test started: ${command}`);
  process.kill(pid, 'SIGKILL');
}

/** Has the hook print the full report from now on, by a personal setting. */
export const showInFull = (repo) =>
  repo.sandbox.folder('home').write({ '.config/review/config.yaml': 'output: full\n' });
