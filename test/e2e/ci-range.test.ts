import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ONE_REVIEWER, project } from '../support/index.ts';

const ZEROS = '0'.repeat(40);

/** main is start, m1, m2. feature leaves it at start with f1, f2. The runner has their merge checked out. */
async function history(...cloneFlags) {
  const { box, repo, remote } = await project({ config: ONE_REVIEWER, init: false });
  const add = (name) => repo.commit(`feat: ${name}`, { [`${name}.js`]: `${name}();\n` });
  const at = { start: repo.ref('main'), f1: add('f1'), f2: add('f2') };
  repo.git('checkout', '--quiet', 'main');
  Object.assign(at, { m1: add('m1'), m2: add('m2') });
  repo.git('checkout', '--quiet', '-b', 'merge');
  repo.git('merge', '--quiet', '--no-edit', 'feature');
  at.merge = repo.ref('merge');
  repo.git('push', '--quiet', 'origin', 'main', 'feature', 'merge');
  return { box, at, runner: box.clone(remote, 'runner', '--branch', 'merge', ...cloneFlags) };
}

function gitHub(box, event, ref = 'refs/pull/1/merge') {
  box.folder('.').write({ 'event.json': JSON.stringify({ repository: { default_branch: 'main' }, ...event }) });
  return { GITHUB_ACTIONS: 'true', GITHUB_EVENT_PATH: join(box.path, 'event.json'), GITHUB_REF: ref };
}
const pull = (box, at) =>
  gitHub(box, { pull_request: { base: { ref: 'main', sha: at.start }, head: { ref: 'feature', sha: at.f2 } } });

const gitLab = (source, sha, more) => ({
  GITLAB_CI: 'true',
  CI_DEFAULT_BRANCH: 'main',
  CI_PIPELINE_SOURCE: source,
  CI_COMMIT_SHA: sha,
  CI_COMMIT_BEFORE_SHA: ZEROS,
  ...more,
});
const mergeRequest = (at, sha, sourceSha) =>
  gitLab('merge_request_event', sha, {
    CI_MERGE_REQUEST_DIFF_BASE_SHA: at.start,
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main',
    CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: 'feature',
    CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: sourceSha,
  });

const BRANCH = ['f1.js', 'f2.js'];

test.each([
  ['a GitHub pull request', pull, BRANCH, 'main'],
  [
    'a GitHub merge queue',
    (box, at) => gitHub(box, { merge_group: { base_sha: at.m2, base_ref: 'refs/heads/main', head_sha: at.merge } }),
    BRANCH,
    'main',
  ],
  [
    'a GitHub push to main',
    (box, at) => gitHub(box, { before: at.m1, after: at.m2 }, 'refs/heads/main'),
    ['m2.js'],
    'main',
  ],
  // Or a rejected push would turn green with any commit after it.
  [
    'a second GitHub push to a branch',
    (box, at) => gitHub(box, { before: at.f1, after: at.f2 }, 'refs/heads/feature'),
    BRANCH,
    'feature',
  ],
  ['a GitHub tag', (box, at) => gitHub(box, { before: ZEROS, after: at.f2 }, 'refs/tags/v1'), BRANCH, 'refs/tags/v1'],
  ['a GitLab merge request', (_, at) => mergeRequest(at, at.f2, ''), BRANCH, 'main'],
  ['GitLab merged results', (_, at) => mergeRequest(at, at.merge, at.f2), BRANCH, 'main'],
  [
    'a GitLab push to main',
    (_, at) => gitLab('push', at.m2, { CI_COMMIT_BRANCH: 'main', CI_COMMIT_BEFORE_SHA: at.m1 }),
    ['m2.js'],
    'main',
  ],
  ['a new GitLab branch', (_, at) => gitLab('push', at.f2, { CI_COMMIT_BRANCH: 'feature' }), BRANCH, 'feature'],
])('%s is reviewed exactly, though a tag is named like the base', async (_, job, files, destination) => {
  const { box, at, runner } = await history();
  runner.git('tag', 'origin/main', at.f2);
  expect(await runner.json('run', { env: job(box, at) })).toMatchObject({
    exitCode: 0,
    coverage: { reviewed: files },
    range: { destination },
  });
});

test("what a pull request merged from the base is not its own, though the event's base is older", async () => {
  const { box, at, runner } = await history();
  const { coverage } = await runner.json('run', { env: pull(box, { ...at, f2: at.merge }) });
  expect(coverage.reviewed).toEqual(BRANCH);
});

test.each([
  ['GitHub', (box) => gitHub(box, { schedule: '0 0 * * *' }, 'refs/heads/main')],
  ['GitLab', (_, at) => gitLab('schedule', at.m2, { CI_COMMIT_BRANCH: 'main' })],
])('a scheduled job on %s asks for a range, and does not pay for the whole history', async (_, job) => {
  const { box, at, runner } = await history();
  const env = job(box, at);
  expect(await runner.review('run', { env })).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--diff') });
  expect(box.called()).toEqual([]);
  expect((await runner.json('run', '--diff', `${at.m1}..${at.m2}`, { env })).coverage.reviewed).toEqual(['m2.js']);
});

describe('a shallow clone', () => {
  test.each([
    ['without the head', ['--depth=1'], pull, []],
    ['without the base branch', ['--depth=3'], pull, ['--policy-from', 'origin/main']],
    ['without the merge base', ['--depth=1', '--no-single-branch'], pull, []],
    ['on GitLab', ['--depth=2'], (_, at) => mergeRequest(at, at.merge, at.f2), []],
    // There is a merge base here, but the branch's side of the merge is cut short.
    ['cut within the range', ['--depth=2', '--no-single-branch'], () => ({}), ['--diff', 'origin/main..HEAD']],
  ])('%s says how to deepen it', async (_, cloneFlags, job, flags) => {
    const { box, at, runner } = await history(...cloneFlags);
    const { exitCode, stderr } = await runner.review('run', ...flags, { env: job(box, at) });
    expect([exitCode, box.called()]).toEqual([2, []]);
    expect(stderr).toMatch(/shallow.*fetch-depth: 0.*GIT_DEPTH: 0/);
  });

  test('that holds the whole range is enough', async () => {
    const { box, at, runner } = await history('--depth=2', '--no-single-branch');
    const env = gitHub(box, { before: at.m1, after: at.m2 }, 'refs/heads/main');
    expect((await runner.json('run', { env })).coverage.reviewed).toEqual(['m2.js']);
  });
});

test('an event that is not JSON is an error', async () => {
  const { box, at, runner } = await history();
  const env = pull(box, at);
  box.folder('.').write({ 'event.json': '{' });
  expect(await runner.review('run', { env })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('event.json'),
  });
});
