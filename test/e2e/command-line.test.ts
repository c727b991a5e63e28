import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadCommandLine } from '../support/command-line.ts';
import { ONE_REVIEWER, PROJECT, project, sandbox } from '../support/index.ts';
import { findProgram } from '../support/tools.ts';

test('git and claude get the environment of the call, and nothing of the process that makes it', async () => {
  const { box, repo } = await project({ config: ONE_REVIEWER, init: false });
  repo.commit('feat: run', { 'src/app.js': 'run();\n' });
  box.program('git', `/usr/bin/env >>"$HOME/seen"\nexec '${findProgram('git')}' "$@"`);
  vi.stubEnv('OF_THE_RUNNER', '1');
  onTestFinished(() => vi.unstubAllEnvs());

  for (const command of ['init', 'doctor', 'run', 'policy check', 'uninstall']) {
    const { exitCode, all } = await repo.review(...command.split(' '), { env: { OF_THE_CALL: '1' } });
    expect(exitCode, all).toBe(0);
  }
  const seenByClaude = Object.keys(box.calls()[0].env).join();
  for (const seen of [box.folder('home').read('seen'), seenByClaude]) {
    expect(seen).toContain('OF_THE_CALL');
    expect(seen).not.toContain('OF_THE_RUNNER');
  }
});

test.each([
  ['no environment', ({ cwd }) => ({ cwd }), 'environment'],
  ['a copy of that of the process', ({ cwd }, { env }) => ({ cwd, env: { ...env } }), 'environment'],
  ['no folder', ({ env }) => ({ env }), 'folder'],
])('a call in a test fails if it starts a child with %s, even if it catches the error', async (_, options, word) => {
  const box = sandbox();
  const call = loadCommandLine((require, _file, process) => ({
    cleanUpNow() {},
    async main(_args, given) {
      try {
        require('node:child_process').spawnSync('/usr/bin/touch', [join(box.path, 'started')], options(given, process));
      } catch {}
      return 0;
    },
  }));
  await expect(call([], { cwd: box.path, env: box.env })).rejects.toThrow(`the ${word} of the process`);
  expect(box.folder('.').read('started')).toBeUndefined();
});

test('under REVIEW_DEBUG, an error in a push has a stack trace that names its functions', async () => {
  const { repo } = await project({ config: 'verify: sometimes\n' });
  repo.commit('feat: run', { 'src/app.js': 'run();\n' });
  const plain = await repo.push();
  const debugged = await repo.push({ env: { REVIEW_DEBUG: '1' } });
  expect([plain.exitCode, debugged.exitCode]).toEqual([1, 1]);
  expect(plain.stderr).not.toMatch(/^ +at /m);
  expect(debugged.stderr).toMatch(/^ +at .*compilePolicy/m);
});

test('only the entry points, and what must act on the whole process, take their surroundings from it', () => {
  const files = readdirSync(join(PROJECT, 'src'), { recursive: true }).filter((name) => name.endsWith('.ts'));
  const reads = (name) =>
    /\bprocess\.(env|cwd|std(in|out|err)|exitCode)\b/.test(readFileSync(join(PROJECT, 'src', name), 'utf8'));
  const allowed = ['cli/launcher.ts', 'cli/start.ts', 'index.ts', 'agent/tool-hook.ts', 'system/processes.ts'];
  expect(files.filter(reads).filter((name) => !allowed.includes(name))).toEqual([]);
});
