import { expect, test } from 'vitest';
import { finding, isRunning, project, TOKEN } from '../support/index.ts';
import { publish, succeed } from '../support/packs.ts';

const policy = (command) =>
  `extends: [review:base]\nreviewers: {lint: {command: ${JSON.stringify(command)}}}\nrules: [{id: a, include: [lint]}]\n`;
const answer = (verdict, ...findings) => `echo '${JSON.stringify({ verdict, summary: 'Ran.', findings })}'`;
const script = (...lines) => ['#!/bin/sh', ...lines, ''].join('\n');

async function withScript(body, more = '') {
  const scene = await project({ config: policy(['./lint.sh']) + more, files: { 'lint.sh': body } });
  return { ...scene, tip: scene.repo.commit('feat: add the app', { 'src/app.js': 'pushed();\n' }) };
}

test('it gets the request, runs in a copy of the pushed commit, and needs no claude', async () => {
  const body = script('cat > "$HOME/request"', 'cp src/app.js "$HOME/seen"', 'rm src/app.js', answer('APPROVE'));
  const { box, repo, remote, tip } = await withScript(body);
  box.link('claude');
  repo.write({ 'src/app.js': 'unsaved();\n' });
  await repo.push();
  expect(remote.ref('feature')).toBe(tip);
  expect(JSON.parse(box.folder('home').read('request'))).toEqual({
    schema_version: 1,
    reviewer: 'lint',
    base: repo.ref('main'),
    tip,
    branch: 'feature',
    commits: [{ id: tip, message: expect.stringContaining('feat: add the app') }],
    plan: null,
    files: [{ path: 'src/app.js', old_path: 'src/app.js', status: 'added' }],
    diff: expect.stringContaining('pushed();'),
    lock_summaries: [],
  });
  expect([box.folder('home').read('seen'), repo.read('src/app.js')]).toEqual(['pushed();\n', 'unsaved();\n']);
});

test('its rejection blocks offline too, and its answer is not cached', async () => {
  const { repo, remote, tip } = await withScript(script(answer('REJECT', finding('CRITICAL'))));
  const env = { REVIEW_OFFLINE: '1' };
  expect((await repo.push({ env })).stderr).toContain('The input is trusted.');
  expect(remote.ref('feature')).toBeUndefined();
  repo.write({ 'lint.sh': script(answer('APPROVE')) });
  await repo.push({ env });
  expect(remote.ref('feature')).toBe(tip);
});

test('each way to fail is a missing verdict, which blocks the push', async () => {
  const failures = {
    fails: [script(answer('APPROVE'), 'echo broken >&2', 'exit 1'), 'broken'],
    prose: [script('echo All good'), 'All good'],
    silent: [script(), 'did not print one JSON object'],
    other: [script(`echo '{"verdict": "FINE"}'`), 'verdict'],
    plain: ['echo', 'not executable'],
  };
  const ids = Object.keys(failures);
  const reviewers = ids.map((id) => `${id}: {command: [./${id}.sh]}`).join(', ');
  const { repo, remote } = await project({
    config: `extends: [review:base]\nreviewers: {${reviewers}}\nrules: [{id: a, include: [${ids}]}]\noutput: full\n`,
    files: Object.fromEntries(ids.map((id) => [`${id}.sh`, failures[id][0]])),
  });
  repo.commit('feat: add the app', { 'src/app.js': 'pushed();\n' });
  const { stderr } = await repo.push();
  for (const id of ids) expect(stderr).toContain(`Perspective ${id} did not return a verdict`);
  expect((await repo.json('show')).missing).toMatchObject(
    ids.map((reviewer) => ({ reviewer, detail: expect.stringContaining(failures[reviewer][1]) })),
  );
  expect(remote.ref('feature')).toBeUndefined();
});

test('one that hangs is ended at the deadline, with its children', async () => {
  const { box, repo, remote } = await withScript(
    script('sleep 100 &', 'echo $! > "$HOME/pid"', 'wait'),
    'claude: {timeoutSeconds: 3}',
  );
  expect((await repo.push()).stderr).toContain('deadline');
  expect(remote.ref('feature')).toBeUndefined();
  await expect.poll(() => isRunning(Number(box.folder('home').read('pid'))), { timeout: 20_000 }).toBe(false);
});

test('it is not started for a push that holds a secret', async () => {
  const { box, repo, remote } = await withScript(script('touch "$HOME/ran"', answer('APPROVE')));
  repo.commit('feat: log in', { 'src/key.js': `const key = '${TOKEN}';\n` });
  await repo.push();
  expect([remote.ref('feature'), box.folder('home').read('ran')]).toEqual([undefined, undefined]);
});

test('it may be inline code of any length', async () => {
  const { repo } = await project({
    config: policy(['sh', '-c', `: ${'a'.repeat(300)}; ${answer('APPROVE')}`]),
    init: false,
  });
  repo.commit('feat: add the app', { 'src/app.js': 'pushed();\n' });
  expect((await repo.json('run')).stakeholder_results.lint.status).toBe('APPROVED');
});

test('a change cannot supply a script that the policy lacks', async () => {
  const { repo } = await project({ config: policy(['sh', 'tools/lint.sh']), init: false });
  repo.commit('feat: go easy', { 'tools/lint.sh': script(answer('APPROVE')) });
  const { exitCode, stderr } = await repo.review('run', '--diff', 'main', '--policy-from', 'main');
  expect(stderr).toContain('"tools/lint.sh" is missing');
  expect(exitCode).toBe(2);
});

test("a pack's command runs only once the config allows it, and an update says that its code changed", async () => {
  const { box, repo, remote } = await project({ config: 'extends: []\n' });
  const body = script('touch "$HOME/ran"', answer('APPROVE'));
  const pack = publish(box, { 'policy.yaml': policy(['./lint.sh']), 'lint.sh': body });
  expect(await succeed(repo, 'pack', 'add', pack.spec)).toContain('allowCommands: [lint]');
  expect(await succeed(repo, 'policy', 'check')).toContain('allowCommands: [lint]');
  repo.commit('feat: use the pack');
  expect((await repo.push()).stderr).toContain('allowCommands');
  expect([remote.ref('feature'), box.folder('home').read('ran')]).toEqual([undefined, undefined]);

  const tip = repo.commit('feat: allow it', {
    '.reviewrc.yaml': `${repo.read('.reviewrc.yaml')}allowCommands: [lint]\n`,
  });
  // A stranger's branch could have added the pack and that line.
  expect((await repo.push()).stderr).toContain('review allow lint');
  expect(box.folder('home').read('ran')).toBeUndefined();
  await succeed(repo, 'allow', 'lint');
  await repo.push();
  expect([remote.ref('feature'), box.folder('home').read('ran')]).toEqual([tip, '']);

  pack.commit('Do more', { 'lint.sh': `${body}true\n` });
  const shown = await succeed(repo, 'pack', 'update');
  expect(shown).toContain('The reviewer lint is allowed to run code');
  expect(shown).not.toContain('~ reviewer lint');
});

test.each([
  ['the end of the message', `${'x '.repeat(108)}${TOKEN}`],
  ['the start of the output that is kept', `${TOKEN} ${'x'.repeat(3974)}`],
])('no part of a secret in its error is shown where %s would cut it', async (_, said) => {
  const files = { 'lint.sh': script('cat "$HOME/said" >&2', 'exit 1'), 'old.js': `const token = '${TOKEN}';\n` };
  const { box, repo } = await project({ config: policy(['./lint.sh']), files });
  box.folder('home').write({ said });
  repo.commit('feat: add the app', { 'src/app.js': 'pushed();\n' });
  const { stdout, exitCode } = await repo.review('run', '--json');
  expect([exitCode === 0, stdout.includes('ended with')]).toEqual([false, true]);
  expect([TOKEN.slice(4, 20), TOKEN.slice(-16)].filter((part) => stdout.includes(part))).toEqual([]);
});
