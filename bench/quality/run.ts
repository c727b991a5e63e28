import { appendFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { loadCases, rolesOf } from './cases.ts';
import { formatSummary, scoreCase, summarize } from './score.ts';

const USAGE = `Usage: npm run bench:quality -- [options] [part of a case name...]

Reviews each case with your claude, which costs money or quota.

  --list            name the cases and call no model
  --model <name>    use this model, not the default policy's
  --reports <file>  save each case's full report, one JSON line a case`;

const REVIEW = fileURLToPath(new URL('../../dist/review.cjs', import.meta.url));

// An inherited GIT_DIR would aim git at the caller's repository, and an override would skew the gate.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(GIT_|REVIEW_(OVERRIDE|OFFLINE)$)/.test(name)),
);

async function buildRepository(cwd, testCase, model) {
  const gitEnv = { ...env, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Robin Hale', '-c', 'user.email=robin@example.com'];
  const git = (...args) => execa('git', [...identity, ...args], { cwd, env: gitEnv, extendEnv: false });
  const commit = async (files, message) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
    await git('add', '--all', '--force');
    await git('commit', '--message', message);
    return (await git('rev-parse', 'HEAD')).stdout;
  };

  const files = { ...testCase.base };
  if (testCase.plan) files['PLAN.md'] = testCase.plan;
  if (model) files['.reviewrc.yaml'] = stringify({ claude: { model } });
  await git('init', '--initial-branch=main');
  const base = await commit(files, 'Start the project');
  await git('switch', '--create', 'work');
  return `${base}..${await commit(testCase.change, testCase.message)}`;
}

async function reviewCase(testCase, model, cancelSignal) {
  // A case's name tells its defect, so it stays out of the folder and branch names.
  const cwd = mkdtempSync(join(tmpdir(), 'project-'));
  try {
    const args = ['run', '--diff', await buildRepository(cwd, testCase, model), '--json', '--fresh'];
    const roles = rolesOf(testCase);
    if (roles.length > 0) args.push('--with', roles.join(','));
    if (testCase.plan) args.push('--plan', 'PLAN.md');
    const options = { cwd, env, extendEnv: false, stdin: 'ignore', reject: false, cancelSignal };
    const run = await execa(process.execPath, [REVIEW, ...args], options);
    if (cancelSignal.aborted) throw new Error('interrupted');
    if (![0, 1].includes(run.exitCode) || !run.stdout) throw new Error(run.stderr || 'review printed no report');
    return { report: JSON.parse(run.stdout), seconds: run.durationMs / 1000 };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

async function scoreAll(cases, { model, reports }) {
  const interrupt = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort());
  if (reports) writeFileSync(reports, '');
  const scores = [];
  // One case at a time: its reviewers already run at once, and overlapping cases would distort the times.
  for (const testCase of cases) {
    console.error(`[${scores.length + 1}/${cases.length}] ${testCase.name}`);
    try {
      const { report, seconds } = await reviewCase(testCase, model, interrupt.signal);
      if (reports) appendFileSync(reports, `${JSON.stringify({ case: testCase.name, report })}\n`);
      scores.push(scoreCase(testCase, report, seconds));
    } catch (error) {
      throw new Error(`${testCase.name}: ${error.message}\nNo figures, as they would leave this case out.`);
    }
  }
  return scores;
}

async function main() {
  const { values, positionals: filters } = parseArgs({
    allowPositionals: true,
    options: {
      help: { type: 'boolean', short: 'h' },
      list: { type: 'boolean' },
      model: { type: 'string' },
      reports: { type: 'string' },
    },
  });
  if (values.help) return USAGE;
  const all = loadCases();
  const unknown = filters.find((filter) => !all.some(({ name }) => name.includes(filter)));
  if (unknown) throw new Error(`No case has "${unknown}" in its name. See --list.`);
  const cases = all.filter(({ name }) => filters.length === 0 || filters.some((filter) => name.includes(filter)));
  if (values.list) return cases.map(({ name }) => name).join('\n');
  if (!existsSync(REVIEW)) throw new Error('There is no executable to measure. Run `npm run build` first.');
  return formatSummary(summarize(await scoreAll(cases, values)));
}

try {
  console.log(await main());
} catch (error) {
  console.error(`ERROR: ${error.message}`);
  process.exitCode = 2;
}
