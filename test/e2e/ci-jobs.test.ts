import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { ONE_REVIEWER, PROJECT, project, reject, sandbox } from '../support/index.ts';
import { publish } from '../support/packs.ts';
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
# Under NODE_ENV=production, npm leaves out what the build needs unless it is asked for.
[ "$1" = ci ] && case "$*" in *--include=dev*) ;; *) exit 1 ;; esac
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

/** GitHub's expressions are near enough to JavaScript to be evaluated as that. */
function expressions(context) {
  const functions = {
    always: () => true,
    contains: (text, part) => text.includes(part),
    format: (text, value) => text.replace('{0}', value ?? ''),
  };
  const scope = { ...functions, ...context };
  const evaluate = (expression) =>
    new Function(...Object.keys(scope), `return ${expression.replace(/\.([\w-]+)/g, '?.["$1"]')} `)(
      ...Object.values(scope),
    );
  return { evaluate, expand: (text) => text.replace(/\$\{\{(.*?)\}\}/gs, (_, inner) => evaluate(inner) ?? '') };
}

const GITHUB_EXAMPLES = readdirSync(join(PROJECT, 'examples')).filter((name) => name.startsWith('github-'));

const reviewStep = (example) =>
  parse(source(`examples/${example}`)).jobs.review.steps.find(({ id }) => id === 'review');

/** The inputs that an example gives the action, for an event. */
function inputsOf(example, { name = 'pull_request', event = {}, vars = {}, secrets = {} }) {
  const { expand } = expressions({ github: { event_name: name, event }, vars, secrets });
  return Object.fromEntries(Object.entries(reviewStep(example).with).map(([key, value]) => [key, expand(value)]));
}

let jobs = 0;

/** Runs the action's steps in a new clone. */
async function runAction(
  { box, remote, base, head },
  { inputs = {}, event, name = 'pull_request', ref, from = 'org/app', jobEnv } = {},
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
  const { evaluate, expand } = expressions(context);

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
      ...jobEnv,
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
    expect(readdirSync(first.outputs.reports)).toHaveLength(3);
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

  const labelled = (name, login) => ({
    vars: { REVIEW_MAINTAINERS: 'author maintainer' },
    event: { action: 'labeled', label: { name }, sender: { login }, pull_request: { user: { login: 'author' } } },
  });
  const vars = { REVIEW_QUEUE_OVERRIDE: 'an outage' };

  test.for([
    [labelled('accept-waivers', 'maintainer'), 'true', ''],
    [labelled('accept-waivers', 'author'), 'false', ''],
    [labelled('review-override', 'maintainer'), 'false', 'maintainer set the label review-override'],
    [labelled('review-override', 'author'), 'false', ''],
    [labelled('review-override', 'main'), 'false', ''],
    [{ event: { action: 'synchronize' }, vars }, 'false', ''],
    [{ name: 'merge_group' }, 'true', ''],
    [{ name: 'merge_group', vars }, 'true', 'an outage'],
  ])('is told by the examples whom to believe: %j', ([job, waivers, override]) => {
    for (const example of ['github-workflow.yml', 'github-organisation.yml']) {
      expect(parse(source(`examples/${example}`)).on).toHaveProperty(job.name ?? 'pull_request');
      expect(inputsOf(example, job)).toMatchObject({ 'accept-waivers': waivers, override });
    }
  });

  test("runs the organisation's example in a merge queue: private pack, command, waiver and receipt", async () => {
    const scene = await pullRequest(WAIVERS);
    const { box, remote, base, head } = scene;
    const approve = JSON.stringify(['echo', JSON.stringify({ verdict: 'APPROVE', summary: 'Clean.', findings: [] })]);
    const pack = publish(box, {
      'policy.yaml': `reviewers: {migration-lint: {command: ${approve}}}\nrules: [{id: org, require: migration-lint}]`,
    });
    pack.git('tag', 'v1');
    await box.folder('home').run('ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', 'key');
    const secrets = { REVIEW_SIGNING_KEY: box.folder('home').read('key').trim() };
    const event = { merge_group: { base_sha: base, head_sha: head, base_ref: 'refs/heads/main' } };
    const job = { name: 'merge_group', event, secrets };
    // The address with the token in it becomes the pack's folder.
    const jobEnv = { ...reviewStep('github-organisation.yml').env, GIT_CONFIG_KEY_0: `url.${pack.path}.insteadOf` };
    const { all, outputs } = await runAction(scene, {
      ...job,
      jobEnv,
      inputs: inputsOf('github-organisation.yml', job),
    });
    expect(outputs.json, all).not.toBe('');
    expect(JSON.parse(readFileSync(outputs.json))).toMatchObject({
      passed_by: 'gate',
      stakeholder_results: { 'migration-lint': { status: 'APPROVED' }, quality: { status: 'REJECTED' } },
    });
    expect(remote.git('for-each-ref', 'refs/notes/review/')).not.toBe('');
    expect(readdirSync(join(outputs.reports, '..')).filter((name) => name.includes('key'))).toEqual([]);
    expect(JSON.stringify(box.calls())).not.toContain('PRIVATE KEY');
  });

  test('passes an outage on the record, given a reason', async () => {
    const scene = await pullRequest();
    scene.box.claude({ '*': { exit: 1, stdout: '' } });
    const { exitCode, summary } = await runAction(scene, { inputs: { override: 'the API is down' } });
    expect([exitCode, summary]).toEqual([0, expect.stringContaining('Overridden, on the record: the API is down')]);
  });

  test('has examples that may all fetch receipts, and may write only if they sign', () => {
    for (const name of GITHUB_EXAMPLES) {
      const { permissions, jobs } = parse(source(`examples/${name}`));
      const inputs = Object.assign({}, ...Object.values(jobs).flatMap(({ steps }) => steps.map((step) => step.with)));
      const needed = inputs['signing-key'] ? 'write' : 'read';
      expect([inputs['persist-credentials'], permissions.contents], name).toEqual([true, needed]);
    }
  });

  test.skipIf(lacks('actionlint'))('and its examples pass actionlint', async () => {
    const repo = sandbox().repository('lint');
    const localCopy = (name) => source(`examples/${name}`).replace(/uses: your-org\/\S+/, 'uses: ./');
    // actionlint reads only an action's metadata, so its steps are checked again as a workflow's.
    const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: 'string' }]));
    const asWorkflow = {
      on: { workflow_call: { inputs } },
      jobs: { all: { 'runs-on': 'ubuntu-latest', steps: action.runs.steps } },
    };
    const local = localCopy('github-workflow.yml');
    repo.write({
      'action.yml': source('action.yml'),
      ...Object.fromEntries(GITHUB_EXAMPLES.map((name) => [`.github/workflows/${name}`, localCopy(name)])),
      '.github/workflows/steps.yml': stringify(asWorkflow),
    });
    expect(await repo.run(findProgram('actionlint'))).toMatchObject({ exitCode: 0, all: '' });
    repo.write({ '.github/workflows/example.yml': local.replace('anthropic-api-key', 'key') });
    expect((await repo.run(findProgram('actionlint'))).all).toContain('input "key" is not defined');
  });
});

describe('the GitLab job', () => {
  const { review: job, workflow } = parse(source('examples/gitlab-ci.yml'));

  async function runJob({ box, remote, base, head }, labels = '', more = {}) {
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
      ...more,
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
    expect(JSON.parse(workspace.read(job.artifacts.reports.codequality))).toMatchObject([{ severity: 'blocker' }]);
    expect((await runJob(scene, 'bug,accept-waivers')).exitCode).toBe(0);
    expect(scene.box.called()).toEqual(['quality']);
  });

  test("honours the override label only in a maintainer's pipeline", async () => {
    const scene = await pullRequest();
    const by = (login) => runJob(scene, 'review-override', { REVIEW_MAINTAINERS: 'one two', GITLAB_USER_LOGIN: login });
    const [refused, passed] = [await by('author'), await by('two')];
    expect([refused.exitCode, passed.exitCode]).toEqual([1, 0]);
    for (const report of ['review.md', 'review.json', 'review.sarif', 'code-quality.json'])
      expect(passed.workspace.read(`review-report/${report}`)).toContain('two ran this with the label');
  });

  test("hands git the job's token for its own server alone", async () => {
    const box = sandbox();
    const [exports] = /^if \[ -n "\$\{CI_JOB_TOKEN.*?^fi$/ms.exec(job.script[0]);
    const env = { CI_JOB_TOKEN: 'dummy', CI_SERVER_URL: 'https://gitlab.example.com', GIT_TERMINAL_PROMPT: '0' };
    const offered = async (host) =>
      (
        await box
          .folder('home')
          .run('sh', '-c', `${exports}\ngit credential fill`, { env, input: `url=https://${host}/a\n` })
      ).stdout;
    expect(await offered('gitlab.example.com')).toContain('username=gitlab-ci-token\npassword=dummy');
    expect(await offered('example.com')).toBe('');
  });

  test("brings the project's other jobs into the pipeline that gates a merge request", () => {
    expect(workflow.rules[0]).toEqual(job.rules[0]);
    expect(workflow.rules.at(-1)).toEqual({ when: 'always' });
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
