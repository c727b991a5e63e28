import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { ONE_REVIEWER, PROJECT, project, reject, sandbox } from '../support/index.ts';
import { findProgram, lacks } from '../support/tools.ts';

const source = (name) => readFileSync(join(PROJECT, name), 'utf8');
const action = parse(source('action.yml'));
const WAIVERS = { '.reviewrc.waivers.yaml': 'waivers: [{file: src/app.js, quote: "handle(input);", reason: fine}]\n' };

/** A pull request that is rejected, and that switches the review off in its own config. */
async function pullRequest(files = {}) {
  const { box, repo, remote } = await project({ config: ONE_REVIEWER, init: false });
  const base = repo.ref('main');
  const head = repo.commit('feat: add app', {
    'src/app.js': 'handle(input);\n',
    '.reviewrc.yaml': 'verify: none\n',
    ...files,
  });
  repo.git('push', '--quiet', 'origin', 'feature', 'feature:refs/pull/1/head');
  box.claude({ '*': reject() });
  return { box, repo, remote, base, head };
}

/** Plays the runner's cache: folders go to the sandbox and come back. */
function copyAll(paths, from, to) {
  for (const path of paths.filter((each) => existsSync(from(each)))) cpSync(from(path), to(path), { recursive: true });
}

/** An `npm` that installs nothing, and leaves the stand-in where Claude Code would be. */
function fakeInstall(box) {
  box.program(
    'npm',
    `echo "$PWD" >> "$HOME/npm-folders"
[ "$1" = install ] || exit 0
mkdir -p node_modules/.bin node_modules/@anthropic-ai/claude-code
: > node_modules/@anthropic-ai/claude-code/install.cjs
cp "$HOME/claude" node_modules/.bin/claude`,
  );
  const home = box.folder('home');
  if (home.read('claude')) return box.folder('tool');
  home.write({ claude: box.folder('bin').read('claude') });
  box.link('claude');
  const tool = box.repository('tool');
  symlinkSync(join(PROJECT, 'dist'), join(tool.path, 'dist'));
  tool.commit('tool', { 'scripts/build.js': '' });
  return tool;
}

let jobs = 0;

/** Runs the action's steps in a new clone. Their expressions are near enough to JavaScript to be evaluated as that. */
async function runAction(
  { box, remote, base, head },
  { inputs = {}, event, name = 'pull_request', ref, from = 'org/app' } = {},
) {
  const id = ++jobs;
  const tool = fakeInstall(box);
  const workspace = box.clone(remote, `job-${id}`);
  const temporary = box.folder(`temp-${id}`);
  const pull = {
    number: 1,
    base: { ref: 'main', sha: base },
    head: { ref: 'feature', sha: head, repo: { full_name: from } },
  };
  const payload = { repository: { default_branch: 'main' }, ...(event ?? { pull_request: pull }) };
  temporary.write({ 'event.json': JSON.stringify(payload) });
  const defaults = Object.fromEntries(Object.entries(action.inputs).map(([key, input]) => [key, input.default]));
  const steps = {};
  const context = {
    steps,
    inputs: { ...defaults, ...inputs },
    github: { event: payload, event_name: name, repository: 'org/app' },
  };
  const evaluate = (expression) =>
    new Function('always', ...Object.keys(context), `return ${expression.replace(/\.([\w-]+)/g, '?.["$1"]')} `)(
      () => true,
      ...Object.values(context),
    );
  const expand = (text) => text.replace(/\$\{\{(.*?)\}\}/g, (_, expression) => evaluate(expression) ?? '');

  let last = { exitCode: 0 };
  for (const step of action.runs.steps) {
    const isDue =
      (last.exitCode === 0 || step.if?.includes('always()')) && evaluate(step.if?.replace(" != ''", '') ?? 'true');
    if (!isDue) continue;
    steps[step.id] = { outcome: 'success', outputs: {} };
    if (step.uses) {
      const ends = [(path) => path, (path) => path.replace(workspace.path, join(box.path, 'cache'))];
      copyAll(expand(step.with.path).trim().split('\n'), ...(step.uses.includes('/save@') ? ends : ends.reverse()));
      continue;
    }
    temporary.write({ output: '' });
    const env = {
      GITHUB_ACTIONS: 'true',
      GITHUB_ACTION_PATH: tool.path,
      GITHUB_REF: ref ?? 'refs/pull/1/merge',
      GITHUB_RUN_ID: String(id),
      GITHUB_EVENT_PATH: join(temporary.path, 'event.json'),
      GITHUB_OUTPUT: join(temporary.path, 'output'),
      GITHUB_STEP_SUMMARY: join(temporary.path, 'summary'),
      RUNNER_TEMP: temporary.path,
      ...Object.fromEntries(Object.entries(step.env).map(([key, value]) => [key, expand(value)])),
    };
    last = await workspace.run('bash', '--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run, { env });
    steps[step.id].outputs = Object.fromEntries(
      temporary
        .read('output')
        .split('\n')
        .map((line) => line.split('=')),
    );
  }
  const outputs = Object.fromEntries(Object.entries(action.outputs).map(([key, { value }]) => [key, expand(value)]));
  return { ...last, outputs, workspace, summary: temporary.read('summary') };
}

describe('the GitHub action', () => {
  test("fails a pull request by its base's policy, with every report, and keeps the verdict", async () => {
    const scene = await pullRequest();
    const first = await runAction(scene, { inputs: { 'anthropic-api-key': 'from-input' } });
    expect(first).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('::error file=src/app.js') });
    expect(JSON.parse(readFileSync(first.outputs.json)).review_status).toBe('REJECTED');
    expect(JSON.parse(readFileSync(first.outputs.sarif)).runs[0].results).toHaveLength(1);
    expect(readFileSync(first.outputs.markdown, 'utf8')).toBe(first.summary);
    expect(scene.box.folder('home').read('npm-folders')).not.toContain(first.workspace.path);
    expect((await runAction(scene)).exitCode).toBe(1);
    expect(scene.box.calls().map(({ env }) => env.ANTHROPIC_API_KEY)).toEqual(['from-input']);
  });

  test.each([
    ['it is off', { inputs: { cache: 'false' } }],
    ['a fork could have written it', { from: 'stranger/app' }],
  ])('restores no cache when %s', async (_, job) => {
    const scene = await pullRequest();
    scene.box.claude({});
    expect((await runAction(scene)).exitCode).toBe(0);
    scene.box.claude({ '*': reject() });
    expect((await runAction(scene, job)).exitCode).toBe(1);
  });

  test("accepts waivers only when told to, and fetches a fork's commit without checking it out", async () => {
    const scene = await pullRequest(WAIVERS);
    scene.remote.git('branch', '-D', 'feature');
    const job = { name: 'pull_request_target', from: 'stranger/app' };
    expect((await runAction(scene, job)).exitCode).toBe(1);
    const { exitCode, workspace } = await runAction(scene, { ...job, inputs: { 'accept-waivers': 'true' } });
    expect([exitCode, workspace.read('src/app.js')]).toEqual([0, undefined]);
  });

  test('judges a push to the default branch by the policy before it', async () => {
    const scene = await pullRequest();
    scene.repo.git('push', '--quiet', 'origin', 'feature:main');
    const job = { name: 'push', ref: 'refs/heads/main', event: { before: scene.base, after: scene.head } };
    expect((await runAction(scene, job)).exitCode).toBe(1);
  });

  test('passes packs one a line, and runs no input as shell', async () => {
    const scene = await pullRequest();
    const pack = scene.box.folder('a pack $(touch ran)');
    pack.write({ 'policy.yaml': 'extends: [review:base]\nrules: [{id: org, require: [legal]}]\n' });
    await runAction(scene, { inputs: { 'require-pack': `review:base\n${pack.path}\n` } });
    expect(scene.box.called()).toEqual(['legal', 'quality']);
    const failed = await runAction(scene, { inputs: { 'policy-from': '"; touch ran; "' } });
    expect([failed.exitCode, failed.outputs.sarif, failed.workspace.read('ran')]).toEqual([2, '', undefined]);
    expect(action.runs.steps.filter(({ run }) => run?.includes('${{'))).toEqual([]);
  });

  test.skipIf(lacks('actionlint'))('and its example pass actionlint', async () => {
    const repo = sandbox().repository('lint');
    const example = source('examples/github-workflow.yml');
    // actionlint reads only an action's metadata, so its steps are checked again as a workflow's.
    const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: 'string' }]));
    const asWorkflow = {
      on: { workflow_call: { inputs } },
      jobs: { all: { 'runs-on': 'ubuntu-latest', steps: action.runs.steps } },
    };
    const local = example.replace(/your-org\/\S+/, './');
    repo.write({
      'action.yml': source('action.yml'),
      '.github/workflows/example.yml': local,
      '.github/workflows/steps.yml': stringify(asWorkflow),
    });
    expect(await repo.run(findProgram('actionlint'))).toMatchObject({ exitCode: 0, all: '' });
    repo.write({ '.github/workflows/example.yml': local.replace('anthropic-api-key', 'key') });
    expect((await repo.run(findProgram('actionlint'))).all).toContain('input "key" is not defined');
  });
});

describe('the GitLab job', () => {
  const { review: job } = parse(source('examples/gitlab-ci.yml'));

  async function runJob({ box, remote, base, head }, labels = '') {
    const id = ++jobs;
    const tool = fakeInstall(box);
    const workspace = box.clone(remote, `job-${id}`, '--single-branch', '--branch', 'feature');
    const ends = [(path) => join(box.path, 'cache', path), (path) => join(workspace.path, path)];
    copyAll(job.cache.paths, ...ends);
    const env = {
      ...job.variables,
      REVIEW_SOURCE: tool.path,
      GITLAB_CI: 'true',
      CI_JOB_ID: String(id),
      CI_PROJECT_DIR: workspace.path,
      CI_COMMIT_SHA: head,
      CI_MERGE_REQUEST_DIFF_BASE_SHA: base,
      CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: 'feature',
      CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main',
      CI_MERGE_REQUEST_LABELS: labels,
    };
    const result = await workspace.run('sh', '-ec', [...job.before_script, ...job.script].join('\n'), { env });
    if (result.exitCode === 0 || job.cache.when === 'always') copyAll(job.cache.paths, ...ends.reverse());
    return { ...result, workspace };
  }

  test('fails a merge request, keeps the verdict, and accepts waivers by the exact label', async () => {
    const scene = await pullRequest(WAIVERS);
    const { exitCode, workspace } = await runJob(scene, 'never-accept-waivers');
    expect(exitCode).toBe(1);
    expect(workspace.read('review-report/review.md')).toContain('New waiver');
    expect(JSON.parse(workspace.read('review-report/review.sarif')).runs[0].results).toHaveLength(1);
    expect((await runJob(scene, 'bug,accept-waivers')).exitCode).toBe(0);
    expect(scene.box.called()).toEqual(['quality']);
  });

  test('caches only folders that git refuses to check out', async () => {
    const { repo, head } = await pullRequest();
    const blob = repo.git('rev-parse', `${head}:README.md`);
    const stages = async (path) =>
      (await repo.run('git', 'update-index', '--add', '--cacheinfo', `100644,${blob},${path}/x.json`)).exitCode === 0;
    expect(await stages('.review-cache')).toBe(true);
    for (const path of job.cache.paths) expect(await stages(path), path).toBe(false);
  });
});
