import { toolPath } from '../../test/support/tools.ts';
import { manyFiles, measurePush, sourceFile, time, timePush, timeReview, useInstantClaude } from './measure.ts';

const WARM_UP = 5;
const ROUNDS = 31;
const LEFTHOOK = `pre-push:\n  parallel: true\n  commands:\n${[1, 2, 3, 4].map((n) => `    call${n}:\n      run: echo review | claude -p\n`).join('')}`;

let edits = 0;

function commitThreeFiles(repo) {
  edits++;
  repo.commit(
    `feat: change ${edits}`,
    Object.fromEntries(['a', 'b', 'c'].map((name) => [`src/${name}.ts`, sourceFile(`${name}${edits}`, 20)])),
  );
}

/** Averages all but the fastest and slowest tenth. On a shared machine times fall into two groups, and a median jumps between them. */
function typical(times) {
  const tenth = Math.floor(times.length / 10);
  const kept = times.toSorted((a, b) => a - b).slice(tenth, -tenth);
  return kept.reduce((sum, each) => sum + each) / kept.length;
}

/** Every scenario takes its turn in each round, so that a busy moment slows them all alike. */
export async function overhead(newSandbox) {
  async function scene(options) {
    const box = newSandbox();
    useInstantClaude(box);
    return (await box.project(options)).repo;
  }
  const [bare, lefthook, small, large] = [
    await scene({ init: false }),
    await scene({ init: false, files: { 'lefthook.yml': LEFTHOOK } }),
    await scene(),
    await scene({ files: manyFiles(20_000, 60, 'lib') }),
  ];
  time(lefthook, toolPath('lefthook'), ['install']);
  const push = (repo, calls) => () => {
    commitThreeFiles(repo);
    return timePush(repo, calls);
  };
  const scenarios = {
    bare: push(bare),
    lefthook: push(lefthook),
    six: push(small, 6),
    newBranch() {
      small.git('checkout', '--quiet', '-b', `branch-${edits}`);
      return push(small, 6)();
    },
    explain() {
      commitThreeFiles(small);
      return timeReview(small, 'explain').ms;
    },
    cached() {
      timeReview(small, 'run');
      return timePush(small, 0);
    },
    large: push(large, 6),
  };
  const samples = Object.fromEntries(['node', ...Object.keys(scenarios)].map((name) => [name, []]));
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const [name, run] of Object.entries(scenarios)) {
      // Every ratio rests on Node's start, which varies the most. So it is timed before each scenario.
      const [node, ms] = [time(bare, process.execPath, ['-e', '0']).ms, run()];
      if (round < 0) continue;
      samples.node.push(node);
      samples[name].push(ms);
    }
  }

  const ms = (name) => typical(samples[name]);
  const ratio = (what, name, limit) => ({
    what,
    value: ms(name) / ms('node'),
    unit: '× node',
    limit,
    note: `${ms(name).toFixed(0)} ms`,
  });
  commitThreeFiles(small);
  return [
    { what: 'node -e 0', value: ms('node'), unit: 'ms' },
    ratio('git push with no hook', 'bare'),
    ratio('git push, lefthook with four bare calls', 'lefthook'),
    ratio('git push, six reviewers', 'six', 7),
    ratio('git push of a new branch, six reviewers', 'newBranch', 7),
    ratio('git push, cached', 'cached', 4.5),
    ratio('review explain', 'explain', 4.5),
    {
      what: 'added by a 20,000-file repository',
      value: (ms('large') - ms('six')) / ms('node'),
      unit: '× node',
      limit: 6,
      note: `${(ms('large') - ms('six')).toFixed(0)} ms`,
    },
    { what: 'peak memory of review', value: measurePush(small).megabytes, unit: 'MB', limit: 150 },
  ];
}
