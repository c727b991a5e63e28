import { symlinkSync } from 'node:fs';
import { expect, it } from 'vitest';
import { reject } from '../support/index.ts';
import { publish, succeed } from '../support/packs.ts';
import { pushScene } from '../support/pushes.ts';

const PACK = {
  'team/policy.yaml': `reviewers:
  dba: {prompt: prompts/dba.md}
  lint: {command: [node, checks/lint.cjs]}
rules: [{id: team, include: [dba, lint]}]
`,
  'team/prompts/dba.md': 'Mind the indexes.\n',
  'team/checks/lint.cjs': "console.log(require('../reply.cjs'));\n",
  'team/reply.cjs': `module.exports = '{"verdict": "APPROVE", "summary": "Clean.", "findings": []}';\n`,
};
const CONFIG = 'extends: [review:base, ./team]\n';
const CODE = { 'src/app.js': 'eval(input);\n' };
const picked = async (repo) =>
  Object.entries((await repo.json('explain')).reviewers)
    .filter(([, { selected }]) => selected)
    .map(([id]) => id);

it('a config, a pack, its pin and the waivers that are left out come from the commit', async () => {
  const { box, repo } = await pushScene({ config: CONFIG, files: PACK });
  const shared = publish(box, { 'policy.yaml': 'rules: [{id: shared, include: [quality]}]\n' });
  await succeed(repo, 'pack', 'add', shared.spec);
  const waivers = 'version: "1"\nwaivers: [{file: src/app.js, quote: "eval(input);", reason: It is ours.}]\n';
  repo.commit('feat: code', { ...CODE, '.reviewrc.waivers.yaml': waivers });
  repo.git('sparse-checkout', 'set', '--no-cone', '/src/');
  expect(repo.read('.reviewrc.yaml')).toBeUndefined();

  box.claude({ dba: reject({ quote: 'eval(input);' }) });
  const run = await repo.json('run');
  expect(Object.keys(run.stakeholder_results).sort()).toEqual(['dba', 'lint', 'quality']);
  expect(run.notices.join()).not.toContain('working tree');
  expect(JSON.stringify(box.calls('dba'))).toContain('Mind the indexes.');
  const { exitCode, all } = await repo.push();
  expect(exitCode, all).toBe(0);

  shared.commit('More', { 'README.md': 'more\n' });
  const update = await repo.review('pack', 'update');
  expect([update.exitCode, update.stderr]).toEqual([2, expect.stringContaining('git sparse-checkout add')]);
  expect(repo.git('status', '--porcelain')).toBe('');
});

it('a left-out policy is followed through a link, in a worktree, and as commits change it', async () => {
  const { box, repo } = await pushScene({ config: CONFIG, files: PACK });
  repo.commit('feat: code', CODE);
  repo.git('checkout', '--quiet', '-b', 'later');
  repo.write({
    '.reviewrc.yaml': null,
    'team/own.yaml': 'extends: [review:base]\nrules: [{id: a, include: [legal]}]\n',
  });
  symlinkSync('team/own.yaml', `${repo.path}/.reviewrc.yaml`);
  repo.commit('chore: policy');
  repo.git('worktree', 'add', '--quiet', '../linked', 'feature');
  const linked = box.folder('linked');
  linked.git('sparse-checkout', 'set', '--sparse-index', 'src');
  expect(await picked(linked)).toEqual(['dba', 'lint']);
  linked.git('merge', '--quiet', 'later');
  expect(await picked(linked)).toEqual(['legal']);
});
