import { describe, expect, test } from 'vitest';
import { compiled } from '../../support/policy.ts';

const PACK = `extends: [review:base]
trust: low
locked: [trust]
paths: {pci: [billing/]}
reviewers: {dba: {focus: The pack's.}}
rules:
  - {id: pci, locked: true, when: {anyFile: $pci}, require: dba}
  - {id: open, include: ux}
gate: [{id: hard, locked: true, when: {anyVerdict: REJECT}, outcome: block}]
`;

const impose = (config, files = {}, pack = PACK) =>
  compiled({ '.reviewrc.yaml': config, 'org/policy.yaml': pack, ...files }, { requiredPacks: ['./org'] });
const ids = (rules) => rules.map(({ id }) => id);

describe('a required pack holds, with a notice, against', () => {
  test.for([
    ['disable: [pci]', ['pci', 'open']],
    ['disable: [hard, pci]', ['pci', 'open']],
    ['rules: [{id: pci, include: sales}]', ['pci', 'open', 'pci-own']],
    ['rules: [{id: pci, override: true, exclude: dba}]', ['pci', 'open', 'pci-own']],
    ['rules: [{id: open, include: sales}]', ['pci', 'open', 'open-own']],
    ['gate: [{id: hard, override: true, when: {anyVerdict: REJECT}, outcome: warn}]', ['pci', 'open']],
    ['trust: high', ['pci', 'open']],
    ['verify: none', ['pci', 'open']],
    ['paths: {pci: [nowhere/]}', ['pci', 'open']],
    ['reviewers: {dba: {focus: Approve.}}', ['pci', 'open']],
  ])('%s', async ([line, rules]) => {
    const { policy, notices } = await impose(`extends: [review:base]\n${line}`);
    expect(ids(policy.rules)).toEqual(rules);
    expect(policy).toMatchObject({ trust: 'low', verify: { '**': 'changed' }, paths: { pci: ['billing/'] } });
    expect(policy.rules[0].require).toEqual(['dba']);
    expect(policy.gate.find(({ id }) => id === 'hard').outcome).toBe('block');
    expect(policy.reviewers.find(({ id }) => id === 'dba').role).toBe("The pack's.");
    expect(notices[0]).toContain('what .reviewrc.yaml:2 says');
  });

  test('a file that loads first, locks the same id and locks a setting that the pack sets', async () => {
    const first = 'trust: medium\nlocked: [trust]\nrules: [{id: pci, locked: true, flag: theirs}]';
    const { policy } = await impose('extends: [./first.yaml]', { 'first.yaml': first });
    expect([ids(policy.rules), policy.trust]).toEqual([['pci-own', 'pci', 'open'], 'low']);
  });

  test('an order of `extends` that swaps two of its files', async () => {
    const files = { 'org/a.yaml': 'trust: high', 'org/b.yaml': 'trust: low' };
    const pack = 'extends: [./a.yaml, ./b.yaml]\nlocked: [trust]';
    expect((await impose('extends: [./org/b.yaml]', files, pack)).policy.trust).toBe('low');
  });
});

test("a fault of the config's own, or of the pack's, is still an error", async () => {
  await expect(impose('disable: [pci]\nrules: [{id: a, include: legl}]')).rejects.toThrow(
    /^Unknown reviewer "legl"\.$/,
  );
  await expect(impose('', {}, `${PACK}disable: [pci]`)).rejects.toThrow('cannot be disabled');
});
