import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gateOf } from '../support/in-process.ts';
import { ONE_REVIEWER, project, reject, sandbox, TOKEN } from '../support/index.ts';

const TWO = ONE_REVIEWER.replace('quality', 'requirements, quality');

test('staged edits are reviewed with nothing touched, and their push asks only who judges the message', async () => {
  const { box, repo, remote } = await project({ config: TWO, files: { '.gitignore': 'build/\n' } });
  repo.write({ 'src/app.js': 'staged();\n' });
  repo.git('add', '--all');
  repo.write({ 'src/app.js': 'staged();\nedited();\n', 'src/new.js': 'untracked();\n', 'build/out.js': 'built();\n' });
  const state = () => [readFileSync(join(repo.path, '.git/index')), repo.git('for-each-ref'), repo.read('src/app.js')];
  const before = state();
  const shown = () => box.calls('quality')[0].system.match(/(?<=\+)\w+(?=\(\);)/g);

  expect((await repo.review('run')).stdout).toContain('Uncommitted edits in 2 paths were not reviewed');
  expect((await repo.json('explain', '--staged')).selected).toEqual(['requirements', 'quality']);
  expect((await repo.review('run', '--staged')).exitCode).toBe(0);
  expect(shown()).toEqual(['staged']);

  box.claude({ quality: reject() });
  const { exitCode, stdout } = await repo.review('run', '--uncommitted');
  expect([exitCode, shown()]).toEqual([1, ['edited', 'untracked']]);
  expect(stdout).toContain('review run --uncommitted');
  expect(stdout).not.toContain('git push');
  expect((await repo.review('fix', (await repo.json('show')).slug)).stderr).toContain('not committed');
  expect((await repo.json('findings', '--all')).findings).toEqual([]);
  expect(state()).toEqual(before);

  box.claude({});
  repo.git('commit', '--message', 'feat: stage');
  await repo.push();
  expect([box.called(), remote.ref('feature')]).toEqual([['requirements'], repo.ref('feature')]);
});

test('commits that were each reviewed before they were made are pushed together as cheaply', async () => {
  const scene = await project({ config: TWO, init: false });
  const gate = gateOf(scene, () => {});
  for (const name of ['one', 'two']) {
    scene.repo.write({ [`src/${name}.js`]: `${name}();\n` });
    await gate.run({ uncommitted: true });
    scene.repo.commit(`feat: ${name}`);
  }
  gate.calls.length = 0;
  await gate.push('refs/heads/feature');
  expect(gate.calls.map(({ input }) => /^Reviewer: (.+)/m.exec(input)[1])).toEqual(['requirements']);
});

test('a rejection before the commit stands at the push of that patch, and is not lost in a second run', async () => {
  const scene = await project({ config: ONE_REVIEWER, init: false });
  const gate = gateOf(scene, ({ system }) => system.includes('evil') && reject().reply);
  scene.repo.write({ 'src/app.js': 'evil();\n' });
  await gate.run({ uncommitted: true });
  scene.repo.write({ 'src/other.js': 'other();\n' });
  expect((await gate.run({ uncommitted: true })).decision.status).toBe('REJECTED');
  scene.repo.commit('feat: both');
  expect([(await gate.push('refs/heads/feature')).landed, gate.calls.length]).toEqual([false, 2]);
});

test('in a pre-commit hook it reads what `commit -a` would commit, and stops a secret unsent', async () => {
  const { box, repo } = await project({ config: ONE_REVIEWER, init: false });
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\nexec review run --staged\n', 'README.md': `${TOKEN}\n` });
  const { exitCode, all } = await repo.run('git', 'commit', '--all', '--message', 'docs: token');
  expect([exitCode, box.called()]).toEqual([1, []]);
  expect(all).toContain('Take it out of the file');
});

test('it works before the first commit, and says when there is nothing to review', async () => {
  const repo = sandbox().repository('new');
  const gate = gateOf({ repo }, () => {});
  repo.write({ '.reviewrc.yaml': ONE_REVIEWER, 'app.js': 'run();\n' });
  expect((await gate.run({ staged: true })).skipped).toBe('No staged edits: nothing to review');
  expect((await gate.run({ uncommitted: true })).coverage.reviewed).toEqual(['.reviewrc.yaml', 'app.js']);
  await expect(gate.run({ staged: true, diff: 'main' })).rejects.toThrow('--diff and --staged');
});
