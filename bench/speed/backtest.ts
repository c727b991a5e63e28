import { execFileSync } from 'node:child_process';
import { median, sourceFile, timeReview } from './measure.ts';

const COMMITS = 2000;
const FILES = 50;
const CASES = 10;

/**
 * A history that is slow to mine. Every third commit is a fix, but all except the oldest change lines of two
 * commits, so each must be blamed and passed over before the cases are found.
 */
function history() {
  const files = Array.from({ length: FILES }, (_, index) => sourceFile(index, 200).split('\n'));
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const commit = (index, message, changed) =>
    `commit refs/heads/history\ncommitter Bench <bench@example.com> ${1e9 + index} +0000\n${data(message)}${changed
      .map((file) => `M 100644 inline src/f${file}.ts\n${data(files[file].join('\n'))}`)
      .join('')}`;
  const commits = [commit(0, 'chore: start', [...files.keys()])];
  for (let index = 1; index < COMMITS; index++) {
    const [round, step] = [Math.floor((index - 1) / 3), (index - 1) % 3];
    const [file, first] = [round % FILES, Math.floor(round / FILES) * 12];
    const fixed = round < CASES ? [first] : [first, first + 5];
    for (const line of [[first], [first + 5], fixed][step]) files[file][line] = `const step${line} = ${index};`;
    commits.push(commit(index, `${step === 2 ? 'fix' : 'feat'}: change ${index}`, [file]));
  }
  return commits.join('');
}

export async function backtest(newSandbox) {
  const { repo } = await newSandbox().project({ init: false });
  execFileSync('git', ['fast-import', '--quiet'], { cwd: repo.path, env: repo.sandbox.env, input: history() });
  repo.git('symbolic-ref', 'HEAD', 'refs/heads/history');
  const runs = [1, 2, 3].map(() => timeReview(repo, 'backtest', '--dry-run', '--json'));
  const { commits, cases } = JSON.parse(runs[0].stdout);
  if (commits !== COMMITS || cases.length !== 2 * CASES)
    throw new Error(`Mined ${cases.length} of ${commits} commits.`);
  const seconds = median(runs.map(({ ms }) => ms)) / 1000;
  return [{ what: 'backtest --dry-run of 2,000 commits, a third of them fixes', value: seconds, unit: 's', limit: 30 }];
}
