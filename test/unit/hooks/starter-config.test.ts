import { expect, test } from 'vitest';
import { isUnedited, starterConfig } from '../../../src/hooks/starter-config.ts';
import { compiled } from '../../support/policy.ts';

const STARTER = starterConfig('./schema.json');

const OF_FIRST_RELEASE = `# yaml-language-server: $schema=./.git/review/policy.schema.json
# \`review explain\` shows who this picks and why; \`review policy print\` shows every rule.
version: 1
extends: [review:default]

# verify: changed   # none | changed | all
# trust: low        # after a rejection. low: ask | medium: try to fix | high: only report
# rules:
#   - id: billing
#     when: {anyFile: [billing/]}
#     require: [security, legal]
#     because: Billing code is in PCI scope
`;

test.for([
  ['as written', STARTER, true],
  ['with another policy', starterConfig('./schema.json', 'review:lean'), true],
  ['with CRLF', STARTER.replaceAll('\n', '\r\n'), true],
  ['as the first release wrote it', OF_FIRST_RELEASE, true],
  ['with a comment', `${STARTER}# Ask Ann first\n`, false],
  ['with a setting', `${OF_FIRST_RELEASE}trust: high\n`, false],
])('whether the starter config %s is unedited', ([, config, expected]) => {
  expect(isUnedited(config)).toBe(expected);
});

test('the settings that it suggests work once they are uncommented', async () => {
  const { policy } = await compiled({ '.reviewrc.yaml': STARTER.replace(/^# (?= *(- )?\w+:)/gm, '') });
  expect(policy.claude.budgetUsd).toBe(2);
  expect(policy.reviewers.find(({ id }) => id === 'security').role).toContain('We never log tokens.');
  expect(policy.rules.at(-1)).toMatchObject({ id: 'billing', require: ['security', 'legal'] });
});
