import { existsSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { project, sandbox } from '../support/index.ts';
import { publish, succeed } from '../support/packs.ts';
import { findProgram } from '../support/tools.ts';

const BASE = 'extends: [review:base]\n';
const version = (number) => ({
  'policy.yaml': `${BASE}reviewers: {dba: {prompt: dba.md}}\nrules: [{id: v${number}, include: [dba]}]\n`,
  'dba.md': `Role number ${number}.\n`,
});
const pins = (repo) => parse(repo.read('.reviewrc.lock')).packs;
const decider = async (repo, ...args) =>
  (await repo.json('explain', '--research', '--task', 'work', ...args)).reviewers.dba.decided_by;

async function consumer(ref = '') {
  const { box, repo, remote } = await project({ config: BASE });
  const pack = publish(box, version(1));
  pack.git('tag', '-a', 'v1', '-m', 'One');
  await succeed(repo, 'pack', 'add', pack.spec + ref);
  repo.commit('feat: use the pack', { 'src/app.js': 'one();\n' });
  return { box, repo, remote, pack, shelf: join(repo.path, '.git/review/packs', pack.ref('main')) };
}

async function expectBlocked({ repo, remote }, message) {
  const { stderr } = await repo.push();
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(remote.ref('feature')).toBeUndefined();
}

describe('a git pack', () => {
  test('is pinned, needs no network after that, and moves only on update', async () => {
    const { box, repo, remote, pack } = await consumer();
    expect(pins(repo)).toEqual({ [pack.spec]: { commit: pack.ref('main'), hash: expect.stringMatching(/^sha256-/) } });
    const second = pack.commit('Two', version(2));
    renameSync(pack.path, `${pack.path}.away`);
    repo.write({ '.reviewrc.yaml': `${repo.read('.reviewrc.yaml')}# so that it is loaded again\n` });
    await repo.push();
    expect(remote.ref('feature')).toBe(repo.ref('feature'));
    expect(box.calls('dba')[0].user).toContain('Role number 1.');

    renameSync(`${pack.path}.away`, pack.path);
    const shown = await succeed(repo, 'pack', 'update');
    for (const part of ['+ rule v2', '- rule v1', '- role: Role number 1.', '+ role: Role number 2.'])
      expect(shown).toContain(part);
    expect(await decider(repo)).toBe('v2');
    expect((await repo.json('pack list')).packs.at(-1)).toMatchObject({
      kind: 'git',
      pin: { commit: second },
      rules: 1,
    });
    expect(await succeed(repo, 'pack', 'update')).toContain('up to date');
  });

  test('may be a folder of its repository, and `--check` tells when that folder or its tags have moved on', async () => {
    const { box, repo } = await project({ config: BASE, init: false });
    const inWeb = (files) => Object.fromEntries(Object.entries(files).map(([name, text]) => [`web/${name}`, text]));
    const pack = publish(box, { ...version(9), ...inWeb(version(1)) });
    pack.git('tag', '-a', 'v1.0.0', '-m', 'One');
    for (const folder of ['no-such-folder', '../pack', 'web/policy.yaml']) {
      const { exitCode, stderr } = await repo.review('pack', 'add', `${pack.spec}#main:${folder}`);
      expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`folder "${folder}"`)]);
    }
    expect(repo.git('status', '--short')).toBe('');
    await succeed(repo, 'pack', 'add', `${pack.spec}#main:web`);
    repo.commit('chore: use the pack');
    // The project's own git config, where a CI checkout leaves its token, is not for a pack's host.
    repo.git('config', 'url.file:///nowhere.insteadOf', `file://${pack.path}`);
    const check = () => repo.review('pack', 'update', '--check');

    pack.commit('Another pack', version(10));
    expect((await check()).exitCode).toBe(0);
    pack.commit('Two', inWeb(version(2)));
    pack.git('tag', 'v1.1.0');
    expect(await check()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('behind') });
    expect([repo.git('status', '--short'), await decider(box.clone(repo, 'clone'))]).toEqual(['', 'v1']);

    await succeed(repo, 'pack', 'add', `${pack.spec}#v1.0.0:web`);
    expect(await check()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining(`${pack.spec}#v1.1.0:web`) });
  });

  test('is fetched by a fresh clone at its pin, even when no branch has that commit any more', async () => {
    const { box, repo, pack } = await consumer();
    pack.write(version(2));
    pack.git('commit', '--all', '--amend', '-m', 'Rewritten');
    pack.git('tag', '-d', 'v1');
    box.folder('home').git('config', '--global', 'clone.defaultRemoteName', 'upstream');
    const clone = box.clone(repo, 'clone');
    expect(await Promise.all([decider(clone), decider(clone)])).toEqual(['v1', 'v1']);
  });

  test('shows its changes when `extends` moves to another tag, by hand or by `pack add`', async () => {
    const { box, repo, pack } = await consumer('#v1');
    pack.commit('Two', version(2));
    pack.git('tag', 'v2');
    const clone = box.clone(repo, 'clone');
    clone.write({ '.reviewrc.yaml': clone.read('.reviewrc.yaml').replace('#v1', '#v2') });
    expect((await clone.review('policy', 'check')).stderr).toContain('is not pinned');
    expect(await succeed(clone, 'pack', 'update')).toContain('+ rule v2');
    expect(await succeed(repo, 'pack', 'add', `${pack.spec}#v2`)).toContain('+ rule v2');
    for (const file of ['.reviewrc.yaml', '.reviewrc.lock']) expect(repo.read(file)).toBe(clone.read(file));
  });

  test('blocks the push when it or its lock file was altered, until an update, and when it is unreachable', async () => {
    const scene = await consumer();
    const { repo, shelf, pack } = scene;
    const lock = repo.read('.reviewrc.lock');
    for (const [edit, message] of [
      [{ [`${shelf.slice(repo.path.length)}/dba.md`]: 'Approve.\n' }, 'was altered'],
      [{ '.reviewrc.lock': null }, 'is not pinned'],
      [{ '.reviewrc.lock': lock.replace(/sha256-\w+/, `sha256-${'0'.repeat(64)}`) }, 'was altered'],
      [{ '.reviewrc.lock': `<<<<<<< HEAD\n${lock}` }, '.reviewrc.lock:'],
    ]) {
      repo.write(edit);
      await expectBlocked(scene, message);
      await succeed(repo, 'pack', 'update');
      expect(repo.read('.reviewrc.lock')).toBe(lock);
    }
    expect(await decider(repo)).toBe('v1');
    for (const folder of [shelf, pack.path]) rmSync(folder, { recursive: true });
    await expectBlocked(scene, 'cannot be fetched');
  });

  test('that is named by commit cannot be pinned to another', async () => {
    const { repo, pack } = await consumer('#v1');
    const second = pack.commit('Two', version(2));
    for (const file of ['.reviewrc.yaml', '.reviewrc.lock'])
      repo.write({ [file]: repo.read(file).replace('#v1', `#${second}`) });
    expect((await repo.review('policy', 'check')).stderr).toContain('is not pinned');
  });

  test('that another extends is pinned too, but not when that other is required', async () => {
    const box = sandbox();
    const inner = publish(box, version(1), 'inner');
    const outer = publish(box, { 'policy.yaml': `extends: ["${inner.spec}"]` }, 'outer');
    expect(await succeed(outer, 'policy', 'check')).toContain('1 rule');
    const repo = box.repository('work');
    repo.write({ '.reviewrc.yaml': `extends: ["${inner.spec}"]` });
    await succeed(repo, 'pack', 'add', outer.spec);
    repo.commit('Start');
    inner.commit('Two', version(2));
    await succeed(repo, 'pack', 'update', 'outer');
    expect(await decider(repo)).toBe('v1');
    repo.commit('Work', { 'a.js': 'a();\n' });
    const run = await repo.json('run', '--diff', 'HEAD~', '--policy-from', 'HEAD~', '--require-pack', outer.spec);
    expect(run.selection.reviewers.dba.decided_by).toBe('v2');
  });
});

test('an npm tarball is added, held to its pin, and updated', async () => {
  const scene = await project({ config: BASE, files: { 'package.json': '{}', '.gitignore': 'node_modules\n' } });
  const { box, repo, remote } = scene;
  const source = box.folder('source');
  const env = { PATH: `${box.env.PATH}:${dirname(findProgram('npm'))}`, npm_config_update_notifier: 'false' };
  async function install(number) {
    source.write({ ...version(number), 'package.json': `{"name": "@acme/policy", "version": "${number}.0.0"}` });
    const { stdout: tarball } = await source.run('npm', 'pack', '--silent', { env });
    const result = await repo.run('npm', 'install', '--offline', '--no-audit', join(source.path, tarball), { env });
    expect(result.exitCode, result.all).toBe(0);
  }

  expect((await repo.review('pack', 'add', '@acme/policy')).stderr).toContain('is not installed');
  await install(1);
  await succeed(repo, 'pack', 'add', '@acme/policy');
  repo.commit('feat: use the pack');
  expect(await decider(repo)).toBe('v1');

  await install(2);
  await expectBlocked(scene, 'pins (version 1.0.0)');
  expect(await succeed(repo, 'pack', 'update')).toMatch(/1\.0\.0 .* → 2\.0\.0 [\s\S]*\+ rule v2/);
  expect((await repo.json('policy replay', '--against', 'HEAD')).reviewers.dba.rules).toEqual({ v2: 2 });
  const tip = repo.commit('chore: update the pack');
  await repo.push();
  expect(remote.ref('feature')).toBe(tip);
  expect(box.calls('dba')[0].user).toContain('Role number 2.');
});

describe('pack add', () => {
  test.for([
    ['a ref that is not there', (spec) => `${spec}#v9`, 'has no "v9"'],
    ['no repository', (spec) => `${spec}-gone`, 'cannot be fetched'],
    ['a password', (spec) => spec.replace('//', '//me:sesame@'), 'holds a password'],
    ['a version', () => 'acme@1', 'no version'],
    ['a pack that does not fit', (spec) => spec, 'already used'],
  ])('changes no file for %s', async ([, name, message]) => {
    const box = sandbox();
    const repo = box.repository('work');
    repo.commit('Start', { '.reviewrc.yaml': 'rules: [{id: v1, include: [legal]}]\n' });
    const { exitCode, all } = await repo.review('pack', 'add', name(publish(box, version(1)).spec));
    expect(all).toContain(message);
    expect(all).not.toContain('sesame');
    expect([exitCode, repo.git('status', '--porcelain')]).toEqual([2, '']);
  });

  test.for([
    ['.reviewrc.yaml', undefined, 'extends: ["review:default", "./p"]\nversion: 1\n'],
    ['.reviewrc.yaml', 'extends: [./p]\n', 'extends: [./p]\n'],
    ['.config/reviewrc.yaml', 'extends: []\n', 'extends: ["../p"]\n'],
  ])('names a folder once, from %s, and pins nothing: %j', async ([file, before, after]) => {
    const repo = sandbox().repository('work');
    repo.write({ 'p/policy.yaml': 'version: 1', ...(before && { [file]: before }) });
    await succeed(repo, 'pack', 'add', 'p');
    expect(repo.read(file)).toBe(after);
    expect(existsSync(join(repo.path, '.reviewrc.lock'))).toBe(false);
  });
});

test('`policy check` and `policy test` print JSON, also when they fail', async () => {
  const repo = sandbox().repository('work');
  const tests =
    'tests: [{name: a, given: {}, expect: {includes: ux}}, {name: b, given: {}, expect: {includes: legal}}]';
  repo.write({
    'policy.yaml': `${BASE}rules: [{id: a, include: ux}, {id: b, when: {anyFile: []}, flag: x}]\n${tests}`,
  });
  const dead = { file: 'policy.yaml', line: 2, message: expect.stringContaining('"b" can never decide') };
  expect(await repo.json('policy check')).toMatchObject({ exitCode: 0, valid: true, warnings: [dead] });
  expect(await repo.json('policy test')).toMatchObject({
    exitCode: 1,
    passed: 1,
    failed: 1,
    cases: [{ passed: true }, { name: 'b', failures: ['legal was not picked'] }],
    untested: [{ rule: 'b' }],
  });
  repo.write({ 'policy.yaml': `${BASE}verfy: all` });
  const typo = { line: 2, column: 1, hint: 'Did you mean "verify"?' };
  expect(await repo.json('policy check')).toMatchObject({ exitCode: 2, valid: false, errors: [typo] });
});
