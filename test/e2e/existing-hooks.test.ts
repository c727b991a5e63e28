import { chmodSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  expectBlocked,
  expectPassed,
  HOOK,
  installInto,
  RECORD,
  seen,
  snapshot,
  succeeds,
  uninitialised,
} from '../support/gated.ts';
import { EXECUTABLE, ONE_REVIEWER, PROJECT, project, sandbox } from '../support/index.ts';
import { lacks, toolPath } from '../support/tools.ts';

const SCRIPT = `#!/bin/sh\n${RECORD}`;
const RELEASED = readFileSync(join(PROJECT, 'test/fixtures/version-1/clone/pre-push'), 'utf8');
const link = (repo, target, name) => symlinkSync(target, join(repo.path, name));

describe('a hook that was there', () => {
  const RUNNING = {
    'a script': (repo) => repo.write({ [HOOK]: SCRIPT }),
    'a script without a first line, in Latin-1': (repo) => {
      repo.write({ [HOOK]: Buffer.from(`# café\n${RECORD}`, 'latin1') });
      chmodSync(join(repo.path, HOOK), 0o700);
    },
    'a link to a tracked file': (repo) => {
      repo.commit('chore: hook', { 'tools/check': SCRIPT });
      link(repo, '../../tools/check', HOOK);
    },
    'a link to a script that goes by its own name': (repo) => {
      repo.write({ '.git/hooks/all': '#!/usr/bin/env bash\n"$(dirname "$0")/$(basename "$0").d/a" "$@"\n' });
      repo.write({ [`${HOOK}.d/a`]: SCRIPT });
      link(repo, 'all', HOOK);
    },
    'a script that finds its parts by its own name': (repo) => {
      repo.write({ [HOOK]: '#!/bin/sh\ncase $0 in */pre-push) exec "$(find "$0.d" -type f)" "$@";; esac\n' });
      repo.write({ [`${HOOK}.d/a`]: SCRIPT });
    },
    'a Node program that goes by its real name and the files around it': (repo) => {
      repo.commit('chore: hook', { 'tools/check': SCRIPT });
      const run =
        "require('child_process').execFileSync(__dirname + require('./.to'), process.argv.slice(2), {stdio: 'inherit'})";
      repo.write({ [HOOK]: `#!/usr/bin/env node\nif (__filename.endsWith('/pre-push')) ${run};\n` });
      repo.write({ '.git/hooks/.to.js': "module.exports = '/../../tools/check';\n" });
    },
    'a script that does nothing when sourced': (repo) =>
      repo.write({ [HOOK]: `#!/bin/bash\nme=$(basename "$0")\n[[ $BASH_SOURCE == "$0" ]] || return 0\n${RECORD}` }),
    'a script in a linked hooks folder': (repo) => {
      repo.commit('chore: hook', { 'hooks/pre-push': SCRIPT });
      rmSync(join(repo.path, '.git/hooks'), { recursive: true });
      link(repo, '../hooks', '.git/hooks');
    },
  };

  test.each(Object.keys(RUNNING))('%s is restored by uninstall, and until then gets the refs', async (name) => {
    const scene = await uninitialised();
    const { box, repo } = scene;
    RUNNING[name](repo);
    repo.write({ '.git/hooks/commit-msg': '#!/bin/sh\n' });
    const before = snapshot(repo);
    await succeeds(repo.review('init'));
    await succeeds(repo.review('uninstall'));
    expect(snapshot(repo)).toEqual(before);

    await succeeds(repo.review('init'));
    const commit = await expectPassed(scene);
    expect(seen(box)).toBe(`origin\nHEAD ${commit} refs/heads/feature ${'0'.repeat(40)}\n`);
  });

  test('it is found too when the hook is started by its bare name', async () => {
    const { box, repo } = await uninitialised();
    repo.write({ [HOOK]: SCRIPT });
    await succeeds(repo.review('init'));
    const input = `(delete) ${'0'.repeat(40)} refs/heads/old ${'1'.repeat(40)}\n`;
    await succeeds(repo.run('sh', 'pre-push', 'origin', 'url', { cwd: join(repo.path, '.git/hooks'), input }));
    expect(seen(box)).toBe(`origin\n${input}`);
  });

  test.each([
    ['none', () => {}],
    ['no hooks folder', (repo) => rmSync(join(repo.path, '.git/hooks'), { recursive: true })],
    ['a dangling link', (repo) => link(repo, 'gone', HOOK)],
    ['a script that is not executable', (repo) => repo.write({ [HOOK]: 'exit 1\n' })],
  ])('%s: a second init changes nothing, and uninstall restores every file', async (_, arrange) => {
    const { repo } = await uninitialised();
    repo.git('rm', '--quiet', '.reviewrc.yaml');
    repo.git('config', 'review.somethingElse', 'kept');
    arrange(repo);
    const before = snapshot(repo);
    expect((await succeeds(repo.review('init', '--background'))).all).not.toContain('runs after');
    const installed = snapshot(repo);
    await succeeds(repo.review('init'));
    expect(snapshot(repo)).toEqual(installed);
    await succeeds(repo.push('origin', 'main:copy'));
    await succeeds(repo.review('uninstall'));
    expect(snapshot(repo)).toEqual(before);
  });

  test('does not run when review blocks', async () => {
    const scene = await uninitialised();
    scene.repo.write({ [HOOK]: SCRIPT });
    await succeeds(scene.repo.review('init'));
    await expectBlocked(scene);
    expect(seen(scene.box)).toBeUndefined();
  });

  test.each([
    ['by its exit status', '#!/bin/sh\nexit 1\n', {}],
    ['by a flag in its first line', '#!/bin/sh -e\necho "$(basename "$0")"\nfalse\ntrue\n', {}],
    ['when simple-git-hooks is switched off', '#!/bin/sh\nexit 1\n', { SKIP_SIMPLE_GIT_HOOKS: '1' }],
  ])('still refuses a push %s', async (_, script, env) => {
    const { repo, remote } = await uninitialised();
    repo.write({ [HOOK]: script });
    await succeeds(repo.review('init'));
    expect((await repo.push({ env })).exitCode).toBe(1);
    expect(remote.ref('feature')).toBeUndefined();
  });

  test.skipIf(lacks('python3'))('still refuses a push if it is in Python and acts by its own name', async () => {
    const { repo, remote } = await uninitialised();
    const script = `#!/usr/bin/env python3
import pathlib, sys
me = pathlib.Path(__file__).resolve()
open(me.parent / 'pre-push.log', 'a').write('ran ')
if me.name == pathlib.Path(sys.argv[0]).name == 'pre-push': sys.exit('Not today')
`;
    repo.write({ [HOOK]: script });
    await succeeds(repo.review('init'));
    for (const _ of [1, 2]) expect((await repo.push()).all).toContain('Not today');
    expect([remote.ref('feature'), repo.read(`${HOOK}.log`)]).toEqual([undefined, 'ran ran ']);
    expect(readdirSync(join(repo.path, '.git')).filter((name) => name.startsWith('hooks'))).toEqual(['hooks']);
  });

  test('in a committed folder sees a clean working tree, and is missed if it was not committed', async () => {
    const { repo } = await uninitialised({ '.githooks/pre-push': '#!/bin/sh\ntest -z "$(git status --porcelain)"\n' });
    repo.git('config', 'core.hooksPath', '.githooks');
    await succeeds(repo.review('init'));
    repo.commit('chore: review');
    await succeeds(repo.push());
    repo.commit('chore: forget', { '.githooks/pre-push.before-review': null });
    expect(await repo.push()).toMatchObject({ exitCode: 1, all: expect.stringContaining('before-review is missing') });
    await succeeds(repo.review('init'));
    await succeeds(repo.push());
  });

  test("behind the first release's hook is named by doctor, and gets its name back from init", async () => {
    const { repo } = await uninitialised();
    repo.write({ [HOOK]: RELEASED, [`${HOOK}.before-review`]: '#!/bin/sh\ncase $0 in */pre-push) exit 1;; esac\n' });
    await succeeds(repo.push('origin', 'main'));
    expect((await repo.review('doctor')).all).toContain('runs your earlier hook under another name');
    await succeeds(repo.review('init'));
    expect((await repo.review('doctor')).all).not.toContain('earlier hook');
    expect((await repo.push('origin', 'main')).exitCode).toBe(1);
  });

  test('is not given up to a hook manager, which would write over it', async () => {
    const { repo, remote } = await uninitialised({ 'lefthook.yml': 'colors: false\n' });
    repo.write({ [HOOK]: '#!/bin/sh\nexit 1\n' });
    expect((await succeeds(repo.review('init'))).all).toContain('lefthook would write over that hook');
    await succeeds(repo.run(toolPath('lefthook'), 'install'));
    expect([(await repo.push()).exitCode, remote.ref('feature')]).toEqual([1, undefined]);
  });

  test('in another language is kept whole under husky 8', async () => {
    const script = "#!/usr/bin/env node\nconsole.error('Not today'); process.exit(1);\n";
    const { repo } = await uninitialised({ '.husky/pre-push': script });
    repo.git('config', 'core.hooksPath', '.husky');
    for (const _ of [1, 2]) await succeeds(repo.review('init'));
    expect(await repo.push()).toMatchObject({ exitCode: 1, all: expect.stringMatching(/^Not today/m) });
  });

  test('gets more refs than a pipe holds, shell syntax and all, and nothing for an empty push', async () => {
    const { box, repo } = await uninitialised();
    repo.write({ [HOOK]: SCRIPT });
    await succeeds(repo.review('init'));
    await succeeds(repo.push('origin', 'main'));
    expect(seen(box)).toBe('origin\n');
    const line = `(delete) ${'0'.repeat(40)} refs/heads/$(true)\`true\`$HOME'" ${repo.ref('main')}\n`;
    await succeeds(repo.run(HOOK, 'origin', 'url', { input: line.repeat(2000) }));
    expect(seen(box)).toBe(`origin\norigin\n${line.repeat(2000)}`);
  });
});

describe("a line before review's", () => {
  async function withLine(line, hook) {
    const scene = await project({ config: ONE_REVIEWER });
    scene.repo.write({ [HOOK]: (hook ?? scene.repo.read(HOOK)).replace('\n', () => `\n${line}\n`) });
    scene.repo.commit('feat: a', { 'a.js': 'a\n' });
    return scene;
  }

  test.each([
    ['reads all refs', 'cat >/dev/null'],
    ['reads all refs, in a hook of the first release', 'while read -r line; do :; done', RELEASED],
    ['reads only the first ref', 'read -r first'],
    ['reads them, in a hook written by hand', 'cat', '#!/bin/sh\nreview hook pre-push "$@"\n'],
    ['reads them and clears the environment', 'cat', '#!/bin/sh\nenv -i PATH="$PATH" review hook pre-push "$@"\n'],
  ])('that %s stops the push, and doctor names it', async (_, line, hook) => {
    const { repo, remote } = await withLine(line, hook);
    const { all } = await repo.push('origin', 'feature', 'main:refs/heads/other');
    expect([remote.ref('feature'), remote.ref('other')]).toEqual([undefined, undefined]);
    expect(all.replace(/\s+/g, ' ')).toMatch(/reads git's refs from stdin before review gets them/);
    expect(all).toContain(`2: ${line}`);
    const doctor = await repo.review('doctor');
    expect([doctor.exitCode, doctor.all]).toEqual([
      1,
      expect.stringMatching(hook && hook !== RELEASED ? "may lose git's refs" : `2: ${line}`),
    ]);
  });

  test.each([
    ['leaves stdin alone', '[ "$1" != other ] || exit 0'],
    ['hands the refs on', 'refs=$(cat); echo "$refs" | while read -r line; do :; done; exec <<END\n$refs\nEND'],
    ['leaves stdin alone, in a hook written by hand', 'echo hello', '#!/bin/sh\nreview hook pre-push "$@"\n'],
  ])('that %s changes nothing, and an empty push passes', async (_, line, hook) => {
    const scene = await withLine(line, hook);
    await succeeds(scene.repo.push('origin', 'main'));
    await expectPassed(scene);
  });

  test('is absent under husky, whose empty push passes', async () => {
    const { repo } = await uninitialised({ '.husky/pre-push': RECORD });
    await succeeds(repo.run(toolPath('husky')));
    await succeeds(repo.review('init'));
    await succeeds(repo.push('origin', 'main'));
    expect(seen(repo.sandbox)).toBe('origin\n');
  });

  test('under lefthook, a step without stdin stops the push, and with it an empty push passes', async () => {
    const { box, repo, remote } = await uninitialised({
      'lefthook.yml': 'pre-push:\n  scripts:\n    review.sh: {runner: sh}\n',
      '.lefthook/pre-push/review.sh': '#!/bin/sh\nreview hook pre-push "$@"\n',
    });
    box.link('lefthook', toolPath('lefthook'));
    await succeeds(repo.run('lefthook', 'install'));
    repo.commit('feat: a', { 'a.js': 'a\n' });
    expect([(await repo.push()).exitCode, remote.ref('feature')]).toEqual([1, undefined]);
    repo.write({ 'lefthook.yml': repo.read('lefthook.yml').replace('sh}', 'sh, use_stdin: true}') });
    await succeeds(repo.push('origin', 'main'));
  });

  test('is absent in a bare repository, whose empty push passes', async () => {
    const { box, remote } = await uninitialised();
    const bare = box.clone(remote, 'bare.git', '--bare');
    bare.write({ 'hooks/pre-push': '#!/bin/sh\nexec review hook pre-push "$@"\n' });
    await succeeds(bare.push('origin', 'main'));
  });
});

describe('changes to the hook after init', () => {
  test('added lines run, and outlive init and uninstall', async () => {
    const scene = await uninitialised();
    const { box, repo } = scene;
    await succeeds(repo.review('init'));
    repo.write({ [HOOK]: repo.read(HOOK) + RECORD });
    await succeeds(repo.review('init'));
    const commit = await expectPassed(scene);
    expect(seen(box)).toContain(commit);
    await succeeds(repo.review('uninstall'));
    expect(repo.read(HOOK)).toContain(RECORD);
    expect(repo.read(HOOK)).not.toContain('review');
  });

  test('added lines are saved when the earlier hook takes its place again', async () => {
    const { repo } = await uninitialised();
    repo.write({ [HOOK]: SCRIPT });
    await succeeds(repo.review('init'));
    repo.write({ [HOOK]: `${repo.read(HOOK)}make check\n` });
    expect((await succeeds(repo.review('uninstall'))).all).toContain(`${HOOK}.saved-1`);
    expect(repo.read(HOOK)).toBe(SCRIPT);
    expect(repo.read(`${HOOK}.saved-1`)).toContain('make check');
  });

  test('a hook that replaced ours is chained in turn, and the first is saved', async () => {
    const scene = await uninitialised();
    const { box, repo } = scene;
    repo.write({ [HOOK]: '#!/bin/sh\nexit 1\n' });
    await succeeds(repo.review('init'));
    repo.write({ [HOOK]: SCRIPT });
    expect((await succeeds(repo.review('init'))).all).toContain('before-review.saved-1');
    expect(repo.read(`${HOOK}.before-review.saved-1`)).toBe('#!/bin/sh\nexit 1\n');
    const commit = await expectPassed(scene);
    expect(seen(box)).toContain(commit);
  });
});

describe('where the hooks are', () => {
  test('paths may hold spaces, quotes and shell syntax, and node need not be on PATH', async () => {
    const { box, remote } = await uninitialised();
    const odd = `it's "a" $HOME \`true\` $& é`;
    const executable = installInto(box.folder(`${odd} tool`));
    const repo = box.clone(remote, odd);
    repo.write({ [HOOK]: SCRIPT });
    for (const _ of [1, 2]) await succeeds(repo.run('node', executable, 'init'));
    expect(repo.read(HOOK)).toContain('é tool');
    box.link('review');
    repo.git('config', '--unset', 'review.executable');
    const commit = await expectPassed({ box, repo, remote });
    expect(seen(box)).toContain(commit);
    box.program('node', 'exit 127');
    await succeeds(repo.push('origin', ':feature'));
    expect(remote.ref('feature')).toBeUndefined();
  });

  test('init in a subfolder of one worktree gates the others, and uninstall works from there', async () => {
    const scene = await uninitialised();
    const { box, repo } = scene;
    repo.git('worktree', 'add', '--quiet', '../other tree', '-b', 'other');
    await succeeds(box.folder('other tree/deep').review('init'));
    await expectBlocked(scene);
    await expectBlocked({ ...scene, repo: box.folder('other tree') });
    await succeeds(box.folder('other tree').review('uninstall'));
    expect(repo.read(HOOK)).toBeUndefined();
  });

  test('a relative core.hooksPath gets a script that a teammate can use', async () => {
    const { box, repo, remote } = await uninitialised({ '.githooks/pre-push': SCRIPT });
    repo.git('config', 'core.hooksPath', '.githooks');
    await succeeds(box.folder('work/deep').review('init', '--background'));
    expect(repo.read('.githooks/pre-push')).not.toContain(EXECUTABLE);
    repo.git('add', '--all');
    repo.git('-c', 'core.hooksPath=none', 'commit', '--quiet', '-m', 'chore: review');
    repo.git('push', '--quiet', '--no-verify', 'origin', 'HEAD:main');

    const teammate = box.clone(remote, 'teammate', '--config', 'core.hooksPath=.githooks');
    box.program('review', `echo "$2" >>"$HOME/hooks"; exec node '${EXECUTABLE}' "$@"`);
    const commit = await expectPassed({ box, repo: teammate, remote });
    expect(seen(box)).toContain(commit);
    // They did not ask for a paid review after each commit.
    expect(box.folder('home').read('hooks')).toBe('pre-push\n');

    box.link('review');
    teammate.commit('feat: more', { 'more.js': 'more\n' });
    expect((await teammate.push('origin', 'HEAD:feature')).all).toContain('stakeholder-review is not installed');
    expect(remote.ref('feature')).toBe(commit);
  });

  test('a global core.hooksPath gates only the repositories that asked, until the last one leaves', async () => {
    const scene = await uninitialised();
    const { box, repo, remote } = scene;
    const hooks = box.folder('home/my hooks');
    hooks.write({ 'pre-push': SCRIPT });
    repo.git('config', '--global', 'core.hooksPath', '~/my hooks');
    const before = snapshot(hooks);
    const other = box.clone(remote, 'other');
    await succeeds(repo.review('init'));

    const commit = other.commit('feat: unreviewed', { 'a.js': 'a\n' });
    await succeeds(other.push('origin', 'HEAD:other'));
    expect([remote.ref('other'), box.called()]).toEqual([commit, []]);
    expect(seen(box)).toContain(commit);

    await succeeds(other.review('init'));
    await succeeds(other.review('uninstall'));
    await expectBlocked(scene);
    await succeeds(repo.review('uninstall'));
    expect(snapshot(hooks)).toEqual(before);
  });

  test('a global core.hooksPath inside a repository of dotfiles does not gate every repository', async () => {
    const { box, repo, remote } = await uninitialised();
    repo.git('config', '--global', 'core.hooksPath', '~/hooks');
    await succeeds(box.repository('home').review('init'));
    const commit = repo.commit('feat: unreviewed', { 'a.js': 'a\n' });
    await succeeds(repo.push());
    expect([remote.ref('feature'), box.called()]).toEqual([commit, []]);
  });

  test('a core.hooksPath that is a file is refused before anything is written', async () => {
    const repo = sandbox().repository('new');
    repo.write({ nothing: '' });
    repo.git('config', 'core.hooksPath', 'nothing');
    const before = snapshot(repo);
    const { exitCode, stderr } = await repo.review('init');
    expect([exitCode, snapshot(repo)]).toEqual([2, before]);
    expect(stderr).toContain('git config --local --unset core.hooksPath');
  });
});
