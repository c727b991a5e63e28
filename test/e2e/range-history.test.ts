import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { pushTargets } from '../../src/change/targets/push-targets.ts';
import { readDiff } from '../../src/git/diff.ts';
import { readRange } from '../../src/git/range.ts';
import { readBranches } from '../../src/git/refs.ts';
import { openRepository } from '../../src/git/repository.ts';
import { sandbox } from '../support/index.ts';

const POLICY = { rules: [], verify: {} };
const BRANCHES = ['main', 'a', 'b', 'c'];
const ZERO = '0'.repeat(40);

const step = fc.record({
  action: fc.constantFrom('commit', 'commit', 'merge', 'merge', 'push', 'push', 'fetch', 'restart', 'delete'),
  mine: fc.constantFrom(true, true, false),
  branch: fc.constantFrom(...BRANCHES),
  other: fc.constantFrom(...BRANCHES),
  tracking: fc.boolean(),
});

/** Every commit that is no merge adds one file, named after its message. */
function commit(repo, branch, parents, name) {
  const files = new Set(parents.flatMap((parent) => repo.git('ls-tree', parent).split('\n')));
  if (parents.length === 1) files.add(`100644 blob ${repo.git('rev-parse', 'main:start')}\t${name}`);
  const input = `${[...files].join('\n')}\n`;
  const tree = execFileSync('git', ['mktree'], { cwd: repo.path, env: repo.sandbox.env, input }).toString().trim();
  const made = repo.git('commit-tree', '-m', name, ...parents.flatMap((parent) => ['-p', parent]), tree);
  repo.git('update-ref', `refs/heads/${branch}`, made);
}

it.each([2, 3])('the range of a push is what the remote gains by it (seed %i)', async (seed) => {
  const box = sandbox();
  const remote = box.repository('remote.git', '--bare');
  const first = box.repository('first');
  first.commit('start', { start: 'start\n' });
  first.git('push', '--quiet', remote.path, 'main');
  const [me, them] = ['me', 'them'].map((name) => box.clone(remote, name));
  for (const repo of [me, them]) {
    repo.git('checkout', '--quiet', '--detach');
    for (const branch of BRANCHES.slice(1)) repo.git('branch', branch);
  }
  const repository = await openRepository(me.path, box.env);
  const commitsOf = (repo, ...revisions) => repo.git('rev-list', ...revisions).split('\n');
  const everOnRemote = new Set(commitsOf(remote, '--all'));
  const seen = { exact: 0, merges: 0 };

  async function checkPush(branch, to) {
    const [localRef, remoteRef] = [branch, to].map((name) => `refs/heads/${name}`);
    const update = { localRef, localOid: me.ref(branch), remoteRef, remoteOid: remote.ref(to) ?? ZERO };
    const push = { remote: 'origin', url: `file://${remote.path}`, updates: [update] };
    const [[{ tip, known }]] = await pushTargets(
      { repository, policy: POLICY },
      await readBranches(repository.git),
      push,
    );
    const range = await readRange(repository, tip, known);
    const chosen = range.commits.map(({ oid }) => oid);

    const had = new Set(commitsOf(remote, to === 'main' ? 'main' : '--all'));
    const gained = commitsOf(me, tip).filter((oid) => !had.has(oid));
    const isCurrent = BRANCHES.every((name) => me.ref(`refs/remotes/origin/${name}`) === remote.ref(name));
    // Only a branch that someone rewrote since the last fetch can hide a commit, and the remote once had that one.
    const missed = gained.filter((oid) => !chosen.includes(oid));
    expect(missed.filter((oid) => isCurrent || !everOnRemote.has(oid))).toEqual([]);
    if (isCurrent) expect(chosen.toSorted()).toEqual(gained.toSorted());

    const names = range.commits.filter(({ parents }) => parents.length === 1).map(({ message }) => message);
    const files = await readDiff(repository.git, range.base, tip);
    expect(files.map(({ path }) => path).sort()).toEqual(names.sort());
    if (isCurrent && gained.length > 0) seen.exact++;
    if (range.bases.length > 1) seen.merges++;
  }

  for (const [index, { action, mine, branch, other, tracking }] of fc.sample(step, { seed, numRuns: 130 }).entries()) {
    const repo = mine ? me : them;
    const source = (tracking && repo.ref(`refs/remotes/origin/${other}`)) || repo.ref(other);
    if (action === 'commit') commit(repo, branch, [branch], `c${index}`);
    if (action === 'merge' && source !== repo.ref(branch)) commit(repo, branch, [branch, source], `m${index}`);
    if (action === 'restart') repo.git('branch', '--force', branch, source);
    if (action === 'fetch') repo.git('fetch', '--quiet', '--prune');
    if (action === 'delete' && branch !== 'main' && remote.ref(branch)) repo.git('push', 'origin', `:${branch}`);
    if (action !== 'push') continue;
    const to = tracking ? other : branch;
    if (mine) await checkPush(branch, to);
    repo.git('push', '--quiet', 'origin', `+${branch}:refs/heads/${to}`);
    for (const oid of commitsOf(remote, to)) everOnRemote.add(oid);
  }
  expect(seen.exact).toBeGreaterThan(0);
  expect(seen.merges).toBeGreaterThan(0);
});

it('a range is the same whichever range was read before it', async () => {
  const repo = sandbox().repository('work');
  const [a, b] = ['a', 'b'].map((name) => repo.commit(name, { [name]: name }));
  repo.git('checkout', '--quiet', '-b', 'side', a);
  const c = repo.commit('c', { c: 'c' });
  repo.git('merge', '--quiet', '--no-edit', b);
  const tip = repo.commit('d', { d: 'd' });
  const questions = [[], [a], [b], [c], [a, b], [b, c], [a, b, c], [tip]].map((known) => [tip, known]);
  questions.push([b, [a]]);
  const open = () => openRepository(repo.path, repo.sandbox.env);
  const alone = await Promise.all(questions.map(async (question) => readRange(await open(), ...question)));
  const repository = await open();
  for (const before of questions) {
    for (const [index, question] of questions.entries()) {
      await readRange(repository, ...before);
      expect(await readRange(repository, ...question)).toEqual(alone[index]);
    }
  }
});
