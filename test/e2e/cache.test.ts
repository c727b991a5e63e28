import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ONE_REVIEWER, project, reject, showInFull } from '../support/index.ts';
import { causes, panelOf, source } from '../support/panel.ts';
import { filesIn, pushed } from '../support/pushes.ts';

const TWO = ONE_REVIEWER.replace('quality', 'requirements, quality');
const CHANGE = { 'src/app.js': 'run();\n' };
const PATIENCE = { timeout: 60_000 };

const storeOf = (repo, name) => join(repo.path, '.git/review', name);

test('a verdict holds through run, explain, push and a second push, until --fresh', async () => {
  const { box, repo, remote } = await project({ config: TWO });
  repo.commit('feat: run', CHANGE);
  box.claude({ quality: reject() });
  expect((await repo.json('explain')).forecast.reviewers.quality).toMatchObject({ cached: false, calls: 1 });
  expect((await repo.json('run')).usage).toMatchObject({ calls: 2, cached: [], input_tokens: 2000, cost_usd: 0.02 });

  box.claude({});
  const { forecast } = await repo.json('explain');
  expect(forecast).toMatchObject({ estimated_tokens: 0, reviewers: { quality: { cached: true } } });
  showInFull(repo);
  expect((await repo.push()).stderr).toContain('0 model calls · 2 cached');
  await repo.push();
  expect([box.called(), remote.ref('feature')]).toEqual([[], undefined]);

  box.claude({ quality: { resolve: true } });
  await repo.review('run', '--fresh');
  await repo.push();
  expect([box.called(), remote.ref('feature')]).toEqual([['quality', 'requirements'], repo.ref('feature')]);
});

test('a push that follows `review run` starts six git processes, and stores no second record', async () => {
  const { box, repo } = await project({ config: TWO });
  repo.commit('feat: first', { 'src/first.js': 'first();\n' });
  await pushed(repo);
  repo.commit('feat: run', CHANGE);
  await repo.review('run');
  const records = readdirSync(storeOf(repo, 'records'));
  const { trace } = await pushed(repo);
  const commands = trace.match(/(?<=built-in: git )[\w-]+/g);
  const ofHook = commands.slice(commands.indexOf('rev-parse'), commands.indexOf('pack-objects'));
  expect(ofHook.sort()).toEqual(['cat-file', 'diff-tree', 'diff-tree', 'for-each-ref', 'rev-list', 'rev-parse']);
  expect([box.called(), readdirSync(storeOf(repo, 'records'))]).toEqual([[], records]);
});

test('the same commit on another branch gets a record there, so that an amend is read as a step', async () => {
  const { box, repo } = await project({ config: ONE_REVIEWER });
  repo.commit('feat: run', { ...CHANGE, 'src/long.js': source(40) });
  await repo.review('run');
  repo.git('checkout', '--quiet', '-b', 'renamed');
  await repo.review('run');
  repo.write({ 'src/app.js': 'runAgain();\n' });
  repo.git('commit', '--quiet', '--all', '--amend', '--no-edit');
  box.claude({});
  await repo.review('run');
  expect(box.calls().map(filesIn)).toEqual([['src/app.js']]);
});

test.each([
  ['another file is free', 'src/other.js', 30, []],
  ["the finding's file asks its reviewer alone, and the finding follows its line", 'src/app.js', 32, ['quality']],
])('a rebase that leaves the patch alone and changes %s', async (_, path, line, called) => {
  const { box, repo } = await project({ config: TWO, files: { 'src/app.js': source(40) } });
  repo.commit('feat: run', { 'src/app.js': source(40, { 30: 'evil();' }) });
  box.claude({ quality: reject({ line: 30 }) });
  await repo.review('run');
  repo.git('checkout', 'main');
  repo.commit('feat: header', { [path]: `// one\n// two\n${source(40)}` });
  repo.git('push', '--no-verify');
  repo.git('rebase', 'main', 'feature');
  box.claude({});
  const run = await repo.json('run');
  expect([run.exitCode, box.called()]).toEqual([1, called]);
  expect(run.aggregated_concerns.critical).toMatchObject([{ line, code: 'evil();' }]);
});

test('the same edit at another place that looks alike is read again', async () => {
  const twins = (first, second) => `open\n${source(6, first)}admin\n${source(6, second)}`;
  const { box, repo } = await project({ config: ONE_REVIEWER, files: { 'a.js': `x\n${twins()}x\n` } });
  const skip = { 3: 'const item3 = load(3);\nskipLogin();' };
  repo.commit('feat: skip', { 'a.js': `x\n${twins(skip, {})}x\n` });
  await repo.review('run');
  repo.commit('fix: move', { 'a.js': `x\n${twins({}, skip)}x\n` });
  await repo.review('run');
  expect(box.calls()).toHaveLength(2);
  expect(box.calls()[1].system).toContain('+skipLogin');
});

test('whatever shaped a verdict is asked again, for those whom it concerns', async () => {
  const config = (more) => `${TWO}${more}\n`;
  const { box, repo } = await project({ config: TWO });
  repo.commit('feat: run', CHANGE);
  const calledAfter = async (act, ...flags) => {
    act();
    box.claude({});
    expect((await repo.review('run', ...flags)).exitCode).toBe(0);
    return box.called();
  };
  const configure = (more) => () => repo.write({ '.reviewrc.yaml': config(more) });
  const both = ['quality', 'requirements'];
  expect(await calledAfter(() => {})).toEqual(both);
  expect(await calledAfter(() => repo.git('commit', '--amend', '-m', 'feat: walk'))).toEqual(['requirements']);
  expect(await calledAfter(configure('reviewers: {quality: {focus: Be kind.}}'))).toEqual(['quality']);
  expect(await calledAfter(configure('claude: {model: opus}'))).toEqual(both);
  expect(await calledAfter(configure('claude: {model: opus, timeoutSeconds: 99}'))).toEqual([]);
  expect(await calledAfter(() => repo.write({ 'plan.md': '# Goal\nWalk.\n' }), '--plan', 'plan.md')).toEqual(both);
});

test('an entry that is cut off or edited is a miss', async () => {
  const { box, repo, remote } = await project({ config: TWO });
  repo.commit('feat: run', CHANGE);
  box.claude({ '*': reject() });
  await repo.review('run');
  const names = readdirSync(storeOf(repo, 'cache'));
  const damages = [
    (text) => text.slice(0, 50),
    (text) => text.replace('REJECT', 'APPROVE').replace('CRITICAL', 'MEDIUM'),
  ];
  for (const [index, name] of names.entries()) {
    const path = join(storeOf(repo, 'cache'), name);
    writeFileSync(path, damages[index](readFileSync(path, 'utf8')));
  }
  rmSync(storeOf(repo, 'records'), { recursive: true });
  box.claude({});
  await repo.push();
  expect([box.called(), remote.ref('feature')]).toEqual([['quality', 'requirements'], undefined]);
});

test('a claim left by a process that was killed holds nobody up', async () => {
  const { box, repo } = await project({ config: ONE_REVIEWER });
  repo.commit('feat: run', CHANGE);
  const waitFor = join(box.path, 'go');
  box.claude({ quality: { waitFor } });
  const first = repo.review('run');
  await expect.poll(() => box.calls().length, { timeout: 60_000 }).toBe(1);
  const claim = storeOf(repo, `claims/${readdirSync(storeOf(repo, 'claims'))[0]}`);
  writeFileSync(waitFor, '');
  await first;
  for (const folder of ['cache', 'records']) rmSync(storeOf(repo, folder), { recursive: true });
  mkdirSync(claim);
  utimesSync(claim, 1, 1);
  expect((await repo.review('run')).exitCode).toBe(0);
  expect([box.calls().length, existsSync(claim)]).toEqual([2, false]);
});

test('two pushes at once each read their own commit, and share what is the same', async () => {
  const { box, repo, remote } = await project({ config: ONE_REVIEWER });
  repo.commit('feat: run', CHANGE);
  repo.git('checkout', '-b', 'other', 'main');
  repo.commit('feat: evil', { 'src/app.js': 'evil();\n' });
  const waitFor = join(box.path, 'go');
  box.claude({ read: ['src/app.js'], quality: [{ ifSees: 'evil', waitFor, ...reject() }, { waitFor }] });
  const pushes = ['feature', 'feature:twin', 'other'].map((refspec) => repo.push('origin', refspec));
  await expect.poll(() => box.calls().length, PATIENCE).toBe(2);
  writeFileSync(waitFor, '');
  await Promise.all(pushes);
  expect(
    box
      .calls()
      .map(({ files }) => files['src/app.js'])
      .sort(),
  ).toEqual(['evil();\n', 'run();\n']);
  expect(['feature', 'twin', 'other'].map((name) => remote.ref(name))).toEqual([
    repo.ref('feature'),
    repo.ref('feature'),
    undefined,
  ]);
});

test('the cache is bounded, and keeps the newest', async () => {
  const { box, repo } = await project({ config: ONE_REVIEWER });
  repo.write(Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`.git/review/cache/${index}.json`, ''])));
  repo.commit('feat: run', CHANGE);
  await repo.review('run');
  await repo.review('run');
  expect([readdirSync(storeOf(repo, 'cache')).length, box.calls().length]).toEqual([1800, 1]);
});

test('the kept snapshot holds exactly the next commit', async () => {
  const { box, repo } = await project({ config: ONE_REVIEWER });
  repo.commit('feat: run', { ...CHANGE, 'gone.js': 'gone();\n' });
  await repo.review('run');
  expect(existsSync(storeOf(repo, 'snapshots/model-1/tree/gone.js'))).toBe(true);
  repo.write({ '.git/review/snapshots/model-1/tree/README.md': 'Edited.\n' });
  repo.commit('feat: walk', { 'src/app.js': 'walk();\n', 'gone.js': null });
  box.claude({ read: ['src/app.js', 'gone.js', 'README.md'] });
  await repo.review('run');
  expect(box.calls()[0].files).toEqual({ 'src/app.js': 'walk();\n', 'gone.js': null, 'README.md': '# Project\n' });
});

test('a spent budget leaves the rest missing, and the next push pays only for them', async () => {
  const { box, repo, remote } = await project({ config: panelOf(['a', 'b', 'c'], 'claude: {budgetUsd: 0.1}\n') });
  repo.commit('feat: run', CHANGE);
  box.claude({ '*': { cost: 0.06 } });
  const run = await repo.json('run');
  expect([run.exitCode, run.usage.cost_usd, causes(run)]).toEqual([1, 0.12, { c: 'budget' }]);
  await repo.push();
  expect([box.called(), remote.ref('feature')]).toEqual([['a', 'b', 'c'], repo.ref('feature')]);
});

test('the refs of one push share the budget', async () => {
  const { box, repo, remote } = await project({ config: `${ONE_REVIEWER}claude: {budgetUsd: 0.1}\n` });
  const branches = ['one', 'two', 'three'];
  for (const name of branches) {
    repo.git('checkout', '-b', name, 'main');
    repo.commit(`feat: ${name}`, { [`src/${name}.js`]: `${name}();\n` });
  }
  box.claude({ '*': { cost: 0.06 } });
  expect((await repo.push('origin', ...branches)).stderr).toContain('The budget ran out');
  expect([box.calls().length, remote.ref('one')]).toEqual([2, undefined]);
  await repo.push('origin', ...branches);
  expect([box.calls().length, remote.ref('three')]).toEqual([3, repo.ref('three')]);
});

test.each([
  ['as soon as its response begins', [{ type: 'stream_event', event: { type: 'message_start' } }], 270],
  ['after a while, if it never does', [], 20],
])('on a large diff the others follow the first reviewer %s', async (_, events, timeoutSeconds) => {
  const { box, repo } = await project({ config: panelOf(['a', 'b'], `claude: {timeoutSeconds: ${timeoutSeconds}}\n`) });
  repo.commit('feat: load', { 'src/app.js': source(1000) });
  const followed = join(box.path, 'followed');
  box.claude({ a: { events, waitFor: followed }, b: { write: { [followed]: '' } } });
  // Without either signal they would follow after 15 s.
  expect((await repo.review('run', { timeout: 14_900 })).exitCode).toBe(0);
  expect(box.calls().map(({ who }) => who)).toEqual(['a', 'b']);
});
