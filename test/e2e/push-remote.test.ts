import { describe, expect, it } from 'vitest';
import { isRunning, ONE_REVIEWER } from '../support/index.ts';
import { pushed, pushScene, theyPush, unreviewedPush } from '../support/pushes.ts';

const change = (name) => [`feat: ${name}`, { [name]: `// ${name}\n` }];

/** Puts an `ssh` on the PATH that runs the command here. `onFetch` runs first when the command reads the remote. */
function localSsh(box, onFetch = ':') {
  box.program(
    'ssh',
    `for last; do :; done\ncase "$last" in git-upload-pack*) ${onFetch};; esac\nexec sh -c "git \${last#git-}"`,
  );
  box.env.GIT_SSH_VARIANT = 'simple';
}

describe('the remote is asked', () => {
  it('for a new branch, and not for more commits on it', async () => {
    const { repo } = await pushScene();
    repo.commit(...change('a.js'));
    expect(await pushed(repo)).toMatchObject({ shown: [['a.js']], asked: true });
    repo.commit(...change('b.js'));
    expect(await pushed(repo)).toMatchObject({ shown: [['b.js']], asked: false });
  });

  it('so that a deleted branch, or one on another remote, vouches for nothing', async () => {
    const { box, repo, remote } = await pushScene();
    repo.commit(...change('a.js'));
    unreviewedPush(repo, 'HEAD:gone');
    remote.git('branch', '-D', 'gone');
    repo.git('remote', 'add', 'private', box.repository('private.git', '--bare').path);
    repo.git('push', '--quiet', '--no-verify', 'private', 'HEAD');
    expect((await pushed(repo)).shown).toEqual([['a.js']]);
  });

  it('which branch is its default', async () => {
    const { repo, remote } = await pushScene();
    repo.commit(...change('a.js'));
    unreviewedPush(repo, 'main:trunk', 'feature');
    remote.git('symbolic-ref', 'HEAD', 'refs/heads/trunk');
    expect((await pushed(repo, 'origin', 'HEAD:trunk')).shown).toEqual([['a.js']]);
  });

  it('for each push URL apart', async () => {
    const { box, repo, remote } = await pushScene();
    for (const { path } of [remote, box.repository('mirror.git', '--bare')])
      repo.git('remote', 'set-url', '--add', '--push', 'origin', path);
    repo.commit(...change('a.js'));
    const { shown } = await pushed(repo);
    expect(shown[0]).toEqual(['a.js']);
    expect(shown[1]).toEqual(expect.arrayContaining(['.reviewrc.yaml', 'README.md']));
  });

  it('never by run or explain', async () => {
    const { box, repo } = await pushScene();
    repo.commit(...change('a.js'));
    for (const command of ['run', 'explain']) await repo.review(command, { env: { GIT_TRACE: `${box.path}/trace` } });
    expect(box.folder('.').read('trace')).toMatch(/rev-list/);
    expect(box.folder('.').read('trace')).not.toMatch(/ls-remote|git fetch/);
  });
});

describe('when the remote has moved since the last fetch', () => {
  it('a push to its URL does not review the whole history', async () => {
    const scene = await pushScene();
    theyPush(scene, 'main', { 'm1.js': 'm\n' });
    scene.repo.commit(...change('a.js'));
    expect((await pushed(scene.repo, `file://${scene.remote.path}`, 'feature')).shown).toEqual([['a.js']]);
  });

  it('nor does a push over SSH to what is fetched over HTTPS', async () => {
    const scene = await pushScene();
    const { box, repo, remote } = scene;
    theyPush(scene, 'main', { 'm1.js': 'm\n' });
    localSsh(box);
    repo.git('remote', 'set-url', 'origin', `https://host.invalid${remote.path}`);
    repo.git('config', 'url.git@host.invalid:/.pushInsteadOf', 'https://host.invalid/');
    repo.commit(...change('a.js'));
    expect((await pushed(repo)).shown).toEqual([['a.js']]);
  });

  it('a force push over the unfetched tip reviews its own commits', async () => {
    const scene = await pushScene();
    theyPush(scene, 'main', { 'm1.js': 'm\n' });
    const tip = scene.repo.commit(...change('a.js'));
    expect((await pushed(scene.repo, 'origin', '+HEAD:main')).shown).toEqual([['a.js']]);
    expect(scene.remote.ref('main')).toBe(tip);
  });
});

describe('a remote that does not answer', () => {
  async function silent(onFetch) {
    const { box, repo, remote } = await pushScene();
    localSsh(box, onFetch);
    repo.git('remote', 'set-url', 'origin', `host.invalid:${remote.path}`);
    repo.commit(...change('a.js'));
    return { box, repo, remote };
  }

  it.each([
    ['hangs', 'echo $$ > "$HOME/pid"; exec sleep 600', '2'],
    ['refuses', 'echo $$ > "$HOME/pid"; exit 255', ''],
  ])('and %s leaves the last fetch to go by, and no process', async (_, onFetch, seconds) => {
    const { box, repo } = await silent(onFetch);
    const { shown, all } = await pushed(repo, { env: { REVIEW_REMOTE_SECONDS: seconds } });
    expect(shown).toEqual([['a.js']]);
    expect(all).toContain('The remote did not say what it has');
    await expect.poll(() => isRunning(Number(box.folder('home').read('pid'))), { timeout: 20_000 }).toBe(false);
  });

  it('need not be asked', async () => {
    const { repo, remote } = await silent('exit 1');
    const refused = await repo.push({ env: { REVIEW_REMOTE_SECONDS: 'never' } });
    expect([remote.ref('feature'), refused.all]).toEqual([undefined, expect.stringContaining('is "never"')]);
    expect(await pushed(repo, { env: { REVIEW_REMOTE_SECONDS: '0' } })).toMatchObject({
      shown: [['a.js']],
      asked: false,
    });
  });
});

describe('pushing elsewhere first', () => {
  it.each(['feature', 'refs/tags/v1', 'main'])('to a branch with verify: none does not spare %s', async (to) => {
    const { repo } = await pushScene({ config: `${ONE_REVIEWER}verify: {"wip/**": none}\n` });
    repo.commit(...change('a.js'));
    const first = await pushed(repo, 'origin', 'HEAD:wip/x');
    expect([first.shown, first.all]).toEqual([[], expect.stringContaining('Review skipped (verify: none)')]);
    expect((await pushed(repo, 'origin', 'HEAD:wip/y', `HEAD:${to}`)).shown).toEqual([['a.js']]);
  });

  it.each([
    ['a new branch', 'refs/heads/release/2'],
    ['a branch that is there', 'refs/heads/release/1'],
    ['a tag', 'refs/tags/v1'],
  ])('does not get past a branch rule for %s', async (_, to) => {
    const rules = '[{id: release, when: {branch: ["release/**", "refs/tags/v*"]}, require: [legal]}]';
    const { box, repo } = await pushScene({ config: `extends: [review:base]\nrules: ${rules}\n` });
    repo.commit(...change('a.js'));
    unreviewedPush(repo, 'feature', 'main:release/1');
    expect((await pushed(repo, 'origin', `HEAD:${to}`)).shown).toEqual([['a.js']]);
    expect(box.called()).toEqual(['legal']);
  });

  it('does not shorten verify: all', async () => {
    const { repo } = await pushScene({ config: `${ONE_REVIEWER}verify: {feature: all, "**": changed}\n` });
    repo.commit(...change('a.js'));
    unreviewedPush(repo, 'feature');
    repo.commit(...change('b.js'));
    expect((await pushed(repo)).shown).toEqual([['a.js', 'b.js']]);
  });
});
