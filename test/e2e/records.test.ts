import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseWaivers } from '../../src/policy/waiver-file.ts';
import { project, TOKEN } from '../support/index.ts';
import { entriesOf, rejected } from '../support/rejection.ts';

const RUNS = '.git/review/runs';
// Written by the first release. Never edit or regenerate them: users have such files.
const fixture = (name) => readFileSync(new URL(`../fixtures/version-1/${name}`, import.meta.url), 'utf8');

test('show prints a run again as it was, with no call', async () => {
  const { box, repo } = await rejected();
  const first = await repo.json('run', '--slug', 'first');
  const { stdout } = await repo.review('run');
  expect(await repo.json('show', 'first')).toEqual({ ...first, exitCode: 0 });
  expect((await repo.json('show', first.slug.slice(-6))).slug).toBe(first.slug);
  expect((await repo.review('show')).stdout).toContain(stdout.slice(stdout.indexOf('╭─ CRITICAL')));
  expect((await repo.review('show', '--format', 'markdown')).stdout).toContain('- [ ] **CRITICAL** `src/app.js:2`');
  expect(box.called()).toEqual(['quality']);
});

test('log lists result, cost and fixes, newest first, and show does not pass a fix off as the push', async () => {
  const { repo } = await rejected({ settings: 'trust: medium' });
  await repo.push();
  const { stdout } = await repo.review('log');
  expect(stdout).toMatch(
    /APPROVED · \$0.010 · fix 1 for[\s\S]*REJECTED · \$0.020 · feature → origin\/feature[\s\S]*Fix: The fix passes/,
  );
  const { runs } = await repo.json('log', '-n', '1');
  expect(runs).toHaveLength(1);
  expect(await repo.json('show')).toMatchObject({ review_status: 'REJECTED', fix: { slug: runs[0].slug } });
  expect((await repo.review('fix', runs[0].slug)).stderr).toContain('is the review of a fix');
});

test('no run, an unknown run, a damaged record and a later one are each explained', async () => {
  const { repo } = await rejected();
  expect(await repo.review('show')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('no run yet') });
  const { slug } = await repo.json('run');
  const record = repo.read(`${RUNS}/${slug}.json`);
  const unreadable = {
    cut: record.slice(0, 99),
    edited: record.replace('REJECTED', 'APPROVED'),
    later: record.replace('"version":1', '"version":2'),
  };
  for (const [name, content] of Object.entries(unreadable)) {
    repo.write({ [`${RUNS}/${name}.json`]: content });
    expect((await repo.review('show', name)).stderr).toContain(
      `The record ${name} is damaged, or from a later release`,
    );
  }
  expect((await repo.review('show', '../nope')).stderr).toContain('There is no run "../nope"');
  for (const command of ['log', 'show']) {
    const { stdout, stderr, exitCode } = await repo.review(command);
    expect([stdout.includes(slug), stderr.match(/damaged/g).length, exitCode]).toEqual([true, 3, 0]);
  }
});

test('the oldest records are pruned', async () => {
  const { repo } = await rejected();
  for (let age = 1; age <= 200; age++) {
    repo.write({ [`${RUNS}/${age}.json`]: '' });
    utimesSync(join(repo.path, RUNS, `${age}.json`), 1000 - age, 1000 - age);
  }
  const { slug } = await repo.json('run');
  const kept = readdirSync(join(repo.path, RUNS));
  expect([`${slug}.json`, '1.json', '200.json'].map((name) => kept.includes(name))).toEqual([true, true, false]);
});

test('a run that cannot be recorded still decides, and says so', async () => {
  const { repo, remote } = await rejected();
  repo.write({ [RUNS]: 'not a folder' });
  expect((await repo.push()).stderr).toMatch(/could not be recorded[\s\S]*Blocked by/);
  expect(remote.ref('feature')).toBeUndefined();
});

test('a record of version 1 opens whole', async () => {
  const { repo } = await project({ init: false });
  const { value } = JSON.parse(fixture('run.json'));
  repo.write({ [`${RUNS}/${value.slug}.json`]: fixture('run.json') });
  const shown = await repo.json('show');
  expect(shown).toMatchObject({
    slug: value.slug,
    review_status: 'REJECTED',
    passed_by: 'override',
    override: 'the site is down',
    selection: value.selection,
    stakeholder_results: { quality: { concerns: value.outcomes[0].review.findings } },
    missing: [{ reviewer: 'tester', cause: 'crash' }],
    usage: { calls: value.usage.calls, cost_usd: value.usage.costUsd },
  });
  expect(entriesOf(shown)).toMatchObject([
    { line: 2, code: value.entries[0].code, blocking: true, confirmation: { result: 'confirmed' } },
    { line: 1, blocking: false, waiver: { reason: 'a public entry point', state: 'active' } },
  ]);
  for (const format of ['text', 'markdown', 'sarif', 'github'])
    expect((await repo.review('show', '--format', format)).stdout, format).toContain('The input is trusted');
  expect((await repo.review('log')).stdout).toContain('the site is down');
});

test('a waiver file of version 1 opens whole, and still matches', async () => {
  const text = fixture('waivers.yaml');
  expect(parseWaivers(Buffer.from(text))).toEqual(parse(text).waivers);
  const { repo } = await rejected({ files: { '.reviewrc.waivers.yaml': text }, change: { 'key.txt': TOKEN } });
  const report = await repo.json('run');
  expect([report.exitCode, ...entriesOf(report).map(({ waiver }) => waiver.reason)]).toEqual([
    0,
    'a dead key',
    'it is ours',
  ]);
});
