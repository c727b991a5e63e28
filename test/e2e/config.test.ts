import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { PROJECT, project, sandbox } from '../support/index.ts';

const CONFIG = 'rules:\n  - id: mine\n    when: {anyFile: ["*.js"]}\n    include: [legal]\n';
const JSON_CONFIG = { rules: [{ id: 'mine', when: { anyFile: ['*.js'] }, include: ['legal'] }] };

function repoWith(files) {
  const repo = sandbox().repository('work');
  repo.commit('start');
  repo.commit('feat: add', { 'a.js': '1\n' });
  repo.write(files);
  return repo;
}

const legalDecidedBy = async (repo) => (await repo.json('explain', '--diff', 'HEAD~')).reviewers.legal.decided_by;

test.each([
  ['.reviewrc.yaml', CONFIG],
  ['.reviewrc.yml', CONFIG],
  ['.reviewrc', CONFIG],
  ['.reviewrc.json', JSON.stringify(JSON_CONFIG, null, '\t')],
  ['.config/reviewrc.yaml', CONFIG],
  ['package.json', `\uFEFF${JSON.stringify({ name: 'x', review: JSON_CONFIG })}`],
  ['.ReviewRC.YAML', CONFIG],
  ['.reviewrc.json', JSON.stringify({ ...JSON_CONFIG, version: '1' })],
  ['.reviewrc.yaml', `\uFEFF${CONFIG.replaceAll('\n', '\r\n')}`],
  ['.reviewrc.yaml', Buffer.from(`\uFEFF${CONFIG}`, 'utf16le')],
  ['.reviewrc.yaml', Buffer.from(`\uFEFF${CONFIG}`, 'utf16le').swap16()],
  [
    '.reviewrc.yaml',
    'extends: review:default\nverify: Changed\ngate:\nrules: {id: mine, when: {anyFile: "*.js"}, include: Legal}\n',
  ],
  [
    '.reviewrc.yaml',
    'rules:\n  - &base {id: first, when: {anyFile: ["*.js"]}, include: [legal]}\n  - {<<: *base, id: mine}\n',
  ],
])('%s is read (case %#)', async (name, content) => {
  expect(await legalDecidedBy(repoWith({ [name]: content }))).toBe('mine');
});

test.each([
  ['no config', {}],
  ['an empty one', { '.reviewrc.yaml': '' }],
  ['a blank package.json', { 'package.json': '\n' }],
  ['only comments', { '.reviewrc.yaml': '# nothing yet\n' }],
  ['a broken package.json that holds no policy', { 'package.json': '{"scripts": ' }],
])('%s means review:default', async (_, files) => {
  expect((await repoWith(files).json('explain', '--diff', 'HEAD~')).reviewers.requirements.decided_by).toBe('always');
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
    '.config/config.yml': 'cosmiconfig: {searchPlaces: [review.config.cjs]}\nreview: {verify: none}\n',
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
  const bomb = [...'abcdefghi']
    .map((name, i) => `${name}: &${name} [${Array(9).fill(i ? `*${'abcdefghi'[i - 1]}` : 'x')}]`)
    .join('\n');

  test.each([
    ['rulez: []', ':1:1: Unknown key "rulez"', 'Did you mean "rules"?'],
    ['trust: hihg', ':1:8: "trust" cannot be "hihg"', 'Did you mean "high"?'],
    ['verify: {main: al}', ':1:16: "main" cannot be "al"', 'Did you mean "all"?'],
    ['version: 2', ':1:10:', 'Upgrade'],
    ['- a\n- b', ':1:1: The file takes a map', 'Write it as a map'],
    ['rules:\n\t- id: a', ':2:1: This line is indented with a tab', 'spaces'],
    ['ignore:\n  - *.ts', ':2:5: YAML reads an unquoted * as an alias', '"*.ts"'],
    ['ignore: [**/*.ts]', 'unquoted *', 'quotes'],
    ['ignore:\n  - !dist', ':2:5: YAML reads an unquoted ! as a tag', '"!dist/"'],
    ['extends: [@acme/policy]', 'unquoted @', 'quotes'],
    ['trust: low\ntrust: high', ':2:1: This key is given twice', 'remove one'],
    ['trust: low\n---\nverify: all', 'more than one YAML document', '---'],
    ['```yaml\ntrust: low\n```', ':1:1: This is a Markdown code fence', 'Remove'],
    ['version: 1\ntrust:\u00a0low', ':2:7: This is a no-break space', 'plain space'],
    ['ignore: [“*.snap”]', ':1:10: A curly quote', 'straight quotes'],
    ['a: &a [*a]', 'contains itself', 'Write the value out'],
    ['rules: [{id: a, include: [secuirty]}]', ':1:27: Unknown reviewer "secuirty"', 'Did you mean "security"?'],
    ['rules: [{id: a, when: {anyfile: [x]}, include: ux}]', ':1:24: Unknown key "anyfile"', 'Did you mean "anyFile"?'],
    ['rules: [{id: a, when: {anyFile: }, include: ux}]', '"anyFile" takes', 'Write it as'],
    ['rules: [{id: a, when: {branch: [1.10]}, include: ux}]', ':1:33: "branch" takes text', 'quotes'],
    ['rules: [{id: a, when: {anyFile: [$iu]}, include: ux}]', 'Unknown path set "$iu"', '"$ui"'],
    ['rules: [{id: a, when: {type: docs}, include: ux}]', 'Unknown type "docs"', 'documentation'],
    ['rules: [{id: a, when: {lines: ["a("]}, include: ux}]', ':1:31: Invalid regular expression', 'JavaScript syntax'],
    ['rules: [{id: a}]', 'has no effect', 'include'],
    ['rules: [{include: ux}]', ':1:9: "id" is missing', 'Add it'],
    ['rules: [{id: always, include: ux}]', 'already used at review:default:', 'override: true'],
    ['rules: [{id: alway, override: true, include: ux}]', 'no rule "alway" to override', '"always"'],
    ['disable: [word-apo]', ':1:11: There is no rule "word-apo"', '"word-api"'],
    ['extends: [review:defualt]', ':1:11: There is no built-in policy', '"review:default"'],
    ['extends: [./nope.yaml]', 'There is no policy at "./nope.yaml"', 'policy.yaml'],
    ['extends: [./.reviewrc.yaml]', 'cycle', 'Remove one'],
    ['reviewers: {dba: {prompt: nope.md}}', '"nope.md" is missing', 'folder'],
    ['paths: {a: [$b], b: [$a]}', 'contains itself', 'inherited'],
    ['ignore: ["*a*a*a*a*a*a*a*a*a*b"]', 'too complex', 'wildcards'],
    ['ignore: ["src\\\\gen"]', 'backslash', 'use /'],
    [bomb, 'aliases cannot be expanded', 'sets'],
    [`a: ${'['.repeat(50_000)}`, 'nesting is deeper', 'brackets'],
    [`# ${'x'.repeat(1_100_000)}`, 'larger than 1 MiB', 'Split it'],
  ])('case %#', async (config, problem, hint) => {
    const repo = sandbox().folder('work');
    repo.write({ '.reviewrc.yaml': `${config}\n` });
    const { exitCode, stderr } = await repo.review('policy', 'check');
    const [first, second] = stderr.split('\n');
    expect(exitCode).toBe(2);
    expect(first).toMatch(/^ERROR: \.reviewrc\.yaml:\d+:\d+: /);
    expect(first).toContain(problem);
    expect(second).toContain(hint);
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
