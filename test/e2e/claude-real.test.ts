import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { finding, project } from '../support/index.ts';
import { prose, toolUse, useRealClaude, verdict } from '../support/mock-api.ts';
import { causes, panelOf, source } from '../support/panel.ts';

const CHANGE = { 'src/app.js': 'query("SELECT * FROM users WHERE id = " + id);\n' };

test('the real CLI refuses a push from inside Claude Code, and passes it once it is mended', async () => {
  const { box, repo, remote } = await project();
  box.env.CLAUDECODE = '1';
  const injection = finding('CRITICAL', { description: 'id reaches the query unescaped.' });
  const { requests } = await useRealClaude(box, ({ who, raw }) => {
    const open = /id ([0-9a-f]{8}): CRITICAL/.exec(raw);
    if (open) return verdict({ resolved: [open[1]] });
    return verdict(who === 'security' ? { verdict: 'REJECT', findings: [injection] } : {});
  });
  repo.commit('feat: find users', CHANGE);
  const { stderr } = await repo.push();
  expect(stderr).toContain('id reaches the query unescaped.');
  expect(stderr).toContain('Security: REJECT (1 finding)');
  expect(remote.ref('feature')).toBeUndefined();
  expect(requests.filter(({ system }) => system.includes(`+${CHANGE['src/app.js']}`))).toHaveLength(6);

  repo.commit('fix: bind the id', { 'src/app.js': 'query("SELECT * FROM users WHERE id = ?", [id]);\n' });
  await repo.push();
  expect(remote.ref('feature')).toBe(repo.ref('feature'));
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
});

test("the real CLI's failures get their causes", async () => {
  const tooLong = {
    status: 400,
    type: 'invalid_request_error',
    message: 'prompt is too long: 2000000 tokens > 1000000',
  };
  const rows = {
    prose: [prose('{"verdict": "APPROVE", "summary": "Fine.", "findings": []}'), 'unparsable'],
    empty: [[], 'unparsable'],
    invalid: [verdict({ verdict: 'LGTM' }), 'unparsable'],
    unknown: [{ status: 404, type: 'not_found_error' }, 'model'],
    limited: [{ status: 429, type: 'rate_limit_error' }, 'rate-limit'],
    overloaded: [{ status: 529, type: 'overloaded_error' }, 'api-error'],
    long: [tooLong, 'too-large'],
    huge: [{ status: 413, type: 'request_too_large' }, 'too-large'],
    refusal: [{ content: prose('No.'), stopReason: 'refusal' }, 'refusal'],
    endless: [{ content: prose('And'), stopReason: 'max_tokens' }, 'too-large'],
    wandering: [toolUse('Glob', { pattern: '*' }), 'max-turns'],
  };
  const { box, repo } = await project({ config: panelOf(Object.keys(rows)) });
  await useRealClaude(box, ({ who }) => rows[who][0]);
  repo.commit('feat: find users', CHANGE);
  const run = await repo.json('run');
  expect(causes(run)).toEqual(Object.fromEntries(Object.entries(rows).map(([id, [, cause]]) => [id, cause])));
  expect(run.exitCode).toBe(1);
});

test.each([
  ['no key', undefined, (box) => Object.assign(box.env, { ANTHROPIC_API_KEY: undefined }), 'is not logged in'],
  ['a bad key', { status: 401, type: 'authentication_error', message: 'invalid x-api-key' }, null, 'is not logged in'],
  [
    'no credit',
    { status: 400, type: 'invalid_request_error', message: 'Your credit balance is too low to access the API.' },
    null,
    'out of credit',
  ],
])('with %s the real CLI gives one message for all reviewers', async (_, answer, arrange, said) => {
  const { box, repo, remote } = await project({ config: panelOf(['one', 'two']) });
  await useRealClaude(box, () => answer);
  repo.commit('feat: find users', CHANGE);
  arrange?.(box);
  const { stderr } = await repo.push();
  expect(stderr.match(/Cause:.*/g)).toEqual([expect.stringContaining(said)]);
  expect(remote.ref('feature')).toBeUndefined();
});

test('an API that never answers ends at the deadline, and leaves no file', async () => {
  const { box, repo, remote } = await project({ config: panelOf(['one'], 'claude: {timeoutSeconds: 3}\n') });
  await useRealClaude(box, () => 'hang');
  repo.commit('feat: find users', CHANGE);
  expect((await repo.push()).stderr).toContain('no answer within 3 s');
  expect(remote.ref('feature')).toBeUndefined();
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
});

test('six reviewers of 2,000 lines bill at most 35% of six uncached calls', async () => {
  const { box, repo } = await project();
  const { requests } = await useRealClaude(box, () => verdict(), { latencyMs: 500 });
  repo.commit('feat: load items', { 'src/app.js': source(2000) });
  const { forecast } = await repo.json('explain');
  const { usage } = await repo.json('run');

  expect(requests).toHaveLength(6);
  expect(new Set(requests.map(({ body }) => JSON.stringify([body.tools, body.system]))).size).toBe(1);
  const sum = (name) => requests.reduce((total, request) => total + request.usage[name], 0);
  const [plain, written, read] = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'].map(sum);
  // The API charges a quarter more for a write to its cache, and at most a tenth for a read.
  expect((plain + written * 1.25 + read * 0.1) / (plain + written + read)).toBeLessThanOrEqual(0.35);
  expect(usage).toMatchObject({ calls: 6, input_tokens: plain, cache_write_tokens: written, cache_read_tokens: read });
  expect(usage.cost_usd).toBeGreaterThan(0);
  expect(Math.abs(forecast.estimated_tokens / (plain + written + read) - 1)).toBeLessThan(0.1);
});
