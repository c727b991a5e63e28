import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { finding, project, reply, sandbox } from '../support/index.ts';

const CONFIG = `extends: [review:base]
confirm: false
rules:
  - {id: all, include: [quality]}
  - {id: pages, when: {anyFile: [page.js]}, include: [security]}
`;

const steps = (name, count) => Array.from({ length: count }, (_, index) => `${name}(${index});\n`).join('');
/** Line 11 is the one that matters. */
const around = (name, line) => `${steps(`${name}Before`, 10)}${line}\n${steps(`${name}After`, 10)}`;

/** Three faulty commits, one for each kind of evidence, three that survive, and three that must not be cases. */
function buildHistory(repo) {
  const page = repo.commit('Add pages', { 'page.js': around('page', 'count = floor(total / size);') });
  const cache = repo.commit('Add a cache', { 'cache.js': around('cache', 'keepForever(value);') });
  const sum = repo.commit('Add sums', { 'sum.js': around('sum', 'total = first - second;') });
  const clean = ['one', 'two', 'three'].map((name) => repo.commit(`Add ${name}`, { [`${name}.js`]: steps(name, 21) }));
  repo.commit('Add a draft', { 'draft.js': `// Teh draft\n${steps('draft', 20)}` });
  repo.commit('Fix the draft', { 'draft.js': `// The draft\n${steps('draft', 20)}` });
  repo.commit('Rework the draft', { 'draft.js': steps('better', 300) });

  // The lines move before they are fixed, and must be found where they stood.
  const moved = (line) => steps('header', 30) + around('page', line);
  repo.commit('Add a header', { 'page.js': moved('count = floor(total / size);'), 'header.js': steps('more', 300) });
  const fixes = [
    repo.commit(`Count the last page\n\nFixes: ${page.slice(0, 12)}`, { 'page.js': moved('count = FUTURE(total);') }),
    repo.commit(`Revert "Add a cache"\n\nThis reverts commit ${cache}.`, { 'cache.js': null }),
    repo.commit('fix: add, and do not subtract', { 'sum.js': around('sum', 'total = FUTURE + second;') }),
  ];
  repo.commit('Say what was learned', { 'AGENTS.md': 'FUTURE\n', 'REVIEW.md': 'FUTURE\n' });
  return { faulty: [sum, cache, page], fixes: fixes.toReversed(), clean };
}

const at = (file, line, severity) => finding(severity, { file, line, description: `A fault in ${file}.` });

const SCRIPT = {
  read: ['page.js', 'sum.js', 'AGENTS.md'],
  quality: [
    { ifSees: 'floor(total', ...reply('REJECT', at('page.js', 11, 'CRITICAL')) },
    { ifSees: 'keepForever', ...reply('CONCERNS', at('cache.js', 11, 'HIGH')) },
    { ifSees: 'first - second', ...reply('REJECT', at('sum.js', 1, 'CRITICAL')) },
    { ifSees: 'two(0)', ...reply('REJECT', at('two.js', 1, 'CRITICAL')) },
  ],
};

test('backtest mines a history, asks before it spends, resumes, and scores the gate', async () => {
  const { box, repo } = await project({ config: CONFIG, init: false });
  const { faulty, fixes, clean } = buildHistory(repo);
  repo.write({ '.claude/cat/issues/v1/v1.0/next/PLAN.md': '# FUTURE\n' });
  box.claude(SCRIPT);

  const dry = await repo.json('backtest', '--dry-run');
  const ofKind = (wanted) => dry.cases.filter(({ kind }) => kind === wanted);
  expect(ofKind('faulty')).toMatchObject([
    { commit: faulty[1], fixed_by: fixes[1], evidence: 'revert' },
    {
      commit: faulty[2],
      fixed_by: fixes[2],
      evidence: 'trailer',
      fixed_lines: [{ file: 'page.js', first: 11, last: 11 }],
    },
    {
      commit: faulty[0],
      fixed_by: fixes[0],
      evidence: 'blame',
      fixed_lines: [{ file: 'sum.js', first: 11, last: 11 }],
    },
  ]);
  expect(new Set(ofKind('clean').map(({ commit }) => commit))).toEqual(new Set(clean));
  const unasked = await repo.review('backtest');
  expect([unasked.exitCode, box.called()]).toEqual([2, []]);
  expect(unasked.all).toMatch(/Estimated cost: 7 model calls.*--yes/s);

  const stopped = await repo.review('backtest', '--yes', '--budget', '0.02');
  expect([stopped.exitCode, box.called().length], stopped.all).toEqual([1, 2]);
  expect(stopped.stdout).toMatch(
    /warned +\w+ Add a cache.*such as reverts.*for want of a verdict: 4 cases.*budget is spent.*rough/s,
  );

  const { cases, summary, exitCode } = await repo.json('backtest', '--yes');
  expect([exitCode, summary.calls, box.called().length]).toEqual([0, 5, 7]);
  expect(Object.fromEntries(cases.map(({ subject, result }) => [subject, result]))).toEqual({
    'Add pages': 'caught',
    'Add a cache': 'warned',
    'Add sums': 'missed',
    'Add one': 'passed',
    'Add two': 'blocked',
    'Add three': 'passed',
  });
  expect(summary).toMatchObject({
    caught: { count: 1, of: 3 },
    placed: { caught: { count: 1, of: 2 }, warned: { count: 0 } },
    clean_blocked: { count: 1, of: 3 },
    reviewers: {
      quality: { asked: 6, found: 2, found_alone: 2, clean_blocked: 1, cost_usd: expect.closeTo(0.06) },
      security: { asked: 1, found: 0, cost_usd: 0.01 },
    },
  });

  expect(JSON.stringify(box.calls().map(({ system, user, files }) => [system, user, files]))).not.toContain('FUTURE');
  expect(box.calls('security')[0].files).toEqual({
    'page.js': expect.stringContaining('floor'),
    'sum.js': null,
    'AGENTS.md': null,
  });
  const store = join(repo.path, '.git/review');
  expect(readdirSync(store).filter((name) => /findings|runs|ranges|^cache$/.test(name))).toEqual([]);
  expect(['findings', 'runs'].filter((name) => existsSync(join(store, 'backtest', name)))).toEqual([]);
});

test('reverts take a third of the places, and more only when no other case is left', async () => {
  const repo = sandbox().repository('work');
  repo.sh(`git commit --quiet --allow-empty -m Start
for name in a b c d; do echo "$name();" >$name.js; git add --all; git commit --quiet -m "Add $name"; done
git revert --no-edit HEAD~3..HEAD`);
  repo.commit('fix: pass the size', { 'a.js': 'a(size);\n' });
  const { cases } = await repo.json('backtest', '3', '--dry-run');
  expect(cases.flatMap(({ evidence }) => evidence ?? [])).toEqual(['revert', 'blame', 'revert']);
});

test('a history with no fix gets a message that says what a case needs', async () => {
  const repo = sandbox().repository('work');
  repo.commit('Start', { 'a.js': 'a();\n' });
  repo.commit('Fix the start', { 'a.js': 'b();\n' });
  const { exitCode, stderr } = await repo.review('backtest', '--dry-run');
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/no usable history.*Fixes:/s)]);
});
