import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callsReview } from '../../src/hooks/script.ts';
import { HOOK, RECORD, seen, succeeds, uninitialised } from '../support/gated.ts';
import { ONE_REVIEWER, project, sandbox } from '../support/index.ts';
import { findProgram } from '../support/tools.ts';

const edit =
  (from, to) =>
  ({ repo }) =>
    repo.write({ [HOOK]: repo.read(HOOK).replace(from, to) });

test('a sound set-up passes, without a model call or a run of the other hook', async () => {
  const { box, repo } = await uninitialised();
  repo.write({ [HOOK]: `#!/bin/sh\n${RECORD}` });
  await succeeds(repo.review('init'));
  const { stdout } = await succeeds(repo.review('doctor'));
  expect(stdout.match(/^✓ \w+/gm)).toEqual(['✓ git', '✓ policy', '✓ hook', '✓ claude']);
  expect([box.called(), seen(box)]).toEqual([[], undefined]);
});

test.each([
  ['no hook', ({ repo }) => repo.write({ [HOOK]: null }), 'is not installed'],
  [
    'a replaced hook',
    ({ repo }) => repo.write({ [HOOK]: '#!/bin/sh\n# review hook pre-push "$@"\n' }),
    'does not call review',
  ],
  ['a hook that is not executable', ({ repo }) => chmodSync(join(repo.path, HOOK), 0o644), 'chmod +x'],
  ['a hook with CRLF', edit(/\n/g, '\r\n'), 'fails before it reaches review'],
  ['a hook cut short', edit(/review_refs=[\s\S]*/, 'if'), 'fails before it reaches review'],
  [
    'a later core.hooksPath',
    ({ repo }) => repo.git('config', '--global', 'core.hooksPath', '~/hooks'),
    '--global --unset',
  ],
  [
    'a shared hook that this repository has not asked for',
    async ({ box, repo }) => {
      repo.git('config', '--global', 'core.hooksPath', '~/hooks');
      await succeeds(box.repository('other').review('init'));
      repo.git('config', '--unset', 'review.executable');
    },
    'this one has not',
  ],
  [
    'a review that has moved',
    ({ box, repo }) => {
      edit(/\/dist\//g, '/gone/')({ repo });
      repo.git('config', 'review.executable', 'gone');
      box.link('review');
    },
    'stakeholder-review is not installed',
  ],
])('finds %s, which init mends', async (_, spoil, text) => {
  const scene = await project({ config: ONE_REVIEWER });
  await spoil(scene);
  const { exitCode, all } = await scene.repo.review('doctor');
  expect([exitCode, all.match(/^✗ \w+/gm)], all).toEqual([1, ['✗ hook']]);
  expect(all).toContain(text);
  await succeeds(scene.repo.review('init'));
});

test.each([
  ['an early exit', 'hook', edit('\n', '\nexit 0\n'), 'Look for an early exit'],
  ['the skip switch', 'hook', ({ box }) => Object.assign(box.env, { SKIP_SIMPLE_GIT_HOOKS: '1' }), 'Unset SKIP_'],
  ['/dev/null for hooks', 'hook', ({ repo }) => repo.git('config', 'core.hooksPath', '/dev/null'), 'git runs no hooks'],
  ['an empty core.hooksPath', 'hook', ({ repo }) => repo.git('config', 'core.hooksPath', ''), 'git runs no hooks'],
  [
    'git-lfs without its hook',
    'hook',
    ({ repo }) =>
      repo.commit('chore: lfs', { 'a/.gitattributes': '*.bin filter=lfs\n', [`${HOOK}.before-review`]: '#!/bin/sh\n' }),
    `Add \`git lfs pre-push "$@"\` to ${HOOK}.before-review`,
  ],
  ['a broken policy', 'policy', ({ repo }) => repo.write({ '.reviewrc.yaml': 'trsut: low\n' }), '.reviewrc.yaml:1:1'],
  [
    'an old git',
    'git',
    ({ box }) =>
      box.program('git', `[ "$1" = --version ] && echo git version 2.34.1 || exec '${findProgram('git')}' "$@"`),
    'Install 2.38',
  ],
  ['no claude', 'claude', ({ box }) => box.link('claude'), 'not on PATH'],
  ['an old claude', 'claude', ({ box }) => box.claude({ version: '2.0.1' }), 'it is 2.0.1'],
  ['no login', 'claude', ({ box }) => box.claude({ loggedIn: false }), 'claude auth status'],
])('finds %s', async (_, check, spoil, text) => {
  const scene = await project({ config: ONE_REVIEWER });
  spoil(scene);
  const { exitCode, all } = await scene.repo.review('doctor');
  expect([exitCode, all.match(/^✗ \w+/gm)], all).toEqual([1, [`✗ ${check}`]]);
  expect(all).toContain(text);
  expect(all).toContain('hint: ');
});

test.each(['init', 'uninstall', 'doctor'])('%s outside a repository says so', async (command) => {
  const { exitCode, stderr } = await sandbox().folder('plain').review(command);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('git init')]);
});

const CALL = 'review hook pre-push "$@"';

test.each([
  [`#!/bin/sh\n\n${CALL}\n`, true],
  [`exec ./node_modules/.bin/${CALL}`, true],
  [`${CALL} && npm test`, true],
  [`${CALL} || exit\nnpm test`, true],
  [`set -eu\n${CALL}\nnpm test`, true],
  [`${CALL}\nnpm test`, false],
  [`set -e\n${CALL} && true\nnpm test`, false],
  [`${CALL}; npm test`, false],
  [`${CALL} || true`, false],
  [`${CALL} || exit 0`, false],
  [`${CALL} | tee log`, false],
  [`${CALL} </dev/null`, false],
  [`git lfs pre-push "$@"\n${CALL}`, false],
  [`# ${CALL}`, false],
  ['review hook pre-push', false],
])('a script written by hand, %j, is a gate: %s', (script, expected) => {
  expect(callsReview(script)).toBe(expected);
});
