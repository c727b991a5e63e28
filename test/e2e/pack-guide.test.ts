import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, sandbox } from '../support/index.ts';
import { succeed } from '../support/packs.ts';

const page = readFileSync(join(PROJECT, 'docs/packs.md'), 'utf8');
const steps = [...page.matchAll(/^```sh\n(.*?)^```/gms)].map(([, commands]) => commands);

test('the guide builds, publishes, uses and updates the example pack', async () => {
  const box = sandbox();
  const remote = box.repository('remote.git', '--bare');
  const app = box.repository('app');
  app.commit('feat: start', { 'db/migrations/001.sql': 'CREATE TABLE a (id int);\n' });
  app.commit('docs: explain refunds', { 'refunds/README.md': 'Within a month.\n' });
  app.git('remote', 'add', 'origin', remote.path);
  app.git('push', '--quiet', 'origin', 'main');
  await succeed(app, 'init');

  const guide = await box.folder('.').run('sh', '-ec', steps.join(''), { env: { REVIEW: PROJECT } });
  expect(guide.exitCode, guide.all).toBe(0);
  expect(guide.stdout).toContain('0 warnings');
  expect(guide.stdout).not.toContain('Rules that no case matched');
  expect(guide.stdout).toContain('allowCommands: [migration-lint]');
  expect(guide.stdout).toMatch(/~ path set pci\n\s+\+ - refunds\//);
  expect(guide.stdout).toMatch(/docs: explain refunds\n.*gains security \(org-pci\)\n.*gains legal \(org-pci\)/);
  expect(app.git('status', '--porcelain')).toBe('');

  const added = app.commit('feat: add notes', { 'db/migrations/002.sql': 'CREATE TABLE b (id int);\n' });
  await app.push();
  expect(remote.ref('main')).toBe(added);
  expect(box.calls('dba')[0].user).toContain('You review database migrations');
  expect(box.calls('dba')[0].system).toContain('Money in a floating-point column');

  app.commit('fix: widen the id', { 'db/migrations/001.sql': 'CREATE TABLE a (id bigint);\n' });
  expect((await app.push()).stderr).toContain('may already have run');
  expect(remote.ref('main')).toBe(added);
});
