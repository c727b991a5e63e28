import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PROJECT, project } from '../support/index.ts';

const SOURCE = { 'src/app.js': 'export const answer = 42;\n' };
const scene = (options) => project({ init: false, ...options });

test('every reviewer gets one line, and no model is called', async () => {
  const { box, repo } = await scene();
  repo.commit('refactor: internal CLI parser', { 'src/ui/Renderer.ts': 'export {};\n' });
  const { stdout } = await repo.review('explain');
  expect(stdout.match(/^[✓·] \w+/gm)).toHaveLength(11);
  expect(stdout).toMatch(/^✓ ux +UI file changed: src\/ui\/Renderer\.ts \[file-ui\]$/m);
  expect(stdout).toMatch(/^· legal +No licensing or compliance keywords$/m);
  expect(box.called()).toEqual([]);
});

test("one reviewer's trail has each rule, its evidence, its true line, and the rule that decided", async () => {
  const { repo } = await scene();
  const commit = repo.commit('refactor: internal CLI parser', { 'src/ui/Renderer.ts': 'export {};\n' }).slice(0, 7);
  const lines = readFileSync(`${PROJECT}/policies/default.yaml`, 'utf8').split('\n');
  const origin = (id) => `review:default:${lines.indexOf(`  - id: ${id}`) + 1}`;
  const explained = await repo.json('explain');
  expect(explained).toMatchObject({
    schema_version: 1,
    mode: 'review',
    selected: ['requirements', 'architect', 'quality', 'tester', 'ux'],
    overridden: ['ux'],
    flags: [],
  });
  expect(explained.reviewers.ux).toMatchObject({
    decided_by: 'file-ui',
    steps: [
      { rule: 'type-refactor', effect: 'exclude', origin: origin('type-refactor') },
      {
        rule: 'word-internal',
        effect: 'exclude',
        evidence: [`"internal" in commit ${commit}`],
        origin: origin('word-internal'),
      },
      {
        rule: 'file-ui',
        effect: 'include',
        evidence: [expect.stringMatching(/^src\/ui\/Renderer\.ts matches .*ui/)],
        origin: origin('file-ui'),
      },
    ],
  });
  const { stdout } = await repo.review('explain', 'UX');
  for (const part of ['▶ file-ui: include  ← decides', `"internal" in commit ${commit}`, origin('word-internal')])
    expect(stdout).toContain(part);
  expect((await repo.json('run')).selection.reviewers).toEqual(explained.reviewers);
});

test('--all tells why each other rule did not match, with the file that spoiled it', async () => {
  const { repo } = await scene();
  repo.commit('docs: more', { 'a.md': 'a\n', 'logo.txt': 'b\n' });
  const { stdout } = await repo.review('explain', '--all');
  expect(stdout).toMatch(/only-docs +logo\.txt does not match/);
  expect(stdout).toMatch(/word-security .* says: security(, \w+){5} and \d+ more/);
});

test('the line that a content rule matched is shown', async () => {
  const { repo } = await scene({ files: { 'page.js': 'const a = 1;\nsend(escapeHtml(name));\n' } });
  repo.commit('refactor: tidy', { 'page.js': 'const a = 1;\nsend(name);\n' });
  expect((await repo.review('explain', 'security')).stdout).toContain('page.js:2 removes send(escapeHtml(name));');
});

test.each([
  ['--with', ['docs: more'], ['--with', 'Legal,ux']],
  ['a trailer', ['docs: more\n\nReview-With: legal, ux'], []],
])('a reviewer forced by %s survives a docs-only push', async (_, [message], flags) => {
  const { repo } = await scene();
  repo.commit(message, { 'a.md': 'a\n' });
  expect(await repo.json('explain', ...flags)).toMatchObject({
    selected: ['requirements', 'ux', 'legal'],
    reviewers: { legal: { decided_by: 'forced' } },
  });
});

test('a last docs commit does not hide an earlier feature, and merges and fixups add no type', async () => {
  const { repo } = await scene();
  repo.commit('feat: add', SOURCE);
  repo.commit('docs: tell', { 'a.md': 'a\n' });
  expect((await repo.json('explain')).reviewers.architect).toMatchObject({ selected: true, decided_by: 'type-other' });

  repo.git('checkout', '--quiet', '-b', 'other', 'main');
  repo.commit('refactor: move', SOURCE);
  repo.commit('fixup! refactor: move');
  expect((await repo.json('explain')).selected).toEqual(['requirements', 'architect', 'quality', 'tester']);
});

test.each([
  [['explain', 'secuirty'], 'Did you mean "security"?'],
  [['explain', '--with', 'leagl'], '--with names an unknown reviewer, "leagl"'],
  [['explain', '--diff', 'nope..HEAD'], 'There is no commit "nope"'],
  [['explain', '--plan', 'nope.md'], 'There is no plan at nope.md'],
  [['explain', '--research'], 'Give --task'],
  [['run', '--format', 'xml'], 'Allowed choices are'],
  [['run', '--json', '--format', 'sarif'], 'cannot be used with'],
  [['explian'], 'Did you mean explain?'],
])('review %j is a usage error', async (args, text) => {
  const { repo } = await scene();
  repo.commit('feat: add', SOURCE);
  const { exitCode, stderr, stdout } = await repo.review(...args);
  expect([exitCode, stdout]).toEqual([2, '']);
  expect(stderr).toContain(text);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('outside a repository, and before the first commit, it says what to do', async () => {
  const { box } = await scene();
  expect(await box.folder('plain').review('explain')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('git init'),
  });
  const empty = box.repository('empty');
  expect(await empty.review('explain')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--research') });
  const researched = await empty.json('explain', '--research', '--task', 'refactor: the public licence endpoint');
  expect(researched).toMatchObject({
    mode: 'research',
    selected: ['requirements', 'architect', 'security', 'quality', 'tester', 'marketing', 'legal'],
  });
});

test('research mode leaves out the rules about files, even those that no file would satisfy', async () => {
  const { repo } = await scene({ config: 'extends: [review:panel]\n' });
  expect((await repo.json('explain', '--research', '--task', 'a page')).reviewers.accessibility).toMatchObject({
    skips: false,
    decided_by: 'panel',
  });
});
