import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { PROJECT, project, sandbox } from '../support/index.ts';

const CONFIG = 'rules:\n  - id: mine\n    when: {anyFile: ["*.js"]}\n    include: [legal]\n';

function repoWith(files) {
  const repo = sandbox().repository('work');
  repo.commit('start');
  repo.commit('feat: add', { 'a.js': '1\n' });
  repo.write(files);
  return repo;
}

const legalDecidedBy = async (repo) => (await repo.json('explain', '--diff', 'HEAD~')).reviewers.legal.decided_by;

test('with no config, the policy is review:default', async () => {
  expect((await repoWith({}).json('explain', '--diff', 'HEAD~')).reviewers.requirements.decided_by).toBe('always');
});

test('a second config is not passed over in silence', async () => {
  const repo = repoWith({ '.reviewrc.yaml': CONFIG, '.reviewrc.json': '{}' });
  expect((await repo.review('explain', '--diff', 'HEAD~')).stdout).toContain(
    '.reviewrc.json is not read, because .reviewrc.yaml comes first',
  );
});

test('finding the config runs no code, and no other file can redirect it', async () => {
  const run = 'require("fs").writeFileSync(__dirname.replace(/.\\.config$/, "") + "/ran", "")';
  const scripts = ['.config/config.js', '.config/config.cjs', 'review.config.cjs', '.reviewrc.cjs', 'imported.cjs'];
  const repo = repoWith({
    ...Object.fromEntries(scripts.map((name) => [name, run])),
    '.config/config.yml': 'review: {verify: none}\n',
    '.reviewrc.yaml': CONFIG,
  });
  expect(await legalDecidedBy(repo)).toBe('mine');
  repo.write({ '.reviewrc.yaml': '$import: ./imported.cjs\n' });
  expect((await repo.review('explain')).stderr).toContain('Unknown key "$import"');
  expect(repo.read('ran')).toBeUndefined();
});

test('extends, override and disable: a relative policy is loaded once, and an override keeps its place', async () => {
  const repo = repoWith({
    'team/policy.yaml':
      'extends: [review:default]\nrules:\n  - {id: first, include: legal}\n  - {id: second, exclude: legal}\n  - {id: third, include: ux}\n',
    'also.yaml': 'extends: [./team, review:panel]\n',
    '.reviewrc.yaml':
      'extends: [./team, ./also.yaml]\nrules: [{id: first, override: true, include: [legal, sales]}]\ndisable: [third]\n',
  });
  expect((await repo.json('explain', '--diff', 'HEAD~')).reviewers).toMatchObject({
    legal: {
      selected: false,
      decided_by: 'second',
      steps: [{ origin: '.reviewrc.yaml:2' }, { origin: 'team/policy.yaml:4' }],
    },
    sales: { selected: true, decided_by: 'first' },
    ux: { selected: false },
  });
});

describe('a broken policy', () => {
  test('fails policy check, with its place and a hint', async () => {
    const repo = sandbox().folder('work');
    repo.write({ '.reviewrc.yaml': 'rulez: []\n' });
    expect(await repo.review('policy', 'check')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(
        /^ERROR: \.reviewrc\.yaml:1:1: Unknown key "rulez".*\n {2}hint: Did you mean "rules"/,
      ),
    });
  });

  test('has every problem told at once, and blocks the push rather than fall back', async () => {
    const { box, repo, remote } = await project();
    repo.commit('feat: add', {
      '.reviewrc.yaml':
        'trust: some\nrules:\n  - {include: ux}\n  - {id: b, include: [nobody], becuase: x}\n  - {id: c, when: {anyFile: $nope}, include: ux}\ndisable: [nope]\n',
    });
    const { stderr } = await repo.push();
    expect(stderr.match(/(?<=^ERROR: \.reviewrc\.yaml:)\d+/gm)).toEqual(['1', '3', '4', '4', '5', '6']);
    expect([remote.ref('feature'), box.called()]).toEqual([undefined, []]);
  });

  test('with a pattern that backtracks for ever names the rule instead of hanging', async () => {
    const repo = repoWith({ '.reviewrc.yaml': "rules:\n  - {id: slow, when: {lines: '^(a+)+$'}, include: ux}\n" });
    repo.commit('feat: add', { 'b.txt': `${'a'.repeat(80)}!\n` });
    expect(await repo.review('explain')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('.reviewrc.yaml:2:5: The rule "slow" took too long'),
    });
  });
});

test('the example config is valid, has no idle rule, and passes its own cases', async () => {
  const repo = repoWith({ '.reviewrc.yaml': readFileSync(`${PROJECT}/.reviewrc.example.yaml`) });
  expect((await repo.review('policy', 'check')).stdout).toMatch(/is valid: .* 0 warnings/);
  expect((await repo.review('policy', 'test')).stdout).toContain('2 passed, 0 failed');
});
