import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { ONE_REVIEWER } from '../support/index.ts';
import { pushed, pushScene } from '../support/pushes.ts';

const lines = (count) => Array.from({ length: count }, (_, index) => `line ${index};\n`).join('');
const image = (seed) => createHash('shake256', { outputLength: 30_000 }).update(seed).digest('base64');

it('plots, embedded images and line endings are told of and not sent, and a code cell picks reviewers', async () => {
  const check = 'reviewers: {check: {command: [check]}}';
  const config = `limits: {maxLines: 200, maxBytes: 100000}\n${check}\nrules: [{id: own, include: [check]}]\n`;
  const { box, repo } = await pushScene({
    config: `extends: [review:default]\n${config}`,
    files: { 'run.sh': 'one\ntwo\n', 'data.txt': lines(3000).replaceAll('\n', '\r\n') },
  });
  box.program('check', `cat >"$HOME/input"; echo '{"verdict": "APPROVE", "summary": "Fine.", "findings": []}'`);
  const cell = (seed) => ({ cell_type: 'code', outputs: [{ data: { 'image/png': image(seed) } }], source: ['plot()'] });
  const cells = [...[...'abcdef'].map(cell), { cell_type: 'code', source: ['os.system("ls " + folder)'] }];
  repo.commit('refactor: tidy', {
    'plots.ipynb': JSON.stringify({ cells }, null, 1),
    'logo.svg': `<svg><image href="data:image/png;base64,${image('g')}"/></svg>\n`,
    'run.sh': 'one\r\ntwo\r\n',
    'data.txt': lines(3000),
  });
  const { coverage, selection } = await repo.json('run');
  expect(coverage).toMatchObject({ elided: ['logo.svg', 'plots.ipynb'], parts: 1, unreviewed: [] });
  expect(selection.reviewers.security.reason).toContain('plots.ipynb');
  const [{ system }] = box.calls();
  expect(system.match(/\[elided: 40,000 characters/g)).toHaveLength(7);
  expect(system).toMatch(/CRLF to LF on 3,000 of its lines.*LF to CRLF on 2 of its lines/s);
  expect(system).not.toContain('line 7;');
  // A command is no model, and gets the patch as it is.
  const { diff } = JSON.parse(box.folder('home').read('input'));
  expect([diff.includes(image('g')), diff.includes('+two\r')]).toEqual([true, true]);
  expect((await pushed(repo)).all).toContain('elided in: logo.svg, plots.ipynb');
});

it("what the base marks as generated is left out, though not from a lock, and the change's own marks hide nothing", async () => {
  const files = {
    '.gitattributes': 'client/** linguist-generated\n*.snap linguist-generated=true\n',
    'client/.gitattributes': 'own.js -linguist-generated\n',
    'client/old.js': 'unread();\n',
  };
  const { repo } = await pushScene({ config: `${ONE_REVIEWER}limits: {maxLines: 20}\n`, files });
  repo.commit('feat: regenerate', {
    '.gitattributes': '* linguist-generated\n',
    'client/api.js': lines(1000),
    'client/own.js': 'own();\n',
    'client/old.js': null,
    'src/old.js': 'unread();\n',
    'src/a b.snap': lines(1001),
  });
  const { shown, prompt } = await pushed(repo);
  expect(shown).toEqual([['.gitattributes', 'client/own.js', 'src/old.js']]);
  expect(prompt).toContain('+unread();');
  const { coverage } = await repo.json('show');
  const leftOut = coverage.left_out.map(({ file, rule }) => `${rule} ${file}`).sort();
  expect(leftOut).toEqual(
    ['client/api.js', 'client/old.js', 'src/a b.snap'].map((file) => `linguist-generated ${file}`),
  );

  const locked = 'extends: [review:base]\nrules: [{id: firm, require: [security], locked: true}]\n';
  repo.write({ 'org/policy.yaml': locked, '.reviewrc.yaml': 'extends: [./org]\n' });
  expect((await repo.json('run', '--diff', 'main')).coverage.left_out).toEqual([]);
});

it('each limit refuses with no call and names itself, and none counts a file that only moves or is binary', async () => {
  const limits = 'limits: {maxLines: 500, maxBytes: 8000, maxCalls: 2, partBytes: 1000}\n';
  const { box, repo } = await pushScene({ config: ONE_REVIEWER + limits, files: { 'huge.txt': lines(20_000) } });
  for (const [content, detail, isScanned] of [
    ['x'.repeat(9000), /^9,\d+ bytes of reviewable diff, and the limit is 8,000 \(limits.maxBytes\)$/, false],
    [Buffer.from(`\uFEFF${'x'.repeat(50_000)}`, 'utf16le'), /^100,002 bytes/, false],
    ['\n'.repeat(6000), /^6,000 reviewable changed lines, and the limit is 500 \(limits.maxLines\)$/, false],
    [lines(250), /^4 model calls, and the limit is 2 \(limits.maxCalls\)$/, true],
  ]) {
    repo.commit('feat: import', { 'a.txt': content });
    const { exitCode, missing, notices } = await repo.json('run');
    expect([exitCode, missing[0].detail, box.calls()]).toEqual([1, expect.stringMatching(detail), []]);
    expect(notices.join().includes('not scanned')).toBe(!isScanned);
  }
  repo.git('mv', 'huge.txt', 'moved.txt');
  repo.commit('feat: less', { 'a.txt': null, 'film.mp4': Buffer.alloc(100_000) });
  expect((await pushed(repo)).shown).toEqual([['moved.txt']]);
});
