import { createHash, generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ONE_REVIEWER, reject, TOKEN } from '../support/index.ts';
import { pushed, pushScene, unreviewedPush } from '../support/pushes.ts';

const LINE = `const token = '${TOKEN}';\n`;
const UTF16 = Buffer.from(`\uFEFF${LINE}`, 'utf16le');
const UTF32 = Buffer.from(Uint32Array.from(`\uFEFF${LINE}`, (each) => each.codePointAt(0)).buffer);
const PASSWORD = TOKEN.slice(-20);
const pem = () => generateKeyPairSync('ec', { namedCurve: 'P-384' }).privateKey.export({ type: 'sec1', format: 'pem' });

/** Nothing printed, stored or sent may hold the value, in any encoding. */
function expectNoLeak({ box, repo }, printed, value = TOKEN) {
  const store = join(repo.path, '.git/review');
  const stored = readdirSync(store, { recursive: true })
    .map((name) => [name, join(store, name)])
    .filter(([, path]) => statSync(path).isFile())
    .map(([name, path]) => [name, readFileSync(path, 'latin1').replaceAll('\0', '')]);
  const places = [['printed', printed], ['sent', JSON.stringify(box.calls()).replaceAll('\\u0000', '')], ...stored];
  expect(places.filter(([, text]) => text.includes(value)).map(([name]) => name)).toEqual([]);
}

async function expectBlocked(scene, place, value) {
  const { box, repo, remote } = scene;
  const before = remote.ref('feature');
  const { all } = await repo.push();
  expect(all).toContain('This looks like a secret');
  expect(all).toContain(place);
  expect([remote.ref('feature'), box.calls()]).toEqual([before, []]);
  expectNoLeak(scene, all, value);
}

describe('a secret blocks the push, and nothing is sent', () => {
  const inCommits =
    (...steps) =>
    (repo) => {
      for (const files of steps) repo.commit('feat: step', files);
    };
  const binaryCode = Buffer.concat([Buffer.alloc(200), Buffer.from(`\n${LINE}`)]);

  it.each([
    ['added and removed again', inCommits({ 'a.js': LINE }, { 'a.js': null }), 'a.js:1'],
    ['in ignored files', inCommits({ 'dist/a.min.js': LINE }), 'dist/a.min.js:1'],
    ['in UTF-16', inCommits({ 'a.txt': UTF16 }, {}), 'a.txt:1'],
    ['in code that looks binary', inCommits({ 'a.js': binaryCode }, {}), 'a.js:2'],
    ['behind an attribute', inCommits({ '.gitattributes': '* binary\n', 'a.txt': LINE }, { 'a.txt': '' }), 'a.txt:1'],
    ['in a commit message', (repo) => repo.commit(`feat: a\n\nUse ${TOKEN}`, { 'a.js': '' }), '(commit message):3'],
    [
      'in an untracked plan',
      (repo) => [repo.commit('feat: a', { 'a.js': '' }), repo.write({ 'PLAN.md': LINE })],
      'PLAN.md:1',
    ],
  ])('%s', async (_, arrange, place) => {
    const scene = await pushScene();
    arrange(scene.repo);
    await expectBlocked(scene, place);
  });

  it('as a value in a .env file', async () => {
    const scene = await pushScene();
    scene.repo.commit('feat: settings', { '.env': `PORT=80\nDB_PASSWORD=${PASSWORD}\n` });
    await expectBlocked(scene, '.env:2', PASSWORD);
  });

  it.each([
    ['on a commit that the remote has', 'git tag -a v1 -m "$1"'],
    ['on a new commit', 'git commit -q --allow-empty -m step; git tag -a v1 -m "$1"'],
    ['that another tag points at', 'git tag -a inner -m "$1"; git tag -a v1 -m Release inner'],
  ])('in the message of a tag %s', async (_, script) => {
    const scene = await pushScene();
    scene.repo.sh(`git tag -a v0 -m Clean; ${script}`, `Release\n\nUse ${TOKEN}`);
    const { all } = await scene.repo.push('origin', 'v0', 'v1');
    expect(all).toContain('(tag message):3');
    expect(all).toContain('git tag -f -a');
    expect((await scene.repo.review('show')).all).toContain('(tag message):3');
    expect([scene.remote.ref('refs/tags/v1'), scene.box.calls()]).toEqual([undefined, []]);
    expectNoLeak(scene, all);
  });

  it('inside a merge, though not one that the merge brings from the remote', async () => {
    const scene = await pushScene();
    const { repo } = scene;
    repo.commit('feat: old', { 'old.js': LINE.replace('k3', 'k4') });
    unreviewedPush(repo, 'HEAD:main');
    repo.git('reset', '--quiet', '--hard', 'main');
    repo.commit('feat: a', { 'a.js': 'a\n' });
    repo.git('merge', '--no-commit', 'origin/main');
    repo.commit('Merge main', { 'a.js': `a\n${LINE}` });
    repo.commit('fix: tidy', { 'a.js': 'a\n' });
    await expectBlocked(scene, 'a.js:2');
    expect((await repo.json('run')).aggregated_concerns.critical.map(({ file }) => file)).toEqual(['a.js']);
  });

  it('as a key that replaces another under the same header', async () => {
    const scene = await pushScene({ files: { 'tls.pem': pem() } });
    const key = pem();
    scene.repo.commit('chore: rotate', { 'tls.pem': key });
    await expectBlocked(scene, 'tls.pem:1', key.split('\n')[1]);
  });

  it('as a value that replaces another under the same name', async () => {
    const [before, after] = ['a', 'b'].map((seed) => createHash('sha256').update(seed).digest('base64').slice(0, 40));
    const setting = (value) => `- name: AWS_SECRET_ACCESS_KEY\n  value: ${value}\n`;
    const scene = await pushScene({ files: { 'pod.yaml': setting(before) } });
    scene.repo.commit('chore: rotate', { 'pod.yaml': setting(after) });
    await expectBlocked(scene, 'pod.yaml:2', after);
  });

  it.each([
    ['verify: none', `${ONE_REVIEWER}verify: none`],
    ['a rule that picks nobody', 'extends: [review:base]\nrules: [{id: nobody, only: []}]'],
  ])('in a long history over the limit, under %s', async (_, config) => {
    const scene = await pushScene({ config: `${config}\nlimits: {maxLines: 1}\n` });
    const { repo } = scene;
    await repo.run('sh', '-c', 'for i in $(seq 51); do git commit -q --allow-empty -m step; done');
    repo.commit('feat: a', { 'a.js': `${LINE}more\n` });
    repo.commit('feat: b', { 'a.js': 'one\ntwo\n' });
    await expectBlocked(scene, 'a.js:1');
  });
});

it.each(['low', 'high'])('a refusal for size under trust: %s scans no line, and leaks no value', async (trust) => {
  const scene = await pushScene({ config: `extends: [review:default]\ntrust: ${trust}\nlimits: {maxLines: 1}\n` });
  const { box, repo, remote } = scene;
  repo.commit(`feat: auth by ${TOKEN}`, { 'src/a.js': `eval('${TOKEN}');\nmore();\n` });
  const { all } = await repo.push();
  expect(all).toContain('not scanned for secrets');
  expect([remote.ref('feature'), box.calls()]).toEqual([undefined, []]);
  expectNoLeak(scene, all + (await repo.review('run', '--json')).all);
  // The refusal offers this way on, so it must scan.
  expect((await repo.review('run', '--offline')).all).toContain('This looks like a secret');
});

it('thousands of secrets make a short report, and the JSON lists each', async () => {
  const { repo } = await pushScene();
  const row = (_, index) => `${['mysql://app', `k3Jd8sLq${index}`].join(':')}@db.acme.io/app\n`;
  repo.commit('feat: import', { 'users.csv': Array.from({ length: 2000 }, row).join('') });
  const { all } = await repo.review('run');
  expect(all).toContain('And 1,995 more possible secrets, in users.csv.');
  expect(all.split('\n').length).toBeLessThan(100);
  const { critical } = (await repo.json('show')).aggregated_concerns;
  expect([critical.length, critical.at(-1).line]).toEqual([2000, 2000]);
});

it('no format of the report shows the value', async () => {
  const scene = await pushScene();
  scene.repo.commit(`feat: auth by ${TOKEN}`, { 'a.js': `eval('${TOKEN}');\n` });
  const formats = ['json', 'sarif', 'markdown', 'github'].map((format) => ['run', '--format', format]);
  for (const args of [...formats, ['explain', '--all', '--json'], ['show']]) {
    const { all } = await scene.repo.review(...args);
    expect(all).toContain('secret');
    expectNoLeak(scene, all);
  }
});

it.each([
  [
    'a secret at the point where a long line is cut',
    'a.js',
    `connect('${'-'.repeat(60)}', '${TOKEN}');`,
    TOKEN.slice(0, 16),
  ],
  ['a value in a .env file', '.env', 'connect=db-77.corp', 'db-77'],
])('the line for which a reviewer was picked is quoted without %s', async (_, file, line, value) => {
  const config = 'rules: [{id: db, when: {lines: {match: [connect]}}, require: [legal]}]\n';
  const scene = await pushScene({ config });
  scene.repo.commit('feat: connect', { [file]: `${line}\n` });
  for (const args of [['explain'], ['run', '--json']]) {
    const { all } = await scene.repo.review(...args);
    expect(all).toContain(`${file}:1 adds connect`);
    expectNoLeak(scene, all, value);
  }
});

it('a line of a .env file is not quoted under the new name of that file either', async () => {
  const config = 'rules: [{id: db, when: {lines: {match: [connect]}}, require: [legal]}]\n';
  const kept = 'FIRST_NAME=one\nSECOND_NAME=two\nTHIRD_NAME=three\n';
  const { repo } = await pushScene({ config, files: { '.env': `${kept}connect=db-77.corp\n` } });
  repo.commit('feat: move', { '.env': null, 'settings.conf': kept });
  expect((await repo.review('explain')).all).toContain('settings.conf:4 removes connect=[masked:');
});

it('after an override the review goes on, with the value masked in the prompt, the view and the reply', async () => {
  const scene = await pushScene();
  const { box, repo, remote } = scene;
  const tip = repo.commit(`feat: use ${TOKEN}`, { 'a.js': LINE, 'b.txt': UTF16, 'dist/c.js': LINE, 'd.txt': UTF32 });
  box.claude({
    '*': reject({ file: 'a.js', description: `It holds ${TOKEN}.` }),
    read: ['a.js', 'b.txt', 'dist/c.js'],
  });
  await repo.push();
  const { all } = await repo.push({ env: { REVIEW_OVERRIDE: 'a test fixture' } });
  expect(remote.ref('feature')).toBe(tip);
  expect(box.calls()[0].system).toContain("+const token = '[masked:");
  expect(box.calls()[0].files['dist/c.js']).toContain('[masked:');
  expectNoLeak(scene, all);
});

describe('an override lifts only a secret that a run has shown', () => {
  const env = { REVIEW_OVERRIDE: 'API is down' };

  it('so the first push shows it and blocks, and so does a later one with another secret', async () => {
    const scene = await pushScene();
    const { box, repo, remote } = scene;
    const tip = repo.commit('feat: a', { 'a.js': LINE });
    // Neither of these shows the secret to anybody.
    await repo.review('explain');
    await repo.review('hook', 'post-commit');
    await expect.poll(async () => (await repo.json('log')).runs.length, { timeout: 60_000 }).toBe(1);
    const { all } = await repo.push({ env });
    expect(all).toMatch(/a\.js:1.*The override does not lift a secret/s);
    expect([remote.ref('feature'), box.calls()]).toEqual([undefined, []]);
    expectNoLeak(scene, all);
    await pushed(repo, { env });
    repo.commit('feat: b', { 'b.js': LINE.replace('k3', 'k4') });
    expect((await repo.push({ env })).all).toContain('b.js:1');
    expect(remote.ref('feature')).toBe(tip);
  });

  it('which a ref behind a blocked one was not', async () => {
    const { repo, remote } = await pushScene();
    repo.commit('feat: a', { 'a.js': LINE });
    repo.git('checkout', '--quiet', '-b', 'other', 'main');
    repo.commit('feat: b', { 'b.js': LINE.replace('k3', 'k4') });
    const { all } = await repo.push('origin', 'feature', 'other');
    const unseen = all.includes('a.js:1') ? 'other' : 'feature';
    await repo.push('origin', unseen, { env });
    expect(remote.ref(unseen)).toBeUndefined();
  });

  it('or, in the new clone of a CI job, one whose mask is in the reason', async () => {
    const { repo } = await pushScene();
    repo.commit('feat: a', { 'a.js': LINE });
    const job = (reason) => repo.json('run', '--policy-from', 'main', '--diff', 'main..HEAD', '--override', reason);
    const first = await job('API is down');
    expect([first.exitCode, first.passed_by]).toEqual([1, null]);
    rmSync(join(repo.path, '.git/review'), { recursive: true });
    const [mask] = /\[masked:\w+\]/.exec(first.notices.join());
    expect(await job(`${mask} is a dead key`)).toMatchObject({ exitCode: 0, passed_by: 'override' });
  });
});

describe('an old secret in an untouched file blocks nobody, and is masked', () => {
  const database = Buffer.concat([Buffer.alloc(200), Buffer.from(TOKEN.replace('k3', 'k4')), Buffer.alloc(9)]);
  const files = {
    'old.js': LINE,
    'old.db': database,
    'prod.env': `HOST=inner-host\nDB_PASSWORD=${PASSWORD}x\n`,
    'compose.yaml': `password: ${PASSWORD}x\nport: 1\n`,
  };
  const read = Object.keys(files);

  it('in the copy, the diff and the context, push after push, whatever became of what the scan remembers', async () => {
    const config = `${ONE_REVIEWER}reviewers: {quality: {context: [compose.yaml, prod.env]}}\n`;
    const scene = await pushScene({ config, files });
    const { box, repo } = scene;
    const steps = [{}, {}, { '.git/review/secrets/clean': 'damaged', '.git/review/secrets/free': '' }];
    for (const [round, damage] of steps.entries()) {
      repo.commit('feat: port', { ...damage, 'compose.yaml': files['compose.yaml'].replace('1\n', `8${round}\n`) });
      box.claude({ read });
      const { all, exitCode } = await repo.push();
      expect(exitCode, all).toBe(0);
      for (const text of Object.values(box.calls()[0].files)) expect(text).toContain('[masked:');
      for (const value of [PASSWORD, 'inner-host']) expectNoLeak(scene, all, value);
    }
  });

  it('also in the message of a commit that is reviewed twice, after one that had no secret', async () => {
    const scene = await pushScene();
    const { box, repo } = scene;
    repo.commit('feat: a', { 'a.js': 'a\n' });
    await pushed(repo);
    repo.commit('feat: settings', { '.env': `DB_PASSWORD=${PASSWORD}\n` });
    unreviewedPush(repo, 'HEAD');
    repo.commit(`feat: log in with ${PASSWORD}`, { 'a.js': 'b\n' });
    for (const _ of [1, 2]) {
      box.claude({});
      const { all } = await repo.review('run', '--fresh');
      expect(box.calls()[0].system).toContain('log in with [masked:');
      expectNoLeak(scene, all, PASSWORD);
    }
  });

  it('also in a file that was clean until another gave its value away', async () => {
    const scene = await pushScene({ files: { 'old.js': LINE.replace(PASSWORD, 'Q'.repeat(20)), 'a.txt': PASSWORD } });
    const { box, repo } = scene;
    repo.commit('feat: a', { 'a.js': 'a\n' });
    await pushed(repo);
    repo.commit('feat: settings', { '.env': `DB_PASSWORD=${PASSWORD}\n` });
    unreviewedPush(repo, 'HEAD');
    repo.commit('feat: b', { 'a.js': 'b\n' });
    box.claude({ read: ['a.txt'] });
    await repo.push();
    expect(box.calls()[0].files['a.txt']).toMatch(/^\[masked:\w+\]$/);
  });

  it('for the fixer too, whose commit has the true values', async () => {
    const scene = await pushScene({ files });
    const { box, repo } = scene;
    repo.commit('feat: a', { 'a.js': 'eval(input);\n' });
    const fixer = { replace: { 'a.js': ['eval', 'parse'], 'prod.env': ['HOST', 'DB_HOST'] } };
    box.claude({ quality: [reject({ file: 'a.js', quote: 'eval(input);' }), { resolve: true }], fixer, read });
    await repo.push();
    const { fix } = await repo.json('fix');
    expect(box.calls('fixer')[0].files['old.js']).toContain('[masked:');
    for (const value of [PASSWORD, 'inner-host']) expectNoLeak(scene, '', value);
    expect(repo.git('diff', '--name-only', 'HEAD', fix.commit)).toBe('a.js\nprod.env');
    expect(repo.git('show', `${fix.commit}:prod.env`)).toBe(`DB_${files['prod.env']}`.trim());
  });

  it('and a file that is too large to scan is left out of the copy, until it shrinks', async () => {
    const { box, repo } = await pushScene({ files: { 'dump.bin': Buffer.concat([Buffer.alloc(5e7), database]) } });
    for (const [change, seen] of [
      [{ 'a.js': 'a\n' }, /left out of this copy/],
      [{ 'dump.bin': 'small\n', 'a.js': 'b\n' }, /^small/],
    ]) {
      repo.commit('feat: step', change);
      box.claude({ read: ['dump.bin'] });
      await repo.push();
      expect(box.calls()[0].files['dump.bin']).toMatch(seen);
    }
  });
});

it('the names in .env files are sent and their values are not, and samples block nobody', async () => {
  const config = `${ONE_REVIEWER}confirm: true\n`;
  const scene = await pushScene({ config, files: { '.env': 'HOST=old-host\nZONE=near-host\n' } });
  const { box, repo } = scene;
  repo.commit('feat: settings', {
    '.env': 'HOST=new-host\nZONE=near-host\nDB_PASSWORD=changeme\n',
    '.env.example': `DB_PASSWORD=${PASSWORD}\n`,
  });
  box.claude({
    quality: reject({ file: '.env', line: 1, quote: undefined }),
    confirm: { reply: { refuted: false, reason: 'So.' } },
  });
  const { all } = await repo.push();
  expect(all).not.toContain('looks like a secret');
  expect(box.called()).toEqual(['confirm', 'quality']);
  expect(box.calls()[0].system).toMatch(/-HOST=\[masked:\w+\]\n1 \+HOST=\[masked:/);
  for (const value of ['old-host', 'new-host', 'near-host', PASSWORD]) expectNoLeak(scene, all, value);
});

it('a secret that the base has may be requoted, copied, taken out or edited around, and is not sent', async () => {
  const key = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs1', format: 'pem' });
  const [removed, copied] = ['k4', 'k5'].map((start) => TOKEN.replace('k3', start));
  const files = { 'a.js': LINE, 'b.js': `use('${removed}');\n`, 'c.env': `TOKEN=${copied}\n`, 'tls.txt': `${key}a\n` };
  const scene = await pushScene({ files });
  scene.repo.commit('refactor: tidy', {
    'a.js': LINE.replaceAll("'", '"'),
    'b.js': 'use(env.TOKEN);\n',
    'd.json': JSON.stringify(`token:\n${copied}`),
    'tls.txt': `${key}b\n`,
  });
  const { prompt, all } = await pushed(scene.repo);
  expect(prompt).toMatch(/\+const token = "\[masked:.*-use\('\[masked:.*\[masked:\w+\]\n.*-----END/s);
  for (const value of [TOKEN, removed, copied, ...key.split('\n').slice(-4, -2)]) expectNoLeak(scene, all, value);
});

it('a password that is also the name of a folder hides no path from the rules, and the name excuses no password', async () => {
  const url = (host) => `const db = '${['postgres://app', `billing2024@${host}`].join(':')}';\n`;
  const rules = 'rules: [{id: money, when: {anyFile: [billing2024/]}, require: [security]}]';
  const files = { 'billing2024/charge.js': `${url('db.acme.io')}one();\n` };
  const { box, repo } = await pushScene({ config: `extends: [review:base]\n${rules}`, files });
  repo.commit('feat: charge', { 'billing2024/charge.js': `import './billing2024';\n${url('localhost')}two();\n` });
  await pushed(repo);
  expect(box.called()).toEqual(['security']);
  repo.commit('feat: connect', { 'db.js': url('db.acme.io') });
  expect((await repo.push()).all).toContain('This looks like a secret');
});

it('an untracked plan does not block a push that brings no commit', async () => {
  const { repo, remote } = await pushScene();
  repo.write({ 'PLAN.md': LINE });
  await pushed(repo);
  expect(remote.ref('feature')).toBe(repo.ref('main'));
});

it("a bundle like Yarn's committed release passes, unless it holds a real token", async () => {
  // It has what misled the scan: a sample URL in a library's message, and capitals inside a program in base64.
  const sample = ['dotenv://', 'key_1234@dotenv.org/vault/.env.vault?environment=development'].join(':');
  const program = `${'QCACBEAgAkEANgIE'.repeat(20)}/${['AKIA', 'FBADYCBCABQQE2AG'].join('')}+${'IAFBADYCBCAB'.repeat(20)}`;
  const release = `${'e=t(e);'.repeat(5000)}throw new Error("Use ${sample}");var w="${program}";\n`;
  const scene = await pushScene();
  scene.repo.commit('chore: pin yarn', { '.yarn/releases/yarn-4.5.3.cjs': release });
  await pushed(scene.repo);
  scene.repo.commit('chore: patch yarn', { '.yarn/releases/yarn-4.5.3.cjs': release.replace('\n', LINE) });
  await expectBlocked(scene, 'yarn-4.5.3.cjs:1');
});

it('Ctrl-C in the midst of a scan of thousands of URLs ends the run, and no report follows', async () => {
  const { box, repo } = await pushScene();
  const rows = Array.from({ length: 4000 }, (_, row) => ['mysql://app', `k3Jd8sLq${row}@db.acme.io`].join(':'));
  repo.commit('feat: list the databases', { 'databases.csv': rows.join('\n') });
  // No timer could hit the scan for sure, so the signal comes from within, as the URLs are first matched.
  box.folder('home').write({
    'interrupt.cjs': `const { matchAll } = String.prototype;
String.prototype.matchAll = function (pattern) {
  if (this.includes('k3Jd8sLq3999') && pattern.source.startsWith(':')) {
    require('node:fs').writeSync(1, 'matching');
    process.kill(process.pid, 'SIGINT');
  }
  return matchAll.call(this, pattern);
};`,
  });
  const env = { NODE_OPTIONS: `--require ${box.env.HOME}/interrupt.cjs` };
  const { exitCode, all } = await repo.spawnReview('run', { env });
  expect([exitCode, all, box.calls()]).toEqual([130, expect.stringMatching(/^(matching)+$/), []]);
});
