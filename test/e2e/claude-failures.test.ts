import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EXECUTABLE, isRunning, ONE_REVIEWER, project, reject } from '../support/index.ts';
import { causes, panelOf } from '../support/panel.ts';

const APPROVAL = { verdict: 'APPROVE', summary: 'Fine.', findings: [] };
const CHANGE = { 'src/app.js': 'run();\n' };
const PATIENCE = { timeout: 60_000 };

const apiError = (status, result, more) => ({
  exit: 1,
  result: { is_error: true, api_error_status: status, terminal_reason: 'api_error', result, ...more },
});
const ended = (subtype, exit = 1) => ({ exit, result: { is_error: true, subtype, result: null, errors: ['no'] } });

/** How the CLI ends, the cause that it is given, and how many calls it is worth. */
const FAILURES = {
  prose: [{ result: { result: JSON.stringify(APPROVAL) } }, 'unparsable', 2],
  empty: [{ result: { result: '' } }, 'unparsable', 2],
  silent: [{ stdout: '' }, 'unparsable', 2],
  'cut-off': [{ stdout: '{"type":"result","is_error":false,"structured_output":{"verd' }, 'unparsable', 2],
  'schema-retries': [ended('error_max_structured_output_retries'), 'unparsable', 2],
  'unknown-verdict': [{ reply: { verdict: 'LGTM' } }, 'unparsable', 2],
  'unknown-severity': [reject({ severity: 'BLOCKER' }), 'unparsable', 2],
  forbidden: [apiError(403, 'API Error: 403'), 'model', 1],
  'no-such-model': [apiError(404, 'API Error: 404'), 'model', 1],
  limited: [apiError(429, 'API Error: Request rejected (429)'), 'rate-limit', 2],
  broken: [apiError(500, 'API Error: 500'), 'api-error', 2],
  overloaded: [apiError(529, 'API Error: 529'), 'api-error', 2],
  'long-prompt': [apiError(400, 'Prompt is too long', { terminal_reason: 'prompt_too_long' }), 'too-large', 1],
  'long-stdin': [apiError(null, 'Prompt is too long', { terminal_reason: 'blocking_limit' }), 'too-large', 1],
  'long-request': [apiError(413, 'Request too large', { terminal_reason: 'image_error' }), 'too-large', 1],
  'long-reply': [apiError(null, 'The response exceeded the 128000 output token maximum'), 'too-large', 1],
  refused: [apiError(null, 'Unable to connect to API (ECONNREFUSED)'), 'network', 2],
  'timed-out': [apiError(null, 'Request timed out'), 'network', 2],
  refusal: [apiError(null, 'Unable to respond', { stop_reason: 'refusal' }), 'refusal', 1],
  turns: [ended('error_max_turns'), 'max-turns', 1],
  spent: [ended('error_max_budget_usd'), 'budget', 1],
  interrupted: [ended('error_during_execution', 0), 'crash', 2],
  terminated: [{ stdout: '', exit: 143 }, 'crash', 2],
  killed: [{ signal: 'SIGKILL' }, 'crash', 2],
  'bad-input': [{ stdout: '', stderr: 'Error: Input must be provided', exit: 1 }, 'crash', 2],
  'approves-and-fails': [{ exit: 1 }, 'crash', 2],
  'approves-in-error': [{ result: { is_error: true, structured_output: APPROVAL } }, 'crash', 2],
  'approves-unsure': [{ result: { is_error: null, structured_output: APPROVAL } }, 'unparsable', 2],
};

const FOR_EVERYONE = {
  'no key': [apiError(null, 'Not logged in · Please run /login'), 'claude auth login'],
  'a bad key': [apiError(401, 'Invalid API key · Fix external API key'), 'claude auth login'],
  'a 401 that the CLI keeps retrying': [
    { events: [{ type: 'system', subtype: 'api_retry', error_status: 401 }], hang: true },
    'claude auth login',
  ],
  'no credit': [apiError(400, 'Credit balance is too low'), 'Add credit'],
  'an unknown flag': [{ stdout: '', stderr: "error: unknown option '--safe-mode'", exit: 1 }, 'claude update'],
};

async function changed(config) {
  const world = await project({ config });
  world.repo.commit('feat: run', CHANGE);
  return world;
}

const column = (index) => Object.fromEntries(Object.entries(FAILURES).map(([id, row]) => [id, row[index]]));
const processesOf = (box) => box.calls().flatMap(({ pid, child }) => (child ? [pid, child] : [pid]));

test('each way to fail is a missing verdict with its cause, retried once where that can help', async () => {
  const { box, repo } = await changed(panelOf(Object.keys(FAILURES)));
  box.claude(column(0));
  const run = await repo.json('run');
  expect(causes(run)).toEqual(column(1));
  expect(run).toMatchObject({ exitCode: 1, action_required: 'user_decision', coverage: { reviewed: [] } });
  expect(Object.fromEntries(Object.keys(FAILURES).map((id) => [id, box.calls(id).length]))).toEqual(column(2));
  expect(run.missing.filter(({ detail, remedy }) => !detail || !remedy)).toEqual([]);
});

test('no mix of failing replies and approvals gets a push through the default gate', async () => {
  const { box, repo, remote } = await changed('extends: [review:default]\n');
  const { selected } = await repo.json('explain');
  const failing = fc.constantFrom(
    ...[...Object.values(FAILURES), ...Object.values(FOR_EVERYONE)]
      .filter(([step, cause]) => !step.hang && cause !== 'rate-limit')
      .map(([step]) => step),
  );
  const any = fc.oneof(fc.constant({}), fc.constant({ reply: { verdict: 'SKIP' } }), failing);
  const mixes = fc.array(any, { minLength: 6, maxLength: 6 });
  let round = 0;
  await fc.assert(
    fc.asyncProperty(mixes, fc.constantFrom(...selected), failing, async (steps, unlucky, failure) => {
      repo.commit('feat: run more', { 'src/app.js': `run(${round++});\n` });
      box.claude({ ...Object.fromEntries(selected.map((id, index) => [id, steps[index]])), [unlucky]: failure });
      expect((await repo.push()).stderr).toContain(`Perspective ${unlucky} did not return a verdict`);
      expect(remote.ref('feature')).toBeUndefined();
    }),
    { seed: 3, numRuns: 6, endOnFailure: true },
  );
});

test.each([
  ['the retry succeeds', [{ signal: 'SIGKILL' }, {}]],
  [
    'other output comes first, and the result ends without a line break',
    { stdout: `Update!\n${JSON.stringify({ type: 'result', is_error: false, structured_output: APPROVAL })}` },
  ],
  ['it leaves a child behind', { child: true }],
])('a verdict counts when %s', async (_, quality) => {
  const { box, repo, remote } = await changed(ONE_REVIEWER);
  box.claude({ quality });
  await repo.push();
  expect(remote.ref('feature')).toBe(repo.ref('feature'));
  await expect.poll(() => processesOf(box).filter(isRunning), PATIENCE).toEqual([]);
});

test.each(Object.entries(FOR_EVERYONE))('%s stops every reviewer, with one message', async (_, [step, remedy]) => {
  const { box, repo, remote } = await changed(panelOf(['first', 'slow', 'queued'], 'claude: {concurrency: 2}\n'));
  box.claude({ first: step, '*': { hang: true } });
  const { stderr } = await repo.push();
  expect(remote.ref('feature')).toBeUndefined();
  expect(stderr.match(/did not return a verdict/g)).toHaveLength(3);
  expect(stderr.match(/Remedy:.*/g)).toEqual([expect.stringContaining(remedy)]);
  expect([box.calls('first').length, box.calls('queued').length]).toEqual([1, 0]);
});

test.each([
  ['is not installed', (box) => box.link('claude'), '`claude` is not on PATH'],
  ['is too old', (box) => box.claude({ version: '2.1.99' }), 'it is 2.1.99, and 2.1.314 or later is needed'],
  ['is not where REVIEW_CLAUDE says', (box) => Object.assign(box.env, { REVIEW_CLAUDE: '/no/such' }), '/no/such'],
])('a claude that %s gives one message', async (_, arrange, said) => {
  const { box, repo, remote } = await changed(panelOf(['one', 'two']));
  arrange(box);
  const { stderr } = await repo.push();
  expect(remote.ref('feature')).toBeUndefined();
  expect(stderr.match(/Cause:.*/g)).toEqual([expect.stringContaining(said)]);
  expect(box.calls()).toEqual([]);
});

test.each([
  ['a time-out', 'claude: {timeoutSeconds: 6}\n', undefined, 1],
  ['Ctrl-C', '', 'SIGINT', 130],
  ['SIGTERM', '', 'SIGTERM', 143],
])('%s leaves nothing behind, and only the unfinished reviewer runs again', async (_, more, signal, status) => {
  const { box, repo, remote } = await changed(panelOf(['quick', 'slow'], more));
  box.claude({ slow: { hang: true, child: true } });
  const running = repo.run(process.execPath, EXECUTABLE, 'run');
  const isKept = async () => (await repo.json('explain')).forecast.reviewers.quick.cached;
  await expect.poll(async () => box.calls().length === 2 && (await isKept()), PATIENCE).toBe(true);
  if (signal) running.kill(signal);
  const { exitCode, all } = await running;
  expect([exitCode, all.includes('no answer within 6 s')]).toEqual([status, !signal]);
  await expect.poll(() => processesOf(box).filter(isRunning), PATIENCE).toEqual([]);
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
  const kept = readdirSync(`${repo.path}/.git/review`, { recursive: true });
  expect(kept.filter((path) => /scratch|busy-|claims\/|\.tmp$/.test(path))).toEqual([]);

  box.claude({});
  await repo.push();
  expect(box.called()).toEqual(['slow']);
  expect(remote.ref('feature')).toBe(repo.ref('feature'));
});

test("neither git's location nor a surrounding Claude Code session reaches a reviewer", async () => {
  const { box, repo, remote } = await changed(ONE_REVIEWER);
  const env = {
    GIT_DIR: `${repo.path}/.git`,
    GIT_WORK_TREE: repo.path,
    GIT_INDEX_FILE: `${repo.path}/.git/index`,
    CLAUDECODE: '1',
    CLAUDE_CODE_SIMPLE: '1',
    CLAUDE_CODE_EFFORT_LEVEL: 'max',
  };
  await repo.push({ env: { ...env, ANTHROPIC_MODEL: 'kept' } });
  expect(remote.ref('feature')).toBe(repo.ref('feature'));
  const [call] = box.calls();
  expect(Object.keys(call.env).filter((name) => name in env)).toEqual([]);
  expect(call.env.ANTHROPIC_MODEL).toBe('kept');
});
