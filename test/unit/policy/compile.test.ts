import { describe, expect, test } from 'vitest';
import { runCase } from '../../../src/policy-tools/run-case.ts';
import { compiled, errorsIn } from '../../support/policy.ts';

const CONFIG = 'rules:\n  - id: mine\n    when: {anyFile: ["*.js"]}\n    include: [legal]\n';
const JSON_CONFIG = { rules: [{ id: 'mine', when: { anyFile: ['*.js'] }, include: ['legal'] }] };

/** What the policy in these files decides for each reviewer, when a.js is added. */
async function selection(files) {
  const { policy } = await compiled(files);
  const { explanation } = await runCase(policy, { given: { commits: ['feat: add'], files: ['a.js'] }, expect: {} });
  return explanation.reviewers;
}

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
  expect((await selection({ [name]: content })).legal.decided_by).toBe('mine');
});

test.each([
  ['no config', {}],
  ['an empty one', { '.reviewrc.yaml': '' }],
  ['a blank package.json', { 'package.json': '\n' }],
  ['only comments', { '.reviewrc.yaml': '# nothing yet\n' }],
  ['a broken package.json that holds no policy', { 'package.json': '{"scripts": ' }],
])('%s means review:default', async (_, files) => {
  expect((await selection(files)).requirements.decided_by).toBe('always');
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
    ['// Ours\n{"trust": "low"}', ':1:1: This file cannot have a // comment', 'Remove it'],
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
    const [first, second] = (await errorsIn({ '.reviewrc.yaml': `${config}\n` })).split('\n');
    expect(first).toMatch(/^ERROR: \.reviewrc\.yaml:\d+:\d+: /);
    expect(first).toContain(problem);
    expect(second).toContain(hint);
  });
});
