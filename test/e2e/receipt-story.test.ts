import { expect, test } from 'vitest';
import { finding, ONE_REVIEWER, reply, sandbox, TOKEN } from '../support/index.ts';
import { publish, succeed } from '../support/packs.ts';
import { hook, pushed, pushScene } from '../support/pushes.ts';
import { newKey, receiptsOn } from '../support/receipts.ts';
import { onTerminal } from '../support/rejection.ts';
import { lacks } from '../support/tools.ts';

const PACK = {
  'policy.yaml': `extends: [review:base]
receipts: {publish: true}
reviewers: {dba: {prompt: dba.md, context: [schema.md]}}
rules: [{id: org, locked: true, require: [security, dba]}]
`,
  'dba.md': 'Mind the tables.',
  'schema.md': 'Orders have an id.',
};
const lines = (first, last) => `${first}\n${'keep();\n'.repeat(10)}${last}\n`;

test('a change is paid for once, and the audit names the commit that went round the gate', async () => {
  const box = sandbox();
  const [devKey, ciKey] = [newKey(box, 'dev@example.com'), newKey(box, 'ci@example.com')];
  const pack = publish(box, PACK);
  const { repo: dev, remote } = await box.project({ config: 'extends: [review:base]\n', init: false });
  dev.git('checkout', '-q', 'main');
  await succeed(dev, 'pack', 'add', pack.spec);
  dev.commit('chore: adopt the pack', { '.reviewrc.signers': devKey.line + ciKey.line, 'src/app.js': lines('a', 'z') });
  dev.git('push', '-q', 'origin', 'main');

  hook(dev).git('checkout', '-q', '-B', 'feature');
  dev.git('config', 'gpg.format', 'ssh');
  dev.git('config', 'user.signingKey', devKey.path);
  dev.commit('feat: start', { 'src/app.js': lines('b', 'z') });
  dev.commit('feat: finish', { 'src/orders.js': 'order();\n' });
  box.claude({ dba: reply('CONCERNS', finding('HIGH')) });
  const first = await dev.push();
  expect([first.exitCode, box.called()], first.all).toEqual([0, ['dba', 'security']]);
  expect(first.stderr).toContain('Published a receipt.');
  expect(first.stderr).not.toContain('No receipt counts');

  box.claude({});
  const ci = box.clone(remote, 'ci', '--branch=feature');
  const job = ['--diff', 'origin/main..HEAD', '--policy-from', 'origin/main', '--require-pack', pack.spec];
  const checked = await ci.json('run', ...job, '--publish', { env: ciKey.env });
  expect(checked).toMatchObject({
    exitCode: 0,
    review_status: 'CONCERNS',
    summary: 'Security: APPROVE (0 findings) | Dba: CONCERNS (1 HIGH)',
    stakeholder_results: { dba: { source: 'receipt', summary: 'From a receipt signed by dev@example.com.' } },
  });
  expect(receiptsOn(remote)).toHaveLength(1);

  // Someone goes round the gate in the very file that the branch edits.
  const hasty = hook(box.clone(remote, 'hasty'));
  const bypass = hasty.commit('fix: quick one', { 'src/app.js': lines('a', 'y') });
  hasty.git('push', '-q', '--no-verify', 'origin', 'main');

  const teammate = hook(box.clone(remote, 'teammate'));
  teammate.git('merge', '-q', '--squash', 'origin/feature');
  const squash = teammate.commit('feat: orders (#1)');
  expect(await succeed(teammate, 'explain')).toContain('No model call needed.');
  expect(box.called()).toEqual([]);
  const merged = await pushed(teammate);
  expect(merged.shown).toEqual([]);
  expect(merged.all).toContain('A receipt signed by dev@example.com stands in for security, dba.');

  const audit = await box.clone(remote, 'auditor').json('audit', '--reviewer', 'security');
  expect(audit).toMatchObject({
    exitCode: 1,
    commits: [
      { commit: squash, status: 'reviewed', signers: ['dev@example.com'], reviewers: ['security', 'dba'] },
      { commit: bypass, status: 'unreviewed' },
    ],
    totals: { calls: 2 },
  });
  expect(audit.commits[0].receipts[0].packs).toEqual([`${pack.spec} ${pack.ref('main')}`]);
  expect(box.called()).toEqual([]);
});

test('a push with no signers does no work for receipts, and one that cannot publish still goes', async () => {
  const { repo } = await pushScene({ config: ONE_REVIEWER });
  repo.commit('feat: one', { 'one.js': 'one();\n' });
  const plain = await pushed(repo);
  expect(plain.trace + plain.all).not.toMatch(/refs\/notes|remote get-url|refs\/remotes\/origin\/master|receipt /);

  repo.commit('feat: two', { '.reviewrc.yaml': `${ONE_REVIEWER}receipts: {publish: true}\n` });
  expect((await pushed(repo)).all).toContain('No receipt was published: There is no signing key.');
});

test.skipIf(lacks('python3'))('a secret that is overridden on the terminal is an override in the audit', async () => {
  const box = sandbox();
  const key = newKey(box, 'dev');
  const config = `${ONE_REVIEWER}receipts: {publish: true}\n`;
  const { repo } = await box.project({ config, files: { '.reviewrc.signers': key.line }, init: false });
  hook(repo).commit('feat: add a key', { 'key.txt': TOKEN });
  const steps = [
    ['What now?', '\x1b[A\r'],
    ['Why?', 'a dead key\r'],
  ];
  expect((await onTerminal(repo, 'git push origin HEAD:main', steps, key.env)).exitCode).toBe(0);
  const { commits } = await repo.json('audit');
  expect(commits).toMatchObject([{ status: 'overridden', reason: expect.stringContaining('a dead key') }]);
});
