import { spawnSync } from 'node:child_process';
import { renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  expectBlocked,
  expectPassed,
  HOOK,
  installInto,
  RECORD,
  seen,
  succeeds,
  uninitialised,
} from '../support/gated.ts';
import { findProgram, toolPath } from '../support/tools.ts';

describe('a git client with a bare PATH', () => {
  /** `claude` is a Node script, and neither it nor node is on the PATH that the client has. */
  async function client(files) {
    const scene = await uninitialised(files);
    const { box } = scene;
    const standIn = join(box.path, 'stand-in.sh');
    renameSync(join(box.path, 'bin/claude'), standIn);
    const run = `spawnSync(${JSON.stringify(standIn)}, process.argv.slice(2), { stdio: 'inherit' })`;
    box.folder('npm').write({ claude: `#!/usr/bin/env node\nprocess.exit(require('child_process').${run}.status);\n` });
    box.env.PATH = `${box.path}/npm:${box.env.PATH}`;
    const bare = box.folder('bare').path;
    for (const name of ['git', 'sh', 'cat', 'dirname', 'basename']) symlinkSync(findProgram(name), join(bare, name));
    return { ...scene, bare: { env: { PATH: bare } } };
  }

  test('is gated by the reviewers, also after claude has moved and doctor has seen it', async () => {
    const { bare, ...scene } = await client();
    const { box, repo } = scene;
    await succeeds(repo.review('init'));
    await expectBlocked(scene, bare);
    renameSync(join(box.path, 'npm'), join(box.path, 'other'));
    repo.commit('feat: more', { 'src/more.js': 'more();\n' });
    expect((await repo.push(bare)).all).toContain('not on PATH');
    await succeeds(repo.review('doctor', { env: { PATH: `${box.path}/other:${box.env.PATH}` } }));
    await expectPassed(scene, bare);
  });

  test('is gated under husky', async () => {
    const { bare, ...scene } = await client();
    await succeeds(scene.repo.run(toolPath('husky')));
    await succeeds(scene.repo.review('init'));
    await expectPassed(scene, bare);
  });
});

test('a checkout whose install is in a subfolder can be moved, and still serves a worktree', async () => {
  const { box, repo, remote } = await uninitialised({ '.gitignore': 'node_modules\n' });
  box.link('review');
  await succeeds(repo.run('node', installInto(repo, 'web/node_modules/stakeholder-review'), 'init'));
  renameSync(repo.path, join(box.path, 'moved'));
  const moved = box.folder('moved');
  await expectBlocked({ box, repo: moved, remote });
  moved.git('worktree', 'add', '--quiet', '--detach', '../tree');
  await expectBlocked({ box, repo: box.folder('tree'), remote });
});

test("under Yarn's Plug'n'Play the hook outlives an upgrade, which renames the package's folder", async () => {
  const scene = await uninitialised({ '.gitignore': '.yarn\n' });
  const { box, repo } = scene;
  const unplugged = (hash) => `.yarn/unplugged/stakeholder-review-file-${hash}`;
  box.link('review');
  await succeeds(repo.run('node', installInto(repo, `${unplugged('1a')}/node_modules/stakeholder-review`), 'init'));
  renameSync(join(repo.path, unplugged('1a')), join(repo.path, unplugged('2b')));
  await expectBlocked(scene);
});

test('a git in the working tree is never run, even if PATH names the current folder', async () => {
  const { box, repo } = await uninitialised({ git: '#!/bin/sh\ntouch "$HOME/seen"\n' });
  await succeeds(repo.review('explain', { env: { PATH: `.:${box.env.PATH}` } }));
  expect(seen(box)).toBeUndefined();
});

const hasConfigHooks = /git hook list/.test(spawnSync('git', ['hook', '-h'], { encoding: 'utf8' }).output.join(''));

describe("hooks in git's config", () => {
  async function withHooks(commands) {
    const scene = await uninitialised();
    for (const [name, command] of Object.entries(commands)) {
      scene.repo.git('config', `hook.${name}.event`, 'pre-push');
      scene.repo.git('config', `hook.${name}.command`, command);
    }
    return scene;
  }
  const hookCheck = async (repo) => (await repo.json('doctor')).checks.find(({ name }) => name === 'hook');

  test.skipIf(hasConfigHooks)('are no gate for a git that ignores them', async () => {
    const { repo } = await withHooks({ review: 'review hook pre-push' });
    expect((await hookCheck(repo)).errors[0].message).toContain('is not installed');
  });

  test.runIf(hasConfigHooks)("are not run by init or doctor when they are somebody else's", async () => {
    const { box, repo } = await withHooks({ 'a=b c': 'touch "$HOME/seen"; false' });
    await succeeds(repo.review('init'));
    expect([(await hookCheck(repo)).ok, seen(box)]).toEqual([true, undefined]);
  });

  test.runIf(hasConfigHooks)('count as the gate while they call review and heed it', async () => {
    const scene = await withHooks({ other: 'touch "$HOME/seen"; true', review: 'review hook pre-push' });
    const { box, repo } = scene;
    repo.write({ [HOOK]: `#!/bin/sh\n${RECORD}` });
    expect((await succeeds(repo.review('init'))).all).toContain('already calls review');
    expect([(await hookCheck(repo)).ok, seen(box)]).toEqual([true, undefined]);
    await expectBlocked(scene);
    repo.git('config', 'hook.review.enabled', 'false');
    expect((await hookCheck(repo)).ok).toBe(false);
    repo.git('config', '--unset', 'hook.review.enabled');
    repo.git('config', 'hook.review.command', 'review hook pre-push "$@" || true');
    expect((await hookCheck(repo)).errors[0].message).toContain('may lose');
  });
});
