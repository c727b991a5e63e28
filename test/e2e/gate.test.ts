import { expect, test } from 'vitest';
import { finding, project, reject, reply, showInFull } from '../support/index.ts';

const CHANGE = { 'src/app.js': 'export const answer = 42;\n' };
const high = (file) => finding('HIGH', { file, line: null, description: `${file} loses data.` });
const skip = { reply: { verdict: 'SKIP', skip_reason: 'not my field' } };

test.each([
  ['a clean review', {}, 'APPROVED', 'Security: APPROVE (0 findings)'],
  [
    'minor findings',
    { quality: reply('APPROVE', finding('MEDIUM'), finding('MEDIUM', { line: null })) },
    'APPROVED',
    'Quality: APPROVE (2 minor)',
  ],
  ['1 HIGH', { tester: reply('CONCERNS', high('a.js')) }, 'CONCERNS', 'Tester: CONCERNS (1 HIGH)'],
  ['2 HIGH', { tester: reply('CONCERNS', high('a.js'), high('b.js')) }, 'CONCERNS', 'Warned by the rule some-high'],
  [
    '3 HIGH',
    { tester: reply('CONCERNS', high('a.js'), high('b.js')), quality: reply('CONCERNS', high('c.js')) },
    'REJECTED',
    'Blocked by the rule many-high: 3 findings',
  ],
  [
    'a CRITICAL under an APPROVE',
    { security: reply('APPROVE', finding('CRITICAL')) },
    'REJECTED',
    'Security: REJECT (1 finding)',
  ],
  ['a REJECT with no finding', { architect: reply('REJECT') }, 'REJECTED', 'Blocked by the rule rejected'],
  ['all SKIP', { '*': skip }, 'APPROVED', 'SKIP (not my field)\nNOTE: No perspectives reviewed — all skipped'],
  ['a missing verdict', { tester: { exit: 3, stdout: '' } }, 'REJECTED', 'Perspective tester did not return a verdict'],
])('%s', async (_, script, status, text) => {
  const { box, repo, remote } = await project();
  const tip = repo.commit('feat: add the answer', CHANGE);
  box.claude(script);
  const { stderr, stdout, exitCode } = await repo.push();
  expect(stderr).toContain(`Review complete: ${status}`);
  expect(stderr).toContain(text);
  expect(stdout).toBe('');
  expect([exitCode, remote.ref('feature')]).toEqual(status === 'REJECTED' ? [1, undefined] : [0, tip]);
  expect(new Set(box.called())).toEqual(
    new Set(['requirements', 'architect', 'security', 'quality', 'tester', 'performance']),
  );
});

test('verify: none says so in one line, calls nobody and is recorded', async () => {
  const { box, repo, remote } = await project({ config: 'verify: none\n' });
  const tip = repo.commit('feat: add the answer', CHANGE);
  box.claude({ '*': reject() });
  const { stderr } = await repo.push('--quiet', 'origin', 'feature');
  expect(stderr).toBe('review: Review skipped (verify: none) for feature → origin/feature.');
  expect([remote.ref('feature'), box.called()]).toEqual([tip, []]);
  expect((await repo.review('log')).stdout).toContain('verify: none');
});

test("the panel's accessibility reviewer skips a Python-only change without a call, and reads a template", async () => {
  const { box, repo, remote } = await project({ config: 'extends: [review:panel]\n' });
  const tip = repo.commit('feat: add a job', { 'job.py': 'print(1)\n' });
  box.claude({ quality: reply('CONCERNS', high('a.py'), high('b.py'), high('c.py')) });
  expect((await repo.push()).stderr).toContain(
    'Security: APPROVE (0 findings) | Performance: APPROVE (0 findings) | Quality: CONCERNS (3 HIGH) | Accessibility: SKIP (no UI changes)',
  );
  expect([remote.ref('feature'), box.called()]).toEqual([tip, ['performance', 'quality', 'security']]);

  repo.commit('feat: add a page', { 'templates/home.j2': '<img>\n' });
  box.claude({ accessibility: reject() });
  expect([(await repo.push()).exitCode, remote.ref('feature')]).toEqual([1, tip]);
});

test('offline, the push goes with a warning that says no model read it', async () => {
  const { box, repo, remote } = await project();
  box.link('claude');
  const tip = repo.commit('feat: add the answer', CHANGE);
  showInFull(repo);
  const { stderr } = await repo.push({ env: { REVIEW_OFFLINE: '1' } });
  expect(stderr).toContain('Review complete: CONCERNS');
  expect(stderr).toContain('no model reviewed anything');
  expect(stderr).toContain('Not reviewed: src/app.js');
  expect(remote.ref('feature')).toBe(tip);
});

test.each([
  ['prose', { result: { result: 'Looks fine.' } }, 0],
  ['a crash', { exit: 3, stdout: '' }, 1],
])('where an unparsable reply is a mere concern, %s gives exit status %#', async (_, step, exitCode) => {
  const config = `gate:
  - {id: no-verdict, override: true, when: {cause: "!unparsable"}, outcome: block}
  - {id: unparsable, when: {cause: unparsable}, outcome: warn}\n`;
  const { box, repo } = await project({ config, init: false });
  repo.commit('docs: more', { 'README.md': 'More\n' });
  box.claude({ '*': step });
  expect(await repo.json('run')).toMatchObject({ exitCode, review_status: exitCode ? 'REJECTED' : 'CONCERNS' });
});

test.each([
  ['no-verdict is disabled', 'disable: [no-verdict]\n', { exit: 3, stdout: '' }, 'unread'],
  [
    'there is no gate at all',
    'extends: []\nreviewers: {me: {focus: Bugs.}}\nrules: [{id: all, include: me}]\n',
    reject(),
    'rejected',
  ],
])('a gap in the gate is no pass: %s', async (_, config, step, rule) => {
  const { box, repo } = await project({ config, init: false });
  repo.commit('docs: more', { 'README.md': 'More\n' });
  box.claude({ '*': step });
  expect(await repo.json('run')).toMatchObject({ exitCode: 1, gate: [{ rule, outcome: 'block' }] });
});

test('each run has a new slug, from --slug, else the issue, else the branch', async () => {
  const { repo } = await project({ init: false });
  repo.git('checkout', '--quiet', '-b', 'team/topic');
  repo.commit('docs: more', { 'README.md': 'More\n' });
  const slugs = [];
  for (const flags of [[], [], ['--issue', '12'], ['--issue', '12', '--slug', 'mine']])
    slugs.push((await repo.json('run', ...flags)).slug);
  expect(slugs.map((slug) => slug.replace(/-\d{8}T\d{6}Z-[0-9a-f]{16}$/, ''))).toEqual([
    'review-team-topic',
    'review-team-topic',
    'review-12',
    'mine',
  ]);
  expect(slugs[0]).not.toBe(slugs[1]);
  expect((await repo.review('run', '--slug', '../out')).exitCode).toBe(2);
});

test.each([
  ['no rule speaks of it', '', 1],
  ['a rule says that it needs nobody', '  - {id: rest, when: {noFile: "*.sql"}, only: []}\n', 0],
])('code that nobody is picked for, where %s', async (_, rule, exitCode) => {
  const config = `extends: [review:base]\nrules:\n  - {id: sql, when: {anyFile: "*.sql"}, include: security}\n${rule}`;
  const { repo, remote } = await project({ config });
  const tip = repo.commit('feat: add the answer', CHANGE);
  expect((await repo.push()).stderr).toContain(
    exitCode ? 'no-reviewer: nobody was picked for this code' : 'all skipped',
  );
  expect(remote.ref('feature')).toBe(exitCode ? undefined : tip);
});

test.each(['feature', 'first'])('the remedy for an offline push to %s reviews it afterwards', async (name) => {
  const { box, repo } = await project();
  if (name === 'first') repo.git('checkout', '--quiet', '--orphan', name);
  repo.commit('feat: add the answer', CHANGE);
  const [, range] = /review run --diff (\S+)`/.exec((await repo.push({ env: { REVIEW_OFFLINE: '1' } })).stderr);
  await repo.review('run', '--diff', range);
  expect(box.calls('quality')[0].system).toContain('answer = 42');
});

const LOCKED_GATE = 'gate: [{id: org, locked: true, when: {anyVerdict: REJECT}, outcome: block}]\n';

test.each([
  ['ignoring the code beside a harmless file', LOCKED_GATE, 'ignore: [src/]\n', 'org'],
  [
    'a budget that starves a locked reviewer',
    `${LOCKED_GATE}rules: [{id: must, locked: true, require: security}]\n`,
    'claude: {budgetUsd: 0.001}\ngate: [{id: no-verdict, override: true, when: {anyVerdict: MISSING}, outcome: warn}]\n',
    'locked-reviewer',
  ],
])('a lock is not hollowed out by %s', async (_, pack, own, rule) => {
  const files = { 'org/policy.yaml': `extends: [review:default]\n${pack}` };
  const { box, repo, remote } = await project({ config: `extends: [./org]\n${own}`, files });
  repo.commit('feat: add the answer', { ...CHANGE, 'notes.txt': 'harmless\n' });
  box.claude({ security: { ifSees: 'answer = 42', ...reject() } });
  expect((await repo.push()).stderr).toContain(`Blocked by the rule ${rule}:`);
  expect(remote.ref('feature')).toBeUndefined();
});

test('code that nobody is picked for does not pass by being over the limit', async () => {
  const { repo, remote } = await project({ config: 'extends: [review:base]\nlimits: {maxLines: 1}\n' });
  repo.commit('feat: add two lines', { 'src/app.js': 'one();\ntwo();\n' });
  expect((await repo.push()).stderr).toContain('no-reviewer: nobody was picked for this code');
  expect(remote.ref('feature')).toBeUndefined();
});
