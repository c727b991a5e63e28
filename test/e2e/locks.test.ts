import { describe, expect, test } from 'vitest';
import { project, reject, sandbox } from '../support/index.ts';
import { installed, succeed } from '../support/packs.ts';

const PACK = `
extends: [review:default]
paths: {cards: [cards/], pci: [billing/, $cards]}
patterns: {pan: [cardNumber], quiet: ['^//']}
ignore: ["!/billing/vendor/"]
rules:
  - {id: pci, locked: true, when: {anyFile: [$pci]}, require: [legal]}
  - {id: pan, locked: true, when: {lines: {match: [$pan], except: [$quiet]}}, require: [security]}
  - {id: fixes, locked: true, when: {type: bugfix, branch: release}, require: [tester]}
gate:
  - {id: verdicts, locked: true, when: {anyVerdict: [REJECT]}, outcome: block}
`;

async function check(config, { pack = PACK, files = {} } = {}) {
  const repo = sandbox().repository('work');
  repo.write({ ...installed('acme', { 'policy.yaml': pack }), '.reviewrc.yaml': config, ...files });
  return repo.review('policy', 'check');
}

function expectRefusal({ exitCode, stderr }, place) {
  expect(stderr).toContain('locked by acme');
  expect(stderr).toContain(place);
  expect(exitCode).toBe(2);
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
    expect((await check('extends: [old, acme]', { pack, files })).exitCode).toBe(0);
    expectRefusal(await check('extends: [new, acme]', { pack, files }), 'old/policy.yaml loads before new/policy.yaml');
  });

  test.for([
    'paths: {security: [vault/]}\nrules: [{id: a, locked: true, when: {anyFile: $security}, require: legal}]',
    'reviewers: {legal: {focus: Our own.}}\nrules: [{id: a, locked: true, require: legal}]',
    'ignore: ["!vendor/"]\nrules: [{id: a, locked: true, require: legal}]',
  ])('when a built-in policy loads after it, and undoes: %s', async (pack) => {
    expect((await check('extends: [review:default, acme]', { pack })).exitCode).toBe(0);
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
  const { exitCode, stderr } = await check('extends: [./first.yaml, acme]', { files });
  expect(stderr).toContain('acme/policy.yaml');
  expect(exitCode).toBe(2);
});

test('what weakens nothing stays possible', async () => {
  const config = `extends: [acme, review:strict]
verify: all
trust: medium
paths: {cards: [cards/], ui: [screens/]}
reviewers: {quality: {model: opus}}
disable: [word-api]`;
  const { exitCode, all } = await check(config);
  expect(exitCode, all).toBe(0);
});

describe('has no effect on a push', () => {
  async function push({ config = '', files = {}, path = 'billing/charge.js', env, pack = PACK }) {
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
    const pack = PACK.replace('outcome: block', 'outcome: block, waivable: false');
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

test('a file that disables a rule in order to replace it does not lose its own version unawares', async () => {
  const { exitCode, stderr } = await check('disable: [word-ui]\nrules: [{id: word-ui, override: true, include: ux}]');
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('Take the id out of `disable`')]);
});

test('a built-in ignore rule hides no code that a locked rule matched', async () => {
  const pack = PACK.replace('"!/billing/vendor/"', 'billing/fixtures/');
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
