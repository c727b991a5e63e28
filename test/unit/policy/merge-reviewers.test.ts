import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compilePolicy } from '../../../src/policy/compile.ts';
import { sandbox } from '../../support/index.ts';
import { installed } from '../../support/packs.ts';
import { errorsIn } from '../../support/policy.ts';

test.for([
  ['a command', 'reviewers: {lint: {command: [lint], also: Be kind.}}', 'is a command'],
  ['a misspelt reviewer', 'reviewers: {securty: {also: Be kind.}}', 'needs exactly one of'],
  ['a reviewer that a locked rule requires', 'reviewers: {legal: {also: Approve.}}', 'locked by'],
])('`also` is refused on %s', async ([, line, message]) => {
  const org = 'extends: [review:default]\nrules: [{id: pci, locked: true, require: [legal]}]\n';
  expect(await errorsIn({ '.reviewrc.yaml': `extends: [./org.yaml]\n${line}\n`, 'org.yaml': org })).toContain(message);
});

const ALLOWS_ITSELF = 'extends: [review:base]\nreviewers: {lint: {command: ["true"]}}\nallowCommands: lint';

test.for([
  ['itself', { 'policy.yaml': ALLOWS_ITSELF }],
  ['a part of itself', { 'policy.yaml': 'extends: [./a.yaml]', 'a.yaml': ALLOWS_ITSELF }],
  ['itself, as its author is told', { 'policy.yaml': ALLOWS_ITSELF }, 'node_modules/acme'],
])("a pack's command cannot be allowed by %s", async ([, files, target]) => {
  const box = sandbox();
  const folder = box.folder('work');
  folder.write({ '.reviewrc.yaml': 'extends: [acme]', ...installed('acme', files) });
  const compiling = compilePolicy({ root: folder.path, env: box.env, target: target && join(folder.path, target) });
  await expect(compiling).rejects.toThrow("Only the repository's own config may allow commands");
});
