import { askRemote, defaultBranchOf, defaultTip, lastFetched, upstreamTips } from '../../git/default-branch.ts';
import { isPlainNewWork, readParents, wrapInCommit } from '../../git/range.ts';
import {
  type Branches,
  branchOf,
  commitsOf,
  destinationOf,
  isZero,
  proposedBranch,
  type RemoteState,
  refOf,
  withoutTopic,
} from '../../git/refs.ts';
import { type currentState, type RefUpdate, withoutLogin } from '../../git/remote.ts';
import type { Git } from '../../git/repository.ts';
import type { Policy, Project } from '../../policy/policy.ts';
import { isGuarded, verifyFor } from '../../policy/selection/verify.ts';
import { once } from '../../system/memoize.ts';
import { isDefault, knownCommits, reviewedTips, startOfWork, type Target } from './target.ts';

export const refspec = (from: string, destination: string): string =>
  from === destination ? from : `${from}:${refOf(destination)}`;

export interface PrePushInput {
  remote: string;
  url: string;
  updates: RefUpdate[];
}

/** One line of git's stdin, with its commits. */
interface PushedRef extends RefUpdate {
  tip: string;
  old?: string;
  localBranch?: string;
}

/** The remote as last fetched, and a way to ask it. */
interface RemoteView {
  remote: string;
  url: string;
  branches: Branches;
  tracked: RemoteState;
  ask(): ReturnType<typeof currentState>;
}

export const carriesCode = ({ localRef, localOid, remoteRef }: RefUpdate): boolean =>
  !isZero(localOid) && ![localRef, remoteRef].every((ref) => ref.startsWith('refs/notes/'));

const shortName = (ref: string) => destinationOf(ref).replace(/^refs\//, '');

/** Decides what each line of git's stdin needs reviewed, in rounds. A round relies on those before it having passed. */
export async function pushTargets(
  { repository, policy }: Project,
  branches: Branches,
  { remote, url, updates }: PrePushInput,
): Promise<Target[][]> {
  const { git } = repository;
  const refs = await readRefs(git, branches, updates);
  const ask = once(async () => {
    const state = await askRemote(repository, branches, remote, url);
    // Git says that the ref is new, so a record of it is from before it was deleted.
    for (const { remoteRef, remoteOid } of updates) if (isZero(remoteOid)) state.refs.delete(remoteRef);
    return state;
  });
  const tracked = await lastFetched(repository, branches, remote, ask);
  const to = { remote, url, branches, tracked, ask };

  const rounds: Target[][] = [];
  for (const round of refs.length > 1 ? await sortRefs(git, policy, to, refs) : [refs]) {
    const reviewed = rounds.flat().filter(({ destination }) => verifyFor(policy, destination) !== 'none');
    const alongside = reviewed.map(({ tip }) => tip);
    const targets: Target[] = [];
    for (const ref of round) targets.push(await targetOf(git, policy, to, ref, alongside));
    rounds.push(targets);
  }
  return rounds;
}

async function readRefs(git: Git, branches: Branches, updates: RefUpdate[]): Promise<PushedRef[]> {
  const ends = updates.flatMap(({ localOid, remoteOid, remoteRef: name }) =>
    [localOid, remoteOid].map((oid) => ({ name, oid })),
  );
  const commits = await commitsOf(git, branches, ends);
  return Promise.all(
    updates.map(async (update, index) => ({
      ...update,
      tip: commits[index * 2] ?? (await wrapInCommit(git, update.localOid, shortName(update.remoteRef))),
      old: commits[index * 2 + 1],
      localBranch: update.localRef === 'HEAD' ? branches.current?.name : branchOf(update.localRef),
    })),
  );
}

/** Sorts refs into rounds, the default branch first and tags last, so that what rests on a ref does not review it again. */
async function sortRefs(git: Git, policy: Policy, to: RemoteView, refs: PushedRef[]): Promise<PushedRef[][]> {
  const state = refs.every(({ old }) => old) ? to.tracked : await to.ask();
  const upstream = await upstreamTips(git, to.branches, { ...to, head: state.head });
  const olds = new Map(refs.flatMap(({ remoteRef, old }) => (old ? [[remoteRef, old]] : [])));
  const known = [
    reviewedTips(policy, { refs: new Map([...state.refs, ...olds]) }),
    defaultTip(state) ?? [],
    upstream,
  ].flat();
  const tips = refs.map(({ tip }) => tip);
  const rankOf = (branch?: string) => (branch ? Number(!isDefault(branch, state)) : 2);
  const ranked = refs.map((ref) => ({
    ...ref,
    rank: rankOf(branchOf(ref.remoteRef) ?? proposedBranch(ref.remoteRef)),
  }));
  return inRounds(ranked, await readParents(git, tips, known));
}

async function targetOf(
  git: Git,
  policy: Policy,
  to: RemoteView,
  ref: PushedRef,
  alongside: string[],
): Promise<Target> {
  const { tip, old, localRef, localBranch } = ref;
  const asked = (await isSettledByStdin(git, policy, to, ref)) ? undefined : await to.ask();
  const { head, refs } = asked ?? to.tracked;
  const names = [...refs.keys()].flatMap((name) => branchOf(name) ?? []);
  const remoteRef = withoutTopic(ref.remoteRef, names);
  const upstream = await upstreamTips(git, to.branches, { ...to, head }, localBranch);
  const state = { head, refs: old ? new Map([...refs, [remoteRef, old]]) : refs };
  // Other branches count as reviewed only if the remote was asked, as tracking refs may be out of date.
  const vouching = asked ?? { head: defaultBranchOf(state), refs: new Map() };
  const known = knownCommits(policy, vouching, remoteRef, { old, upstream, alongside });
  const remote = withoutLogin(to.remote);
  return {
    tip,
    known,
    ...(await startOfWork(git, policy, state, remoteRef, upstream)),
    tag: ref.localOid === tip ? undefined : ref.localOid,
    label: `${localBranch ?? localRef.replace(/^refs\//, '')} → ${remote}/${shortName(ref.remoteRef)}`,
    destination: destinationOf(remoteRef),
    localBranch,
    isElsewhere: !localBranch || localBranch !== to.branches.current?.name || undefined,
    pushedAs: [remote, refspec(localBranch ?? localRef, destinationOf(ref.remoteRef))],
    notices: asked?.failed ? ['The remote did not say what it has, so the range rests on the last fetch.'] : [],
  };
}

/** Tells whether git's own line says enough, so that the remote need not be asked. */
async function isSettledByStdin(
  git: Git,
  policy: Policy,
  { tracked, branches }: RemoteView,
  ref: PushedRef,
): Promise<boolean> {
  const branch = branchOf(ref.remoteRef);
  if (!ref.old || !branch) return false;
  if (isDefault(branch, tracked)) return true;
  if (verifyFor(policy, branch) === 'all') return false;
  return isGuarded(policy, branch) || isPlainNewWork(git, ref.tip, ref.old, branches.fetchedTips);
}

/** The parents of each commit that is new to the remote. A commit comes after its parents. */
export type NewCommits = ReadonlyMap<string, readonly string[]>;

interface RankedTip {
  tip: string;
  /** Of two refs that share commits, the lower rank goes first. */
  rank: number;
}

/**
 * Sorts the refs of a push into rounds. Those in one round share no new commit, so they can be reviewed together.
 * Where refs do share one, the parent comes in an earlier round than what is stacked on it.
 */
export function inRounds<Ref extends RankedTip>(refs: readonly Ref[], commits: NewCommits): Ref[][] {
  const places = new Map([...commits.keys()].map((commit, place) => [commit, place]));
  const placeOf = ({ tip }: Ref) => places.get(tip) ?? -1;
  const roundOfCommit = new Map<string, number>();
  const rounds = new Map<Ref, number>();
  for (const ref of refs.toSorted((a, b) => a.rank - b.rank || placeOf(a) - placeOf(b))) {
    let round = 0;
    // The set grows while it is walked, down to the commits that the remote or an earlier ref has.
    const reached = new Set([ref.tip]);
    for (const commit of reached) {
      const earlier = roundOfCommit.get(commit);
      if (earlier !== undefined) round = Math.max(round, earlier + 1);
      else for (const parent of commits.get(commit) ?? []) reached.add(parent);
    }
    for (const commit of reached)
      if (commits.has(commit) && !roundOfCommit.has(commit)) roundOfCommit.set(commit, round);
    rounds.set(ref, round);
  }
  const byRank = refs.toSorted((a, b) => a.rank - b.rank);
  return [...new Set(rounds.values())]
    .sort((a, b) => a - b)
    .map((round) => byRank.filter((ref) => rounds.get(ref) === round));
}
