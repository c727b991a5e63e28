import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOOK, succeeds, uninitialised } from '../support/gated.ts';

const DEPENDS = '"devDependencies": {"stakeholder-review": "*"}';

test.each([
  ['no scripts', 'package.json', `{\n  "files": ["a", "b,}"],\n  "n": 1.0,\n  ${DEPENDS}\n}\n`],
  [
    'a BOM, tabs and CRLF',
    'package.json',
    `\uFEFF{\r\n\t"scripts": {\r\n\t\t"a": "\\u00e9"\r\n\t},\r\n\t${DEPENDS}\r\n}`,
  ],
  ['a prepare script', 'package.json', `{"scripts": { "prepare": "true", "z": "z" }, ${DEPENDS}}`],
  ['one that ends in a semicolon', 'package.json', `{"scripts": {"prepare": "true;"}, ${DEPENDS}}`],
  ['its place in a monorepo', 'web/package.json', `{${DEPENDS}}`],
])('a package.json with %s gets a step that installs the hook, and is restored exactly', async (_, name, text) => {
  const { box, repo } = await uninitialised({ [name]: text });
  const folder = box.folder(join('work', name, '..'));
  await succeeds(folder.review('init'));
  const { prepare } = JSON.parse(repo.read(name).trim()).scripts;
  repo.write({ [HOOK]: null });
  expect((await succeeds(folder.run('sh', '-c', prepare))).stdout).toBe('');
  expect(repo.read(HOOK)).toContain('hook pre-push');
  await succeeds(folder.review('uninstall'));
  expect(repo.read(name)).toBe(text);
});

test('a project that does not depend on review keeps its package.json', async () => {
  const { repo } = await uninitialised({ 'package.json': '{}' });
  await succeeds(repo.review('init'));
  expect(repo.read('package.json')).toBe('{}');
});

test.each([
  ['outside a repository', 'plain', {}],
  ['in a copy unpacked inside another repository', 'work/vendor/copy', {}],
  ['in CI without claude', 'work', { CI: 'true', REVIEW_CLAUDE: 'none' }],
])('the step does nothing %s', async (_, path, env) => {
  const { box, repo } = await uninitialised();
  const { all } = await succeeds(box.folder(path).review('init', '--prepare', { env }));
  expect([all, repo.read(HOOK)]).toEqual(['', undefined]);
});

test.each([
  ['a private package gets a postinstall script', true, { postinstall: '(review init --prepare || exit 0)' }],
  ['a published one gets none, and is told what to do', false, undefined],
])('under Yarn 4, which runs no prepare script, %s', async (_, isPrivate, scripts) => {
  const text = `{"private": ${isPrivate}, "packageManager": "yarn@4.9.0", ${DEPENDS}}`;
  const { repo } = await uninitialised({ 'package.json': text });
  const { all } = await succeeds(repo.review('init'));
  expect(JSON.parse(repo.read('package.json')).scripts).toEqual(scripts);
  expect(all.includes('`yarn review init`')).toBe(!isPrivate);
  await succeeds(repo.review('uninstall'));
  expect(repo.read('package.json')).toBe(text);
});
