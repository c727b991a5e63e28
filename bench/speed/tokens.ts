import { useRealClaude, verdict } from '../../test/support/mock-api.ts';
import { sourceFile } from './measure.ts';

/** The API's prices for input, as multiples of the plain one. */
const PRICE = { cacheWrite: 1.25, cacheRead: 0.1 };

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The real CLI reviews a 2,000-line change and then a one-line fix of it, against a mock that models the prompt cache. */
export async function tokens(newSandbox) {
  const { box, repo } = await newSandbox().project();
  const finding = {
    severity: 'CRITICAL',
    file: 'src/f0.ts',
    line: 2,
    description: 'The sum starts at the wrong value.',
    recommendation: 'Start at 1.',
  };
  const answer = ({ who, raw }) => {
    const open = [...raw.matchAll(/id ([0-9a-f]{8}):/g)].map(([, id]) => id);
    return who === 'quality' && open.length === 0
      ? verdict({ verdict: 'REJECT', findings: [finding] })
      : verdict({ resolved: open });
  };
  // The delay stands for the time to the first token, in which calls that start together all miss the cache.
  const { requests } = await useRealClaude(box, answer, { latencyMs: 1500 });
  repo.commit(
    'feat: add totals',
    Object.fromEntries([0, 1, 2, 3].map((index) => [`src/f${index}.ts`, sourceFile(index, 500)])),
  );
  const rejected = await repo.push();
  const first = requests.splice(0);
  repo.commit('fix: start at one', { 'src/f0.ts': sourceFile(0, 500).replace('b, 0)', 'b, 1)') });
  const accepted = await repo.push();
  if (rejected.exitCode !== 1 || accepted.exitCode !== 0 || first.length !== 6)
    throw new Error(rejected.all + accepted.all);

  const input = (write, read) =>
    sum(
      first.map(
        ({ usage }) =>
          usage.input_tokens + usage.cache_creation_input_tokens * write + usage.cache_read_input_tokens * read,
      ),
    );
  const bytes = (some) => sum(some.map(({ raw }) => Buffer.byteLength(raw)));
  const ownBytes = (some) =>
    sum(some.map(({ system, body }) => Buffer.byteLength(system + JSON.stringify(body.messages[0]))));
  return [
    {
      what: 'input billed for six reviewers, of six uncached calls',
      value: (100 * input(PRICE.cacheWrite, PRICE.cacheRead)) / input(1, 1),
      unit: '%',
      limit: 35,
    },
    {
      what: "prompt bytes of a one-line fix, of the first round's",
      value: (100 * ownBytes(requests)) / ownBytes(first),
      unit: '%',
      limit: 15,
    },
    {
      what: "the same, in whole requests with the CLI's tool definitions",
      value: (100 * bytes(requests)) / bytes(first),
      unit: '%',
    },
  ];
}
