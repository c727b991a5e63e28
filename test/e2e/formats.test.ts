import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hostileChange, ODD_FILE } from '../support/hostile.ts';
import { ONE_REVIEWER, project, reject } from '../support/index.ts';

const IN_CI = ['--policy-from', 'origin/main'];

async function change({ files = { 'src/app.js': 'const input = read();\n' }, script = reject() } = {}) {
  const scene = await project({ config: ONE_REVIEWER, init: false });
  scene.repo.commit('feat: add app', files);
  scene.box.claude({ '*': script });
  const report = async (format, ...more) => (await scene.repo.review('run', '--format', format, ...more)).stdout;
  return { ...scene, report };
}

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

  test('takes no command from hostile text, in any format or stream', async () => {
    const { repo } = await change(hostileChange());
    for (const format of ['github', 'text', 'json', 'sarif', 'markdown', 'gitlab']) {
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
