import { expect, test } from 'vitest';
import { reject, TOKEN } from '../support/index.ts';
import { filesIn, pushed, pushScene, theyPush } from '../support/pushes.ts';

const change = (name) => [`feat: ${name}`, { [name]: `// ${name}\n` }];

function branch(repo, name, from, ...commit) {
  repo.git('checkout', '--quiet', '--no-track', '-b', name, from);
  return repo.commit(...(commit.length > 0 ? commit : change(`${name}.js`)));
}

test('a fork that is behind pays only for its own commits, and for those of any remote but its upstream', async () => {
  const { box, repo, remote } = await pushScene();
  const upstream = box.clone(remote, 'upstream.git', '--bare');
  theyPush({ box, remote: upstream }, 'main', { 'theirs.js': `const key = '${TOKEN}';\n` });
  theyPush({ box, remote: upstream }, 'draft', { 'draft.js': 'draft\n' });
  repo.git('remote', 'add', '--fetch', 'source', upstream.path);
  branch(repo, 'mine', 'source/main');
  expect((await repo.push()).all).toContain('theirs.js');

  repo.git('branch', '--set-upstream-to', 'source/main');
  expect((await pushed(repo)).shown).toEqual([['mine.js']]);

  repo.git('branch', '--unset-upstream');
  repo.git('remote', 'rename', 'source', 'upstream');
  repo.git('push', '--quiet', '--no-verify', 'origin', ':mine');
  expect((await repo.json('run')).coverage.reviewed).toEqual(['mine.js']);
  const { shown } = await pushed(repo, 'origin', 'upstream/main:main', 'upstream/draft:refs/heads/draft');
  expect([shown, remote.ref('main')]).toEqual([[['draft.js']], upstream.ref('main')]);
});

test('a change proposed to Gerrit meets the rules of the branch that it is for', async () => {
  const rules = '[{id: trunk, when: {branch: [main]}, require: [legal]}]';
  const { box, repo } = await pushScene({ config: `extends: [review:base]\nrules: ${rules}\n` });
  repo.commit(...change('a.js'));
  repo.git('push', '--quiet', '--no-verify', 'origin', 'feature');
  repo.git('config', 'remote.origin.push', 'HEAD:refs/for/main');
  expect((await repo.json('explain')).selected).toEqual(['legal']);
  expect((await pushed(repo, 'origin', 'HEAD:refs/for/main/login%wip')).shown).toEqual([['a.js']]);
  expect(box.called()).toEqual(['legal']);
});

test('stacked branches go parents first, and nothing goes to a reviewer while a parent holds a secret', async () => {
  const { box, repo } = await pushScene();
  branch(repo, 'parent', 'main');
  branch(repo, 'child', 'parent');
  expect((await pushed(repo, 'origin', 'child', 'parent')).shown).toEqual([['parent.js'], ['child.js']]);

  repo.git('checkout', '--quiet', '-B', 'parent', 'child');
  repo.commit('feat: key', { 'key.js': `const key = '${TOKEN}';\n` });
  repo.git('checkout', '--quiet', '-B', 'child');
  repo.commit(...change('more.js'));
  box.claude({});
  expect([(await repo.push('origin', 'child', 'parent')).exitCode, box.called()]).toEqual([1, []]);
});

test('independent branches are reviewed together, and one rejection stops all but wastes no answer', async () => {
  const { box, repo, remote } = await pushScene();
  for (const name of ['a', 'b', 'c']) branch(repo, name, 'main');
  const waitFor = `${box.path}/all-asked`;
  box.claude({ '*': [{ ifSees: 'b.js', waitFor, ...reject({ file: 'b.js' }) }, { waitFor }] });
  const pushing = repo.push('origin', 'a', 'b', 'c');
  await expect.poll(() => box.calls().flatMap(filesIn).sort(), { timeout: 30_000 }).toEqual(['a.js', 'b.js', 'c.js']);
  box.folder('.').write({ 'all-asked': '' });
  expect((await pushing).all).toMatch(/a → origin\/a.*b → origin\/b.*The input is trusted/s);
  expect(remote.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  expect((await pushed(repo, 'origin', 'a', 'c')).shown).toEqual([]);
});
