import { expect, test } from 'vitest';
import { finding, reply } from '../support/index.ts';
import { rejected } from '../support/rejection.ts';

const DEFECTS = [
  'SQL injection: the user name is concatenated into the query string',
  'The file handle leaks when parsing throws, as close is never reached',
  'Retries have no upper bound, so a dead server hangs the worker forever',
];

test.each([
  ['one defect that three reviewers name passes', [0, 0, 0], 1],
  ['three defects on one line block', [0, 1, 2], 3],
])('the gate counts merged entries: %s', async (_, defects, entries) => {
  const reviewers = ['quality', 'security', 'tester'];
  const high = (at) => reply('CONCERNS', finding('HIGH', { description: DEFECTS[defects[at]] }));
  const script = Object.fromEntries(reviewers.map((id, at) => [id, high(at)]));
  const { repo, remote, tip } = await rejected({ config: 'extends: [review:default]', script });
  expect((await repo.push()).stderr.match(/^⚠ HIGH/gm)).toHaveLength(entries);
  expect(remote.ref('feature')).toBe(entries === 1 ? tip : undefined);
});
