import { randomBytes } from 'node:crypto';
import { LINEAR, measurePush, median, useInstantClaude } from './measure.ts';

async function blocked(newSandbox, content, words) {
  const box = newSandbox();
  useInstantClaude(box);
  const { repo } = await box.project();
  repo.commit('feat: import', { 'data.csv': content });
  const runs = [1, 2, 3].map(() => measurePush(repo, 1));
  const [{ output }] = runs;
  if (!output.includes(words)) throw new Error(`Expected "${words}":\n${output.slice(0, 2000)}`);
  return {
    seconds: median(runs.map(({ ms }) => ms)) / 1000,
    megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
    lines: output.split('\n').length,
  };
}

const rows = (count, row) => Array.from({ length: count }, (_, index) => `${row(index)}\n`).join('');
const login = () => `app:${randomBytes(9).toString('hex')}`;
const databaseUrls = (count) => rows(count, (index) => `${index},postgres://${login()}@db.acme.io/app`);

/** What it costs to say no. */
export async function limits(newSandbox) {
  const results = [];
  for (const [what, content] of [
    ['a line of 20 MB', () => Buffer.alloc(20e6, 'value, ')],
    ['a line of 200 MB', () => Buffer.alloc(200e6, 'value, ')],
    ['a million lines', () => rows(1e6, (index) => `${index},value`)],
  ]) {
    const { seconds, megabytes } = await blocked(newSandbox, content(), 'too large');
    results.push(
      { what: `Refusing ${what}: time`, value: seconds, unit: 's', limit: 2 },
      { what: `Refusing ${what}: peak memory`, value: megabytes, unit: 'MB', limit: 200 },
    );
  }
  const quarter = await blocked(newSandbox, databaseUrls(10_000), 'secret');
  const full = await blocked(newSandbox, databaseUrls(40_000), 'secret');
  return [
    ...results,
    {
      what: '40,000 secrets: time against a quarter of that',
      value: full.seconds / quarter.seconds,
      unit: '×',
      limit: LINEAR,
      note: `${quarter.seconds.toFixed(1)} → ${full.seconds.toFixed(1)} s, and a report of ${full.lines} lines`,
    },
  ];
}
