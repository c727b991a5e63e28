import { describe, expect, test } from 'vitest';
import { project, reject, sandbox } from '../support/index.ts';
import { installed, LOCKING_PACK, succeed } from '../support/packs.ts';

test('policy check refuses a config that loosens a lock', async () => {
  const repo = sandbox().repository('work');
  repo.write({
    ...installed('acme', { 'policy.yaml': LOCKING_PACK }),
    '.reviewrc.yaml': 'extends: [acme]\ndisable: [pci]',
  });
  const { exitCode, stderr } = await repo.review('policy', 'check');
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/\.reviewrc\.yaml:2.*locked by acme/)]);
});

describe('has no effect on a push', () => {
  async function push({ config = '', files = {}, path = 'billing/charge.js', env, pack = LOCKING_PACK }) {
    const { box, repo, remote } = await project({
      config: `extends: [acme]\n${config}`,
      files: { ...installed('acme', { 'policy.yaml': pack }), ...files },
    });
    box.claude({ legal: reject({ file: path }) });
    repo.commit('docs: tidy', { [path]: 'charge(twice);\n' });
    const { stderr } = await repo.push({ env });
    expect(remote.ref('feature'), stderr).toBeUndefined();
    return { box, repo, stderr };
  }

  test.for([
    { config: 'rules: [{id: a, only: []}, {id: b, exclude: legal}, {id: c, skip: legal}]' },
    { config: 'ignore: ["**"]' },
    { config: 'ignore: [billing/]\ndisable: [rejected, critical, no-verdict]' },
    { config: 'disable: [ignore]', path: 'billing/vendor/charge.js' },
  ])('$config', async (attempt) => {
    const { box } = await push(attempt);
    expect(box.calls('legal')[0].system).toContain('charge(twice)');
  });

  test('verify and trust in cat-config.json', async () => {
    const { box, stderr } = await push({
      files: { '.claude/cat/cat-config.json': '{"verify":"none","trust":"high"}' },
    });
    expect(box.called()).toContain('legal');
    expect(stderr).toMatch(/"verify" in .* has no effect: acme holds a lock/);
    expect(stderr).toMatch(/"trust" in .* has no effect: acme holds a lock/);
  });

  test('going offline', async () => {
    const { box, stderr } = await push({ config: 'disable: [no-verdict]', env: { REVIEW_OFFLINE: '1' } });
    expect(box.called()).toEqual([]);
    expect(stderr).toContain('acme');
  });

  test('an override or a waiver, under `waivable: false`', async () => {
    const pack = LOCKING_PACK.replace('outcome: block', 'outcome: block, waivable: false');
    const { repo } = await push({ pack, env: { REVIEW_OVERRIDE: 'in a hurry' } });
    const [{ id }] = (await repo.json('run')).aggregated_concerns.critical;
    await repo.review('waive', id, '--reason', 'accepted');
    expect((await repo.json('run')).review_status).toBe('REJECTED');
  });
});

test('a rule that is not locked can be overridden, disabled and defined again', async () => {
  const repo = sandbox().repository('work');
  repo.write({
    'a.yaml': 'extends: [review:base]\nrules: [{id: x, include: legal}, {id: y, include: sales}]',
    'b.yaml': 'extends: [./a.yaml]\nrules: [{id: x, override: true, include: ux}]\ndisable: [y]',
    '.reviewrc.yaml': 'extends: [./b.yaml]\nrules: [{id: y, include: tester}]',
    '.reviewrc.test.yaml': 'tests: [{name: a, given: {}, expect: {reviewers: [ux, tester]}}]',
  });
  expect(await succeed(repo, 'policy', 'test')).toContain('1 passed');
});

test('a built-in ignore rule hides no code that a locked rule matched', async () => {
  const pack = LOCKING_PACK.replace('"!/billing/vendor/"', 'billing/fixtures/');
  const { box, repo } = await project({
    config: 'extends: [acme]',
    files: installed('acme', { 'policy.yaml': pack }),
    init: false,
  });
  const shown = ['a.js', 'billing/dist/a.js', 'billing/vendor/charge.js', 'billing/x.min.js', 'vendor/card.js'];
  const hidden = ['billing/fixtures/a.js', 'billing/yarn.lock', 'vendor/other.js'];
  const files = Object.fromEntries([...shown, ...hidden].map((path) => [path, `use('${path}');\n`]));
  repo.commit('feat: add', { ...files, 'a.js': 'cardNumber;\n', 'vendor/card.js': 'log(cardNumber);\n' });
  const { coverage } = await repo.json('run');
  expect([coverage.reviewed, coverage.left_out.map(({ file }) => file)]).toEqual([shown, hidden]);
  expect(box.called()).toContain('legal');
});
