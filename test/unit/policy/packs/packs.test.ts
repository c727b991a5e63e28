import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compilePolicy } from '../../../../src/policy/compile.ts';
import { sandbox } from '../../../support/index.ts';
import { installed } from '../../../support/packs.ts';
import { printed } from '../../../support/policy.ts';

test.for([
  'reviewers: {a: {prompt: ../../private.md}}',
  'reviewers: {a: {prompt: link.md}}',
  'reviewers: {a: {prompt: deep/node_modules/unpinned.md}}',
  'reviewers: {a: {focus: b, context: [../../private.md]}}',
  'reviewers: {a: {focus: b, context: [link.md]}}',
  'reviewers: {a: {command: [node, ../../private.md]}}',
  'languages: {a: {files: "*", notes: /etc/hostname}}',
  'extends: [../../private.yaml]',
  'extends: [./node_modules/unpinned.yaml]',
])('a pack cannot read outside what its pin covers: %s', async (policy) => {
  const box = sandbox();
  const repo = box.folder('work');
  const own = { 'policy.yaml': policy, 'deep/node_modules/unpinned.md': 'a', 'node_modules/unpinned.yaml': '' };
  repo.write({ ...installed('acme', own), '.reviewrc.yaml': 'extends: [acme]', 'private.md': 'a', 'private.yaml': '' });
  symlinkSync('../../private.md', join(repo.path, 'node_modules/acme/link.md'));
  const { problems } = await compilePolicy({ root: repo.path, env: box.env, refresh: () => true }).catch(
    (error) => error,
  );
  expect(printed(problems)).toMatch(/acme\/policy.yaml:1[\s\S]*is outside/);
});
