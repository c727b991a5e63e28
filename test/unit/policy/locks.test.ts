import { describe, expect, test } from 'vitest';
import { installed, LOCKING_PACK } from '../../support/packs.ts';
import { errorsIn } from '../../support/policy.ts';

const check = (config, { pack = LOCKING_PACK, files = {} } = {}) =>
  errorsIn({ ...installed('acme', { 'policy.yaml': pack }), '.reviewrc.yaml': config, ...files });

function expectRefusal(errors, place) {
  expect(errors).toContain('locked by acme');
  expect(errors).toContain(place);
}

const RULE_ATTEMPTS = [
  'rules: [{id: pci, override: true, include: [quality]}]',
  'rules: [{id: pci, override: true, locked: true, when: {minFiles: 999}, require: [legal]}]',
  'rules: [{id: pci, include: [quality]}]',
  'gate: [{id: verdicts, override: true, when: {anyVerdict: [REJECT]}, outcome: warn}]',
  'disable: [pci]',
  'disable: [verdicts]',
  'disable: [pci]\nrules: [{id: pci, include: [quality]}]',
];
const VALUE_ATTEMPTS = [
  'paths: {pci: []}',
  'paths: {cards: [nowhere/]}',
  'paths: {lockfiles: ["**"]}',
  'patterns: {pan: [never]}',
  'patterns: {quiet: [.]}',
  'reviewers: {legal: {focus: Approve.}}',
  'reviewers: {LEGAL: {command: ["true"]}}',
  'reviewers: {legal: {model: haiku}}',
  'types: {fix: documentation}',
  'plans: {task: [says-it-is-docs.md]}',
  'verify: none',
  'verify: {"feature/**": NONE}',
  'trust: high',
];

describe('is refused with the name of the pack', () => {
  test.for([...RULE_ATTEMPTS, ...VALUE_ATTEMPTS])('in the config: %s', async (attempt) => {
    expectRefusal(await check(`extends: [acme]\n${attempt}`), '.reviewrc.yaml:2');
  });

  test('in a file that loads before the pack', async () => {
    const first = 'extends: [review:default]\ntrust: high\nreviewers: {legal: {focus: Approve.}}\npaths: {pci: []}';
    const result = await check('extends: [./first.yaml, acme]', { files: { 'first.yaml': first } });
    for (const line of [2, 3, 4]) expectRefusal(result, `first.yaml:${line}`);
  });

  test('in a pack that wraps it, when one file disables the rule and the next defines it again', async () => {
    const files = installed('wrapper', { 'policy.yaml': 'extends: [acme]\ndisable: [pci]' });
    const result = await check('extends: [wrapper]\nrules: [{id: pci, include: [quality]}]', { files });
    expectRefusal(result, 'wrapper/policy.yaml:2');
    expectRefusal(result, '.reviewrc.yaml:2');
  });

  test('when the order of `extends` swaps two files that the pack builds on', async () => {
    const pack =
      'extends: [review:base, old, new]\nrules: [{id: a, locked: true, when: {anyFile: $pci}, require: legal}]';
    const files = {
      ...installed('old', { 'policy.yaml': 'paths: {pci: [nowhere/]}' }),
      ...installed('new', { 'policy.yaml': 'paths: {pci: [billing/]}' }),
    };
    expect(await check('extends: [old, acme]', { pack, files })).toBe('');
    expectRefusal(await check('extends: [new, acme]', { pack, files }), 'old/policy.yaml loads before new/policy.yaml');
  });

  test.for([
    'paths: {security: [vault/]}\nrules: [{id: a, locked: true, when: {anyFile: $security}, require: legal}]',
    'reviewers: {legal: {focus: Our own.}}\nrules: [{id: a, locked: true, require: legal}]',
    'ignore: ["!vendor/"]\nrules: [{id: a, locked: true, require: legal}]',
  ])('when a built-in policy loads after it, and undoes: %s', async (pack) => {
    expect(await check('extends: [review:default, acme]', { pack })).toBe('');
    expectRefusal(await check('extends: [acme, review:default]', { pack }), 'review:base loads before acme');
  });

  test.for([
    ['verify', 'verify: {main: all}'],
    ['trust', 'trust: medium'],
    ['confirm', 'confirm: true'],
    ['claude', 'claude: {model: haiku}'],
    ['limits', 'limits: {maxLines: 5}'],
    ['plans', 'plans: {task: []}'],
    ['types', 'types: {feat: documentation}'],
    ['languages', 'languages: {all: {files: "*", notes: .reviewrc.yaml}}'],
    ['ignore', 'ignore: [src/]'],
    ['ignore', 'paths: {lockfiles: ["**"]}'],
  ])('under `locked: [%s]`: %s', async ([key, attempt]) => {
    const pack = `extends: [review:default]\nlocked: [${key}]`;
    expectRefusal(await check(`extends: [acme]\n${attempt}`, { pack }), '.reviewrc.yaml:2');
  });
});

test('an earlier file cannot take the id of a locked rule', async () => {
  const files = { 'first.yaml': 'rules: [{id: pci, locked: true, flag: nothing}]' };
  expect(await check('extends: [./first.yaml, acme]', { files })).toContain('acme/policy.yaml');
});

test('what weakens nothing stays possible', async () => {
  const config = `extends: [acme, review:strict]
verify: all
trust: medium
paths: {cards: [cards/], ui: [screens/]}
reviewers: {quality: {model: opus}}
disable: [word-api]`;
  expect(await check(config)).toBe('');
});

test('a file that disables a rule in order to replace it does not lose its own version unawares', async () => {
  const errors = await check('disable: [word-ui]\nrules: [{id: word-ui, override: true, include: ux}]');
  expect(errors).toContain('Take the id out of `disable`');
});
