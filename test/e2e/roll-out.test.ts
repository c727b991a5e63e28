import { expect, test } from 'vitest';
import { ONE_REVIEWER, project, reject } from '../support/index.ts';
import { publish } from '../support/packs.ts';

const FROM_MAIN = ['--diff', 'origin/main..HEAD', '--policy-from', 'origin/main'];
const trying = (advisory) =>
  `extends: [review:base]\nreviewers: {trial: {focus: New., advisory: ${advisory}}}\nrules: [{id: all, include: [quality, trial]}]\n`;

test('an advisory reviewer is heard in every report, blocks nothing, and counts once it is promoted', async () => {
  const { box, repo } = await project({ config: trying(true) });
  repo.commit('feat: add app', { 'src/app.js': 'eval(x);\n' });
  box.claude({ trial: reject({ quote: 'eval(x);' }) });
  const { exitCode, all } = await repo.push();
  expect([exitCode, all]).toEqual([0, expect.stringMatching(/CRITICAL \[advisory\].*The input is trusted/s)]);
  const shown = async (format) => (await repo.review('show', '--format', format)).stdout;
  expect(JSON.parse(await shown('json'))).toMatchObject({
    review_status: 'APPROVED',
    stakeholder_results: { trial: { status: 'REJECTED', advisory: true }, quality: { advisory: false } },
    aggregated_concerns: { critical: [{ advisory: true, blocking: false }] },
    selection: { reviewers: { trial: { advisory: true } } },
  });
  expect(JSON.parse(await shown('sarif')).runs[0].results).toMatchObject([{ level: 'note' }]);

  repo.write({ '.reviewrc.yaml': trying(false) });
  expect(await repo.json('run', '--diff', 'origin/main..HEAD')).toMatchObject({ exitCode: 1, usage: { calls: 0 } });
});

test("a workflow allows a pack's command and overrides one run, and the report tells the author how to waive", async () => {
  const { box, repo } = await project({ config: ONE_REVIEWER, init: false });
  const approve = JSON.stringify(['echo', JSON.stringify({ verdict: 'APPROVE', summary: 'Clean.', findings: [] })]);
  const pack = publish(box, {
    'policy.yaml': `reviewers: {lint: {command: ${approve}}}\nrules: [{id: org, require: lint}]`,
  });
  const job = ['run', ...FROM_MAIN, '--require-pack', pack.spec];
  repo.commit('feat: add app', { 'src/app.js': 'eval("x: #1");\n' });
  box.claude({ quality: reject({ quote: 'eval("x: #1");' }) });
  expect(await repo.json(...job, '--allow-command', 'lnt', '--override', 'an outage')).toMatchObject({
    exitCode: 0,
    passed_by: 'override',
    override: 'an outage',
    missing: [{ reviewer: 'lint', cause: 'not-allowed' }],
    notices: [expect.stringContaining('"lnt"')],
  });
  expect((await repo.review(...job, '--override', ' ')).exitCode).toBe(2);

  const { exitCode, stdout } = await repo.review(...job, '--allow-command', 'lint');
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('Quality: REJECT')]);
  repo.commit('chore: waive', { '.reviewrc.waivers.yaml': stdout.slice(stdout.indexOf('\nwaivers:')) });
  expect(await repo.json(...job, '--allow-command', 'lint', '--accept-waivers')).toMatchObject({ passed_by: 'gate' });
});
