import { describe, expect, it } from 'vitest';
import { pushed, pushScene, unreviewedPush } from '../support/pushes.ts';

/** main and feature have each moved, and the remote has both. The merge is begun and not committed. */
async function merging({ files, onMain, onFeature = { 'f1.js': 'f\n' }, config = [], flags = [] }) {
  const { repo } = await pushScene({ files: { 'shared.js': 'start\n', ...files } });
  if (config.length > 0) repo.git('config', ...config);
  repo.commit('feat: ours', onFeature);
  repo.git('checkout', '--quiet', 'main');
  repo.commit('fix: theirs', onMain);
  repo.git('checkout', '--quiet', 'feature');
  unreviewedPush(repo, 'main', 'feature');
  await repo.run('git', 'merge', '--no-commit', ...flags, 'main');
  return repo;
}

const both = { onMain: { 'shared.js': 'fix\n', 'm1.js': 'm\n' }, onFeature: { 'shared.js': 'ours\n' } };

describe('main merged into a branch', () => {
  it('costs no call when the merge is clean', async () => {
    const repo = await merging({ onMain: { 'm1.js': 'm\n' } });
    repo.commit('Merge main');
    expect((await pushed(repo)).shown).toEqual([]);
  });

  it('shows a resolution and an edit made inside the merge, and nothing of main', async () => {
    const repo = await merging(both);
    repo.commit('Merge main', { 'shared.js': 'resolved\n', 'extra.js': 'e\n' });
    const { shown, prompt } = await pushed(repo);
    expect(shown).toEqual([['extra.js', 'shared.js']]);
    expect(prompt).toMatch(/^ +-<{7}.*^\d+ \+resolved$/ms);
  });

  it.each([
    ['-X ours', { ...both, flags: ['-X', 'ours'] }],
    ['-s ours', { onMain: { 'shared.js': 'fix\n' }, flags: ['-s', 'ours'] }],
    ['a merge driver', { ...both, files: { '.gitattributes': '* merge=x\n' }, config: ['merge.x.driver', 'true'] }],
    ['the -merge attribute', { ...both, files: { '.gitattributes': '* -merge\n' } }],
  ])('shows the fix that %s threw away', async (_, scene) => {
    const repo = await merging(scene);
    repo.commit('Merge main');
    const { shown, prompt } = await pushed(repo);
    expect(shown).toEqual([['shared.js']]);
    expect(prompt).toMatch(/^ +-fix$/m);
  });

  it('shows a file that main deleted and the merge kept', async () => {
    const repo = await merging({ ...both, onMain: { 'shared.js': null } });
    repo.commit('Merge main');
    expect((await pushed(repo)).prompt).toMatch(/^\d+ \+ours$/m);
  });

  it('shows only what was slipped into an octopus merge', async () => {
    const { repo } = await pushScene();
    for (const name of ['x', 'y', 'feature']) {
      repo.git('checkout', '--quiet', '-B', name, 'main');
      repo.commit(`feat: ${name}`, { [`${name}.js`]: `${name}\n` });
    }
    unreviewedPush(repo, 'x', 'y', 'feature');
    repo.git('merge', '--no-commit', 'x', 'y');
    repo.commit('Merge both', { 'extra.js': 'e\n' });
    expect((await pushed(repo)).shown).toEqual([['extra.js']]);
  });

  it('shows commits of the local main that the remote lacks', async () => {
    const { repo } = await pushScene();
    repo.commit('feat: f', { 'f1.js': 'f\n' });
    unreviewedPush(repo, 'feature');
    repo.git('checkout', '--quiet', 'main');
    repo.commit('feat: m', { 'm1.js': 'm\n' });
    repo.git('checkout', '--quiet', 'feature');
    repo.git('merge', '--no-edit', 'main');
    expect((await pushed(repo)).shown).toEqual([['m1.js']]);
  });
});
