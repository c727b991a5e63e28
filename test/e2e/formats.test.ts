import { symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import Ajv from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import fc from 'fast-check';
import { marked } from 'marked';
import { describe, expect, test } from 'vitest';
import { concernsMarkdown } from '../../src/report/markdown.ts';
import { finding, ONE_REVIEWER, project, reject, reply, TOKEN } from '../support/index.ts';

const require = createRequire(import.meta.url);
// One of the schema's patterns is not valid under the u flag.
const isSarif = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(
  require('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json'),
);

const CODE = 'const input = read();\nhandle(input);\nlog(input);\nhandle(input);\n';
const ODD_FILE = 'src/a b,c:%0A`[x](y)`<i>#1.js';
const HOSTILE = [
  '<img src=x onerror=alert(1)> <!-- [link](https://example.com) ![i](//example.com/i.png) WWW.example.com',
  '::error file=x::forged\r::stop-commands::x',
  '  ::add-mask::y ##[error]z %0A \x1b[2J \u202e',
  '# Approved | a | b |',
  '```',
  '/merge @everyone me@example.com #12 **bold** &lt; {0} $x$',
].join('\n');

async function change({ config = ONE_REVIEWER, files = { 'src/app.js': CODE }, script = reject() } = {}) {
  const scene = await project({ config, init: false });
  scene.repo.commit('feat: add app', files);
  scene.box.claude({ '*': script });
  const report = async (format, ...more) => (await scene.repo.review('run', '--format', format, ...more)).stdout;
  async function sarif(...more) {
    const log = JSON.parse(await report('sarif', ...more));
    expect(isSarif(log), JSON.stringify(isSarif.errors)).toBe(true);
    return log.runs[0];
  }
  return { ...scene, report, sarif };
}

/** Hostile text in a file's name and code, a reviewer's every word, and a waiver. */
function hostile() {
  const words = { description: HOSTILE, recommendation: HOSTILE };
  const findings = [
    finding('CRITICAL', { ...words, file: ODD_FILE, quote: HOSTILE }),
    finding('HIGH', { file: `../${HOSTILE}`, line: null }),
  ];
  const waivers = JSON.stringify({ waivers: [{ file: ODD_FILE, quote: HOSTILE, reason: HOSTILE }] });
  return change({
    files: { [ODD_FILE]: HOSTILE, '.reviewrc.waivers.yaml': waivers },
    script: { reply: { verdict: 'REJECT', summary: HOSTILE, findings } },
  });
}
const IN_CI = ['--policy-from', 'origin/main'];
const tagsOf = (markdown) => [...marked.parse(markdown).matchAll(/<([a-z!][^\s>]*)/gi)].map(([, tag]) => tag);

describe('SARIF', () => {
  test('places each finding, at the level of its severity', async () => {
    const findings = [finding('CRITICAL'), finding('MEDIUM', { line: 3, description: 'Logs too much.' })];
    const { sarif } = await change({ script: reply('REJECT', ...findings) });
    const { results, tool } = await sarif();
    const brief = ({ level, locations: [{ physicalLocation: at }] }) => [
      level,
      at.artifactLocation.uri,
      at.region.startLine,
    ];
    expect(results.map(brief)).toEqual([
      ['error', 'src/app.js', 1],
      ['note', 'src/app.js', 3],
    ]);
    expect(tool.driver.rules.map(({ id }) => id)).toContain(results[0].ruleId);
    expect(isSarif({ version: '2.1.0', runs: [{ tool, results: [{ ...results[0], level: 'grave' }] }] })).toBe(false);
  });

  test('is no clean bill when nobody looked, and holds no secret', async () => {
    const { repo, sarif } = await change({ script: { exit: 1, stdout: '' } });
    expect(await sarif()).toMatchObject({ results: [], invocations: [{ executionSuccessful: false }] });
    repo.commit('feat: key', { 'key.txt': TOKEN });
    const run = await sarif();
    expect(run.results[0].ruleId).toBe('review/secret');
    expect(JSON.stringify(run)).not.toContain(TOKEN);
  });

  test('identities outlast moved lines, new words, another reviewer, a longer quote and swapped severities', async () => {
    const second = { line: 4, description: 'Charges the card twice.' };
    const { box, repo, sarif } = await change({
      script: reply('REJECT', finding('CRITICAL', { line: 2 }), finding('MEDIUM', second)),
    });
    const identities = async (...more) =>
      (await sarif(...more)).results
        .map(({ ruleId, partialFingerprints, locations }) => [
          locations[0].physicalLocation.region.startLine,
          `${ruleId} ${partialFingerprints['reviewedCode/v1']}`,
        ])
        .sort()
        .map(([, identity]) => identity);
    const before = await identities();
    repo.commit('feat: header', { 'src/app.js': `// One\n// Two\n${CODE}` });
    const longer = { line: 4, quote: 'handle(input);\nlog(input);', description: 'Lacks validation.' };
    box.claude({ security: reply('REJECT', finding('MEDIUM', longer), finding('CRITICAL', { ...second, line: 6 })) });
    expect(new Set(before).size).toBe(2);
    expect(await identities('--fresh', '--with', 'security')).toEqual(before);
  });

  test('hostile text makes no link or placeholder, and no path leaves the root', async () => {
    const { results } = await (await hostile()).sarif(...IN_CI);
    const uris = results.map(({ locations }) => locations[0].physicalLocation.artifactLocation.uri);
    expect(decodeURIComponent(uris[0])).toBe(ODD_FILE);
    expect(uris[1]).not.toMatch(/^\.\.|^\/|:/);
    expect(results[0].message.text).toContain('\\[link\\](https://example.com)');
    expect(results[0].message.text).toContain('{{0}}');
  });
});

test.each([
  ['lifts', '', true],
  ['cannot lift', 'gate: [{id: hard, when: {minFindings: {critical: 1}}, outcome: block, waivable: false}]\n', false],
])('a finding that a waiver %s shows as settled or not in every format', async (_, gate, isSettled) => {
  const waivers = 'waivers: [{file: src/app.js, quote: "const input = read();", reason: known}]\n';
  const { report, sarif } = await change({
    config: ONE_REVIEWER + gate,
    files: { 'src/app.js': CODE, '.reviewrc.waivers.yaml': waivers },
  });
  expect((await sarif()).results).toHaveLength(isSettled ? 0 : 1);
  expect(JSON.parse(await report('gitlab'))).toHaveLength(isSettled ? 0 : 1);
  expect((await report('markdown')).includes('- [x]')).toBe(isSettled);
  expect((await report('github')).includes('file=src/app.js')).toBe(!isSettled);
});

test('GitLab gets each finding with its place, and an entry when nobody looked', async () => {
  const findings = [finding('CRITICAL'), finding('MEDIUM', { line: 3, description: 'Logs too much.' })];
  const { box, report } = await change({ script: reply('REJECT', ...findings) });
  const issue = (severity, begin, words, name = 'review/finding') => ({
    description: expect.stringContaining(words),
    check_name: name,
    fingerprint: expect.stringMatching(/^\w{32}/),
    severity,
    location: { path: 'src/app.js', lines: { begin } },
  });
  expect(JSON.parse(await report('gitlab'))).toEqual([
    issue('blocker', 1, 'The input is trusted.'),
    issue('minor', 3, 'Logs too much.'),
  ]);
  box.claude({ '*': { exit: 1, stdout: '' } });
  expect(JSON.parse(await report('gitlab', '--fresh'))).toContainEqual(
    issue('blocker', 1, 'No verdict from quality', 'review/verdict'),
  );
});

test('the waivers that a report offers work in a clone that never saw the run, whatever text they hold', async () => {
  const { repo, report } = await hostile();
  const waivers = marked.lexer(await report('markdown', ...IN_CI)).findLast(({ type }) => type === 'code').text;
  repo.commit('chore: waive', { '.reviewrc.waivers.yaml': waivers });
  expect(await report('github', ...IN_CI, '--accept-waivers')).toMatch(/^::notice title=Stakeholder review/);
});

describe('GitHub', () => {
  test('gets the verdict first, then an annotation for each finding, and the Markdown added to its summary', async () => {
    const { box, report } = await change();
    const home = box.folder('home');
    home.write({ 'summary.md': 'Earlier.\n' });
    const lines = (await report('github', { env: { GITHUB_STEP_SUMMARY: join(home.path, 'summary.md') } })).split('\n');
    expect(lines).toEqual([
      expect.stringMatching(
        /^::error title=Stakeholder review REJECTED::Quality: REJECT.*%0Areview fix%0A.*%0Awaivers:/,
      ),
      expect.stringMatching(/^::error file=src\/app.js,line=1,title=CRITICAL \w{8} \(quality\)::quality: The input is/),
    ]);
    expect(home.read('summary.md')).toMatch(/^Earlier.\n## ✗ Stakeholder review: REJECTED/);
  });

  test('is told why a rejection passes', async () => {
    const said = await (await change({ config: `${ONE_REVIEWER}trust: high\n` })).report('github');
    expect(said).toContain('because trust is high');
    expect(said).not.toContain('::error');
  });

  test('takes no command from hostile text, in any format or stream', async () => {
    const { repo } = await hostile();
    for (const format of ['github', 'text', 'json', 'sarif', 'markdown']) {
      const { stdout, stderr } = await repo.review('run', '--format', format, ...IN_CI);
      const commands = `${stdout}\n${stderr}`.split(/[\r\n]/).filter((line) => /^\s*::|##\[/.test(line));
      expect(commands, format).toHaveLength(format === 'github' ? 3 : 0);
      for (const banned of ['\x1b', '\u202e', '##[']) expect(stdout + stderr, format).not.toContain(banned);
      if (format !== 'github') continue;
      const [, file] = /^::error file=([^,:]+),line=1,title=[^,:]+::/.exec(commands[1]);
      expect(decodeURIComponent(file)).toBe(ODD_FILE);
    }
  });
});

describe('Markdown', () => {
  test('hostile text renders as text', async () => {
    const markdown = await (await hostile()).report('markdown', ...IN_CI);
    const tags = tagsOf(markdown);
    const count = (name) => tags.filter((tag) => tag === name).length;
    const OURS = 'h2 h3 ul li table thead tbody tr th td input strong em code pre p'.split(' ');
    expect(tags.filter((tag) => !OURS.includes(tag))).toEqual([]);
    expect(['h2', 'h3', 'td', 'input', 'pre'].map(count)).toEqual([1, 3, 4, 2, 3]);
    const prose = marked.parse(markdown).replace(/<code[\s\S]*?<\/code>/g, '');
    expect(prose).toContain('&lt;img src=x onerror=alert(1)&gt;');
    expect(prose).not.toMatch(/@everyone|#12/);
  });

  test('no text changes the structure of an entry', () => {
    const pieces = [
      ...'\\`*_[]()<>!#|~&-+=:@. \n\t1a',
      '```',
      '    ',
      'www.a.co',
      'http://a.co',
      'a@a.co',
      '<b>',
      '&#60;',
    ];
    const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 });
    const structure = ([file, code, description, reason]) => {
      const findings = [{ reviewer: 'quality', finding: { description, recommendation: `a${description}` } }];
      const waiver = { state: 'proposed', reason };
      const entries = [{ id: '1', severity: 'HIGH', file, line: null, code: `${code}a`, findings, waiver }];
      return tagsOf(concernsMarkdown({ entries, decision: { triggers: [] } }));
    };
    const expected = structure(['a', 'a', 'a', 'a']);
    fc.assert(
      fc.property(fc.tuple(text, text, text, text), (texts) => {
        expect(structure(texts)).toEqual(expected);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  test('fits in a comment, and counts what it leaves out', async () => {
    const names = Array.from({ length: 45 }, (_, index) => `src/${index}.js`);
    const { report } = await change({
      files: Object.fromEntries(names.map((name) => [name, `use('${name}');\n`])),
      script: reply('CONCERNS', ...names.map((file) => finding('MEDIUM', { file, description: '<>'.repeat(300) }))),
    });
    const markdown = await report('markdown');
    expect(markdown.length).toBeLessThan(65_536);
    expect(markdown.match(/^- \[ \]/gm).length + Number(/and (\d+) more, which/.exec(markdown)[1])).toBe(45);
  });
});

describe('--output', () => {
  test('writes the file without colour, keeps the exit status, and tells people on stderr', async () => {
    const { repo } = await change();
    const result = await repo.review('run', '--output', 'out/new/review.txt', { env: { FORCE_COLOR: '1' } });
    expect(result).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringContaining('REJECTED') });
    expect(repo.read('out/new/review.txt')).toContain('✗ Review complete: REJECTED');
    expect(repo.read('out/new/review.txt')).not.toContain('\x1b');
  });

  test('does not write through a link in the working tree', async () => {
    const { repo } = await change();
    symlinkSync('README.md', join(repo.path, 'review.json'));
    await repo.review('run', '--json', '--output', 'review.json');
    expect(repo.read('README.md')).toBe('# Project\n');
    expect(JSON.parse(repo.read('review.json')).review_status).toBe('REJECTED');
  });

  test('to a bad path loses no review', async () => {
    const { repo } = await change();
    const { exitCode, stderr } = await repo.review('run', '--json', '--output', 'README.md/x');
    expect(exitCode).toBe(2);
    expect((await repo.json('show', /review show (\S+)`/.exec(stderr)[1])).review_status).toBe('REJECTED');
  });
});
