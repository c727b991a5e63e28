import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rejected } from '../support/rejection.ts';

const RUNS = '.git/review/runs';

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
