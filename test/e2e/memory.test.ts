// What the gate remembers, as a user meets it. The reviewer objects once, and later approves without resolving anything.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readLedger, saveFinding } from '../../src/memory/ledger/store.ts';
import { finding, ONE_REVIEWER, project, reject, reply } from '../support/index.ts';
import { filesIn, prePush, theyPush, unreviewedPush } from '../support/pushes.ts';
import { newKey, receiptsOn } from '../support/receipts.ts';
import { app, BAD, FIXABLE, GOOD, onTerminal, REJECTS, rejected } from '../support/rejection.ts';
import { lacks } from '../support/tools.ts';

const MORE = { 'src/more.js': 'more();\n' };
const TWO_REVIEWERS = 'extends: [review:base]\nrules: [{id: all, include: [quality, tester]}]\n';
const GUARDS_RELEASES = `extends: [review:base]
rules: [{id: all, include: [quality]}, {id: release, when: {branch: [release/*]}, include: [security]}]\n`;
const OFFLINE = { REVIEW_OFFLINE: '1' };

/** A project without a hook, whose `push` calls the hook in this process, and sends the branch if that allows it. */
async function scene(options) {
  const world = await project({ config: ONE_REVIEWER, init: false, ...options });
  const { box, repo } = world;
  async function push(script = {}, { env, to = repo.git('branch', '--show-current') } = {}) {
    box.claude(script);
    const result = await prePush(world, repo.git('symbolic-ref', 'HEAD'), `refs/heads/${to}`, env);
    if (result.exitCode === 0) unreviewedPush(repo, '--force', `HEAD:refs/heads/${to}`);
    return { ...result, went: result.exitCode === 0, called: box.called(), shown: box.calls().flatMap(filesIn) };
  }
  async function isRejected(file = 'src/app.js', quote = BAD) {
    repo.commit(`feat: ${file}`, { [file]: app(quote) });
    expect((await push({ quality: reject({ file, line: 2, quote }) })).went).toBe(false);
    box.claude({});
  }
  const findings = async (...flags) => (await repo.json('findings', ...flags)).findings;
  const states = async (...flags) => (await findings(...flags)).map(({ file, state }) => `${file} ${state}`).sort();
  return { ...world, push, isRejected, findings, states };
}

describe('a finding', () => {
  test('is not overwritten by the same one in another file', async () => {
    const { repo, push, isRejected, findings, states } = await scene();
    await isRejected('index.js');
    await isRejected('src/index.js');
    expect(await states()).toEqual(['index.js blocks', 'src/index.js blocks']);
    const { id } = (await findings()).find(({ file }) => file === 'src/index.js');
    repo.commit('fix: one of them', { 'src/index.js': app(GOOD) });
    expect([(await push({ quality: { reply: { resolved: [id] } } })).went, await states()]).toEqual([
      false,
      ['index.js blocks'],
    ]);
  });

  test("is not overwritten by another of its reviewer's, which joins the entry that it was in", async () => {
    const { box, repo, push, findings } = await scene({ config: TWO_REVIEWERS });
    const about = (severity, description) => finding(severity, { line: 2, quote: BAD, description });
    const runs = 'The request body is passed to eval, so any caller can execute arbitrary code';
    const leaks = 'a syntax error thrown here leaks the stack trace and internal paths to clients';
    repo.commit('feat: handle', { 'src/app.js': app(BAD) });
    box.claude({
      quality: reply('CONCERNS', about('HIGH', `${runs}.`)),
      tester: reply('CONCERNS', about('HIGH', `${runs}, and ${leaks}.`)),
    });
    await repo.review('run');
    box.claude({ quality: reply('REJECT', about('CRITICAL', `${runs}, and ${leaks}!`)) });
    await repo.review('run', '--fresh');
    const listed = (await findings()).map(({ reviewer, severity }) => `${reviewer} ${severity}`);
    expect(listed.sort()).toEqual(['quality CRITICAL', 'quality HIGH', 'tester HIGH']);
    expect((await push()).went).toBe(false);
  });

  test('blocks only while the gate says so, and its reviewer is not asked about a warning', async () => {
    const config = `extends: [review:base]
rules:
  - {id: code, when: {anyFile: [src/]}, include: [quality]}
  - {id: docs, when: {anyFile: ["*.md"]}, include: [tester]}
gate: [{id: many-high, when: {minFindings: {high: 3}}, outcome: block}]\n`;
    const { repo, push, findings, states } = await scene({ config });
    const files = ['src/a.js', 'src/b.js', 'src/c.js'];
    repo.commit('feat: three', Object.fromEntries(files.map((file) => [file, app(`run('${file}');`)])));
    const highs = files.map((file) => finding('HIGH', { file, line: 2, quote: `run('${file}');` }));
    expect((await push({ quality: reply('CONCERNS', ...highs) })).went).toBe(false);
    const { id } = (await findings()).find(({ file }) => file === 'src/a.js');
    repo.commit('fix: one', { 'src/a.js': app(GOOD) });
    expect((await push({ quality: { reply: { resolved: [id] } } })).went).toBe(true);
    expect(await states()).toEqual(['src/b.js warns', 'src/c.js warns']);
    expect((await repo.review('findings')).stdout).not.toContain('Blocking');
    repo.commit('docs: more', { 'README.md': 'More.\n' });
    expect(await push({ quality: REJECTS })).toMatchObject({ went: true, called: ['tester'] });
  });

  test('outlasts a --fresh review that does not mention it', async () => {
    const { repo, push, isRejected, states } = await scene();
    await isRejected();
    expect((await repo.review('run', '--fresh')).exitCode).toBe(1);
    expect([await states('--all'), (await push()).went]).toEqual([['src/app.js blocks'], false]);
  });

  test.each([
    ['an override', '', { REVIEW_OVERRIDE: 'the site is down' }],
    ['trust: high', 'trust: high\n', {}],
  ])('stays listed after %s, and does not block that work again', async (_, settings, env) => {
    const { repo, push, states } = await scene({ config: ONE_REVIEWER + settings });
    repo.commit('feat: handle', { 'src/app.js': app(BAD) });
    expect((await push({ quality: REJECTS }, { env })).went).toBe(true);
    expect(await states()).toEqual(['src/app.js overridden']);
    repo.commit('feat: more', MORE);
    expect(await repo.json('run')).toMatchObject({ passed_by: 'gate', gate: [{ rule: 'overridden' }] });
  });

  test('fails a run of another reviewer alone', async () => {
    const { box, repo, isRejected } = await scene({ config: TWO_REVIEWERS });
    await isRejected();
    const { exitCode, all } = await repo.review('run', '--only', 'tester');
    expect([exitCode, box.called().includes('quality')]).toEqual([1, false]);
    expect(all).not.toContain('APPROVED');
  });

  test('that stopped code of main from going to a guarded branch stops it again', async () => {
    const { repo, push } = await scene({ config: GUARDS_RELEASES });
    unreviewedPush(repo, 'HEAD:refs/heads/release/1');
    repo.commit('feat: handle', { 'src/app.js': app(BAD) });
    await push({}, { to: 'main' });
    expect((await push({ security: REJECTS }, { to: 'release/1' })).went).toBe(false);
    repo.commit('feat: more', MORE);
    expect((await push()).went).toBe(true);
    expect((await push({}, { to: 'release/1' })).went).toBe(false);
  });

  test('blocks nobody who builds on a guarded branch that has it', async () => {
    const { repo, push, isRejected, states } = await scene({ config: GUARDS_RELEASES });
    await isRejected();
    unreviewedPush(repo, 'HEAD:refs/heads/release/1');
    repo.git('checkout', '-b', 'next', 'origin/release/1');
    repo.commit('feat: more', MORE);
    expect([(await push()).went, await states()]).toEqual([true, ['src/app.js on-default-branch']]);
  });
});

test('a damaged finding stops only its own work, and only a fresh review of that work sets it aside', async () => {
  const { repo, push, isRejected } = await scene();
  await isRejected();
  const [{ key }] = readLedger(`${repo.path}/.git/review`).findings;
  repo.git('checkout', '-b', 'other', 'main');
  await isRejected('src/other.js', 'run(it);');
  repo.write({ [`.git/review/findings/${key}.json`]: '{"vers' });
  expect((await repo.review('run', '--fresh')).exitCode).toBe(1);
  repo.git('checkout', '-b', 'fine', 'main');
  repo.commit('feat: more', MORE);
  expect((await push()).went).toBe(true);
  repo.git('checkout', 'feature');
  expect(await push()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(key) });
});

test('old warnings make room for new ones, but push out no rejection and nothing on an unmerged branch', async () => {
  const { repo, push, isRejected, findings } = await scene();
  await isRejected();
  const store = `${repo.path}/.git/review`;
  const [kept] = readLedger(store).findings;
  const warning = { ...kept, verdict: undefined, finding: finding('HIGH') };
  const elsewhere = { commits: [], patches: [], quoted: [] };
  saveFinding(store, { ...warning, id: 'unmerged', key: 'unmerged' });
  saveFinding(store, { ...kept, ...elsewhere, id: 'rejection', key: 'rejection' });
  for (let index = 0; index < 210; index++)
    saveFinding(store, { ...warning, ...elsewhere, id: `w${index}`, key: `w${index}`, raisedAt: `${3000 + index}` });
  repo.git('checkout', '-b', 'other', 'main');
  repo.commit('feat: more', MORE);
  await push({ quality: reply('CONCERNS', finding('HIGH', { file: 'src/more.js' })) });
  const ids = (await findings('--all')).map(({ id }) => id);
  expect(ids).toEqual(expect.arrayContaining([kept.id, 'unmerged', 'rejection', 'w10']));
  expect(ids).not.toContain('w9');
});

test('show and fix are about the branch that is checked out', async () => {
  const { box, repo, isRejected } = await scene();
  await isRejected();
  repo.git('checkout', '-b', 'other', 'main');
  await isRejected('src/other.js');
  const other = repo.ref('other');
  repo.git('checkout', 'feature');
  expect((await repo.review('show')).stdout).toMatch(/^review-feature-.*src\/app\.js/s);
  box.claude(FIXABLE);
  expect((await repo.review('fix', '--apply')).exitCode).toBe(0);
  expect([repo.read('src/app.js'), repo.ref('other')]).toEqual([app(GOOD), other]);
});

describe('work without a real verdict', () => {
  const SKIPS = { '*': { reply: { verdict: 'SKIP', skipReason: 'Not mine.' } } };
  test.each([
    ['offline', {}, OFFLINE],
    ['skipped by everyone', SKIPS, {}],
    [
      'past a missing verdict',
      { quality: { exit: 1, stdout: '', stderr: 'Invalid API key' } },
      { REVIEW_OVERRIDE: 'x' },
    ],
  ])('that was pushed %s is read at the next push, and only then', async (_, script, env) => {
    const { repo, push } = await scene();
    repo.commit('feat: first', { 'src/first.js': 'first();\n' });
    expect((await push(script, { env })).went).toBe(true);
    repo.commit('feat: more', MORE);
    expect((await push()).shown).toEqual(['src/first.js', 'src/more.js']);
    repo.commit('feat: last', { 'src/last.js': 'last();\n' });
    expect(await push()).toMatchObject({ shown: ['src/last.js'], all: expect.not.stringContaining('earlier') });
  });

  test.each([
    ['a new commit', 'feature', ['-m', 'feat: more']],
    ['an amend', 'feature', ['--amend', '--no-edit']],
    ['a new commit on main', 'main', ['-m', 'feat: more']],
  ])('is read although its note is damaged, with %s', async (_, to, flags) => {
    const { repo, push } = await scene();
    repo.commit('feat: first', { 'src/first.js': 'first();\n' });
    repo.commit('feat: second', { 'src/second.js': 'second();\n' });
    await push({}, { env: OFFLINE, to });
    const [note] = readdirSync(join(repo.path, '.git/review/unread'));
    repo.write({ [`.git/review/unread/${note}`]: '{"version":2,"check', ...MORE });
    repo.sh('git add --all; git commit --quiet "$@"', ...flags);
    expect((await push({}, { to })).shown).toEqual(['src/first.js', 'src/more.js', 'src/second.js']);
    repo.commit('feat: last', { 'src/last.js': 'last();\n' });
    expect((await push({}, { to })).shown).toEqual(['src/last.js']);
  });

  test('goes with a warning if no note of it can be written', async () => {
    const { repo, push } = await scene();
    repo.commit('feat: more', MORE);
    repo.write({ '.git/review/unread': 'a file in the place of the folder' });
    const { went, all } = await push({}, { env: OFFLINE });
    expect([went, all]).toEqual([true, expect.stringMatching(/No later push will read them.*--diff \w+\.\.\w+/)]);
  });

  test('that went straight to main is read at the next push there, and burdens no other branch', async () => {
    const { repo, push } = await scene();
    repo.commit('feat: handle', { 'src/app.js': app(BAD) });
    await push({}, { env: OFFLINE, to: 'main' });
    repo.commit('feat: more', MORE);
    expect((await push()).shown).toEqual(['src/more.js']);
    expect(await push({ quality: REJECTS }, { to: 'main' })).toMatchObject({ went: false });
    expect((await push({}, { to: 'main' })).went).toBe(false);
  });

  test('is not called approved or cached, and its receipt covers nothing', async () => {
    const { box, repo, remote } = await scene();
    const key = newKey(box, 'dev');
    repo.commit('chore: signers', { '.reviewrc.signers': key.line });
    unreviewedPush(repo, 'HEAD:main');
    repo.commit('feat: more', MORE);
    for (const flags of [[], ['--publish']]) {
      box.claude(SKIPS);
      const report = await repo.json('run', ...flags, { env: key.env });
      expect([report.exitCode, report.review_status, box.called()]).toEqual([0, 'SKIPPED', ['quality']]);
    }
    expect(receiptsOn(remote)).toEqual([]);
    expect((await repo.review('show')).stdout).toContain('all skipped');
  });
});

describe('a waiver', () => {
  const waive = async ({ repo, findings }) => repo.review('waive', (await findings())[0].id, '--reason', 'It is ours.');

  test('counts for a push only once it is committed', async () => {
    const world = await scene();
    const { repo, push } = world;
    await world.isRejected();
    await waive(world);
    expect(await repo.review('run')).toMatchObject({ exitCode: 0, all: expect.stringMatching(/commit/) });
    expect(await push()).toMatchObject({ went: false, all: expect.stringMatching(/is not committed/) });
    repo.commit('chore: waive');
    expect(await push()).toMatchObject({ went: true, called: [] });
  });

  test.each([
    ['its folder', 'true'],
    ['the single file', 'mv .reviewrc.waivers/* .reviewrc.waivers.yaml && rmdir .reviewrc.waivers'],
  ])('that waits in %s is committed and pushed by the command that the blocked push prints', async (_, move) => {
    const world = await scene();
    const { repo, push } = world;
    await world.isRejected();
    await waive(world);
    repo.sh(move);
    const { all } = await push();
    expect(all).not.toContain('review waive');
    const [, command] = /^Next: (.+)$/m.exec(all);
    expect(command).toBe(`${(await repo.json('status')).next} && git push origin feature`);
    repo.sh(command);
    expect(await push()).toMatchObject({ went: true, called: [] });
  });

  test('is committed to the pushed branch by that command, even if another is checked out', async () => {
    const world = await scene();
    const { repo, push } = world;
    await world.isRejected();
    await waive(world);
    repo.git('checkout', '-q', 'main');
    const { all } = await prePush(world, 'refs/heads/feature');
    repo.sh(/^Next: (.+)$/m.exec(all)[1]);
    expect(repo.git('branch', '--show-current')).toBe('feature');
    expect(await push()).toMatchObject({ went: true, called: [] });
  });

  test("merges with another branch's", async () => {
    const world = await scene();
    const { repo } = world;
    for (const name of ['one', 'two']) {
      repo.git('checkout', '-b', name, 'main');
      await world.isRejected(`src/${name}.js`, `eval(${name}${'.body'.repeat(20)});`);
      await waive(world);
      repo.commit('chore: waive');
    }
    repo.git('merge', '--no-edit', 'one');
    expect((await world.push()).went).toBe(true);
    expect(await world.states('--all')).toEqual(['src/one.js waived', 'src/two.js waived']);
  });

  test.skipIf(lacks('python3')).each(['feature', 'main'])(
    'that the hook writes comes with one command that pushes, with %s checked out',
    async (branch) => {
      const { box, repo, remote } = await rejected({ script: { quality: REJECTS } });
      repo.git('checkout', branch);
      const steps = [
        ['What now', '\x1b[A\x1b[A\r'],
        ['Why?', 'it is ours\r'],
      ];
      const { screen } = await onTerminal(repo, 'git push origin feature', steps);
      expect(remote.ref('feature')).toBeUndefined();
      repo.sh(/^ +(git .* && git push .*?)\r?$/m.exec(screen)[1]);
      expect([remote.ref('feature'), box.called()]).toEqual([repo.ref('feature'), ['quality']]);
    },
  );
});

describe('conventions', () => {
  const RULE = { 'REVIEW.md': 'Money is never a float.\n' };
  const wasSent = (box) => box.calls().map(({ system }) => system.includes('never a float'));

  test('that main gains end the cover of a branch that passed in two pushes', async () => {
    const world = await scene();
    const { box, repo, push } = world;
    for (const name of ['one', 'two']) {
      repo.commit(`feat: ${name}`, { [`src/${name}.js`]: `${name}();\n` });
      await push();
    }
    theyPush(world, 'main', RULE);
    repo.git('pull', '--rebase', 'origin', 'main');
    expect((await push({}, { to: 'main' })).shown).toEqual(['src/one.js', 'src/two.js']);
    expect(wasSent(box)).toEqual([true]);
  });

  test('that main gained after the branch began judge it in CI', async () => {
    const world = await scene();
    const { box, repo } = world;
    repo.commit('feat: more', MORE);
    theyPush(world, 'main', RULE);
    repo.git('fetch');
    await repo.review('run', '--diff', 'origin/main...HEAD', '--policy-from', 'origin/main');
    expect(wasSent(box)).toEqual([true]);
  });

  test('that a branch adds in its first push do not judge its second', async () => {
    const { box, repo, push } = await scene();
    repo.commit('docs: rules', RULE);
    await push();
    repo.commit('feat: more', MORE);
    await push();
    expect(wasSent(box)).toEqual([false]);
  });
});

test('every part agrees on a default branch called develop, though origin/HEAD is unset', async () => {
  const { box, repo, remote, push, isRejected, states } = await scene();
  const key = newKey(box, 'dev');
  repo.commit('chore: start', { '.reviewrc.signers': key.line, 'REVIEW.md': 'Money is never a float.\n' });
  unreviewedPush(repo, 'HEAD:refs/heads/develop');
  remote.git('symbolic-ref', 'HEAD', 'refs/heads/develop');
  repo.sh('git push --quiet origin :main; git branch --quiet -D main');
  repo.commit('feat: more', MORE);
  await repo.review('run', '--publish', { env: key.env });
  expect(box.calls().map((call) => [filesIn(call), call.system.includes('never a float')])).toEqual([
    [['src/more.js'], true],
  ]);
  repo.sh('rm -r .git/review');
  expect(await push()).toMatchObject({ called: [], all: expect.stringContaining('signed by dev') });
  await isRejected();
  unreviewedPush(repo, 'HEAD:develop');
  expect(await states()).toEqual(['src/app.js on-default-branch']);
});
