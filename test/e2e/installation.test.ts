import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { publint } from 'publint';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { expectBlocked, expectPassed, HOOK, succeeds, uninitialised } from '../support/gated.ts';
import { PROJECT, reject } from '../support/index.ts';
import { Sandbox } from '../support/sandbox.ts';
import { findProgram } from '../support/tools.ts';

const TIMEOUT = { timeout: 600_000 };
const CHECKERS = [
  '@biomejs/biome',
  '@microsoft/jest-sarif',
  '@xterm/headless',
  'ajv',
  'ajv-draft-04',
  'ajv-formats',
  'execa',
  'fast-check',
  'knip',
  'publint',
  'tsx',
  'typescript',
  'vitest',
];

const inProject = (program, ...args) => execFileSync(program, args, { cwd: PROJECT, encoding: 'utf8' }).trim();

// All that npm needs to reach its registry and its cache. Nothing else gets these.
const NPM_SETTINGS = {
  npm_config_registry: inProject('npm', 'config', 'get', 'registry'),
  npm_config_cache: inProject('npm', 'config', 'get', 'cache'),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => /^(NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i.test(name)),
  ),
};

function npm(folder, ...args) {
  folder.sandbox.link('npm', findProgram('npm'));
  return succeeds(folder.run('npm', ...args, { env: NPM_SETTINGS }));
}

const localLinks = (markdown) => markdown.match(/(?<=\]\()(?!https?:)[^)#\s]+/g) ?? [];

const origin = new Sandbox();
const source = origin.repository('source');
const from = { 'a git URL': `git+file://${source.path}` };
let cleanInstall;

beforeAll(async () => {
  // With files that are not added yet, as the tracked ones may already import them.
  const files = inProject('git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const name of files.filter((each) => each && existsSync(join(PROJECT, each))))
    cpSync(join(PROJECT, name), join(source.path, name));
  source.commit('chore: copy');
  cleanInstall = await npm(source, 'ci', '--foreground-scripts');
  from['a tarball'] = join(source.path, (await npm(source, 'pack', '--silent')).stdout);
  // Each install from git fetches the devDependencies again, and these large ones only check the project.
  await npm(source, 'uninstall', '--package-lock-only', '--ignore-scripts', ...CHECKERS);
  source.commit('chore: leave out the checkers');
}, TIMEOUT.timeout);

afterAll(() => origin.remove());

describe('this project', () => {
  test('npm ci builds it and installs no hook', async () => {
    expect(readdirSync(join(source.path, '.git/hooks')).filter((name) => !name.endsWith('.sample'))).toEqual([]);
    expect(JSON.parse(source.read('package.json'))).not.toHaveProperty('simple-git-hooks');
    // An npm that does not know allowScripts runs that script, and shows its output only with --foreground-scripts.
    if ((await source.run('npm', 'install-scripts', '--help')).exitCode === 0)
      expect(cleanInstall.all).not.toContain('[ERROR]');
    expect(source.git('ls-files', 'dist')).toBe('');
    expect(source.read('dist/review.cjs')).toMatch(/^#!/);
  });

  test('the tarball holds what runs, the manual and all that it links to, and publint has nothing to say', async () => {
    const unpacked = origin.folder('unpacked');
    const { stdout } = await succeeds(unpacked.run('tar', '-xvzf', from['a tarball']));
    const SHIPPED =
      /^package\/(dist\/.*\.(cjs|cts|json|txt)$|(policies|docs|examples|plugin|\.claude-plugin)\/|package\.json|LICENSE|README|\.reviewrc\.example)/;
    const names = stdout.split('\n');
    expect(names.filter((name) => !SHIPPED.test(name))).toEqual([]);
    const linked = names
      .filter((name) => /^package\/(README|docs\/.*)\.md$/.test(name))
      .flatMap((page) => localLinks(unpacked.read(page)).map((link) => join(dirname(page), link)));
    expect(stdout).toMatch(/package\/plugin\/\.claude-plugin\/plugin\.json/);
    expect(linked).toContain('package/docs/blocked-push.svg');
    expect(linked.filter((name) => !existsSync(join(unpacked.path, name)))).toEqual([]);
    expect((await publint({ pkgDir: join(unpacked.path, 'package'), pack: false })).messages).toEqual([]);
  });
});

const HOST = `import { explain, run, type RunResult } from 'stakeholder-review';

const globals = () =>
  JSON.stringify([process.cwd(), process.env, Reflect.ownKeys(globalThis).map(String), process.eventNames().map(String)]);
const before = globals();
const [cwd = '', other = ''] = process.argv.slice(2);
const explained = await explain({ cwd });
const results: RunResult[] = await Promise.all([run({ cwd }), run({ cwd: other, diff: 'main', env: process.env })]);
const refusal = await run({ cwd, diff: 'no-such-ref' }).catch((error: Error) => error.message);
const abort = await run({ cwd, signal: AbortSignal.abort('stop') }).catch((reason) => reason);
const names = Object.keys(await import('stakeholder-review')).filter((name) => name !== 'default');
const after = globals();
console.log(JSON.stringify({ explained, results, refusal, abort, names, before, after }));
// @ts-expect-error: there is no such option.
void (() => run({ cwd, colour: true }));
`;

test('the library of the tarball is typed, prints nothing, and gives what --json prints', TIMEOUT, async () => {
  const { box, repo, remote } = await uninitialised();
  repo.commit('feat: run', { 'src/app.js': 'evil();\n' });
  const other = box.clone(remote, 'other');
  other.git('checkout', '-b', 'fine');
  other.commit('feat: fine', { 'src/app.js': 'fine();\n' });
  box.claude({ quality: [{ ifSees: 'evil', ...reject() }, {}] });
  const { exitCode: _, ...explained } = await repo.json('explain');

  const host = box.folder('host');
  host.write({ 'package.json': '{"type": "module"}\n', 'host.ts': HOST });
  await npm(host, 'install', from['a tarball']);
  const types = ['--types', 'node', '--typeRoots', join(PROJECT, 'node_modules/@types')];
  const tsc = join(PROJECT, 'node_modules/.bin/tsc');
  await succeeds(host.run(tsc, '--strict', '--module', 'nodenext', '--target', 'es2022', ...types, 'host.ts'));
  const { stdout, stderr } = await succeeds(host.run('node', 'host.js', repo.path, other.path));

  const seen = JSON.parse(stdout);
  expect([stderr, seen.after]).toEqual(['', seen.before]);
  expect(seen).toMatchObject({ explained, abort: 'stop', names: ['explain', 'run'] });
  expect(seen.refusal).toContain('no-such-ref');
  expect(seen.results.map(({ review_status }) => review_status)).toEqual(['REJECTED', 'APPROVED']);
  expect(await repo.json('show')).toEqual({ ...seen.results[0], exitCode: 0 });
});

async function sceneWithoutReview(files) {
  const scene = await uninitialised(files);
  scene.box.link('review');
  return scene;
}

describe.each(['a tarball', 'a git URL'])('from %s', (kind) => {
  test('as a devDependency it gates pushes, and those of a teammate who installs', TIMEOUT, async () => {
    const scene = await sceneWithoutReview({ 'package.json': '{"name": "app"}\n', '.gitignore': 'node_modules\n' });
    const { box, repo, remote } = scene;
    repo.write({ '.npmrc': 'allow-git=root\n' });
    await npm(repo, 'install', '--save-dev', from[kind]);
    expect(repo.read(HOOK)).toBeUndefined();
    await succeeds(repo.run('node_modules/.bin/review', 'init'));
    await expectBlocked(scene);
    await expectPassed(scene);

    const teammate = box.clone(remote, 'a teammate', '--branch', 'feature');
    await npm(teammate, 'ci', '--omit=dev');
    expect(teammate.read(HOOK)).toBeUndefined();
    await npm(teammate, 'ci');
    expect(teammate.git('status', '--porcelain')).toBe('');
    await expectBlocked({ box, repo: teammate, remote });

    teammate.git('worktree', 'add', '--quiet', '--detach', '../without packages');
    await expectBlocked({ box, repo: box.folder('without packages'), remote });
  });

  test('globally it gates pushes, also after a second install', TIMEOUT, async () => {
    const scene = await sceneWithoutReview();
    const prefix = scene.box.folder('my prefix').path;
    const install = (...flags) =>
      npm(scene.box.folder('home'), 'install', '--global', '--allow-git=all', '--prefix', prefix, ...flags, from[kind]);
    await install();
    await succeeds(scene.repo.run(join(prefix, 'bin/review'), 'init'));
    await expectBlocked(scene);
    await install('--allow-scripts=stakeholder-review');
    await expectPassed(scene);
  });
});
