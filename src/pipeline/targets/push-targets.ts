import type { Policy } from '../../core/policy.ts';
import type { Target } from '../../core/run.ts';
import { isGuarded, verifyFor } from '../../core/selection/verify.ts';
import { USUAL_DEFAULTS } from '../../git/branches.ts';
import { peelToCommits } from '../../git/objects.ts';
import { isPlainNewWork, wrapInCommit } from '../../git/range.ts';
import {
  currentBranch,
  currentState,
  isZero,
  type RefUpdate,
  type RemoteState,
  trackedState,
  withoutLogin,
} from '../../git/remote.ts';
import type { Git } from '../../git/repository.ts';

const HEADS = 'refs/heads/';

const branchOf = (ref: string) => (ref.startsWith(HEADS) ? ref.slice(HEADS.length) : undefined);
const isDefault = (branch: string, { defaultBranch }: RemoteState) =>
  defaultBranch ? branch === defaultBranch : USUAL_DEFAULTS.includes(branch);

export const defaultTip = ({ defaultBranch, refs }: RemoteState): string | undefined =>
  [defaultBranch ?? USUAL_DEFAULTS]
    .flat()
    .map((name) => refs.get(HEADS + name))
    .find(Boolean);

/**
 * The commits that a push to `ref` does not have to review, given what the remote has, where `ref` stands on it,
 * and the tips that are reviewed earlier in the same push.
 */
export function knownCommits(
  policy: Policy,
  remote: RemoteState,
  ref: string,
  old = remote.refs.get(ref),
  alongside: readonly string[] = [],
): string[] {
  const branch = branchOf(ref);
  const trunk = defaultTip(remote);
  if (branch && isDefault(branch, remote)) return old ? [old] : [];
  if (verifyFor(policy, branch ?? ref) === 'all') return trunk ? [trunk] : [];
  if (isGuarded(policy, branch ?? ref)) return [old ?? trunk ?? []].flat();
  // A branch that is never reviewed vouches for nothing, unless it is the one that all work starts from.
  const reviewed = [...remote.refs].filter(([name]) => verifyFor(policy, branchOf(name) ?? name) !== 'none');
  return [...new Set([old ?? [], trunk ?? [], reviewed.map(([, commit]) => commit), alongside].flat())];
}

export const refspec = (from: string, destination: string): string =>
  from === destination ? from : `${from}:${destination.startsWith('refs/') ? '' : HEADS}${destination}`;

export interface Push {
  remote: string;
  url: string;
  updates: RefUpdate[];
}

export const carriesCode = ({ localRef, localOid, remoteRef }: RefUpdate): boolean =>
  !isZero(localOid) && ![localRef, remoteRef].every((ref) => ref.startsWith('refs/notes/'));

/** What each line of git's stdin needs reviewed. The remote is asked only where those lines leave it open. */
export async function pushTargets(git: Git, policy: Policy, { remote, url, updates }: Push): Promise<Target[]> {
  const oids = updates.flatMap(({ localOid, remoteOid }) => [localOid, remoteOid]);
  const [peeled, tracked, head] = await Promise.all([
    peelToCommits(git, oids),
    trackedState(git, remote),
    updates.some(({ localRef }) => localRef === 'HEAD') ? currentBranch(git) : undefined,
  ]);
  const commitAt = new Map(oids.map((oid, index) => [oid, peeled[index]]));
  // The default branch goes first and tags last, so that what rests on an earlier ref does not review it again.
  const rank = ({ remoteRef }: RefUpdate, branch = branchOf(remoteRef)) =>
    branch ? Number(!isDefault(branch, tracked)) : 2;

  let asked: ReturnType<typeof currentState> | undefined;
  const targets: Target[] = [];
  const alongside: string[] = [];
  for (const { localRef, localOid, remoteRef, remoteOid } of updates.toSorted((a, b) => rank(a) - rank(b))) {
    const branch = branchOf(remoteRef);
    const destination = branch ?? remoteRef;
    const name = destination.replace(/^refs\//, '');
    const tip = commitAt.get(localOid) ?? (await wrapInCommit(git, localOid, name));
    const old = commitAt.get(remoteOid);
    const localBranch = localRef === 'HEAD' ? head : branchOf(localRef);
    const label = `${localBranch ?? localRef.replace(/^refs\//, '')} → ${withoutLogin(remote)}/${name}`;
    const pushedAs = [withoutLogin(remote), refspec(localBranch ?? localRef, destination)];
    const target = { tip, label, destination, localBranch, pushedAs };

    const verify = verifyFor(policy, destination);
    const settledByStdin =
      old &&
      branch &&
      (isDefault(branch, tracked) ||
        (verify !== 'all' && (isGuarded(policy, branch) || (await isPlainNewWork(git, tip, old)))));
    if (settledByStdin)
      targets.push({ ...target, known: [old], trunk: isDefault(branch, tracked) ? old : defaultTip(tracked) });
    else {
      asked ??= currentState(git, url);
      const { refs, defaultBranch = tracked.defaultBranch, failed } = await asked;
      // Git says that the ref is new, so a record of it is from before it was deleted.
      if (isZero(remoteOid)) refs.delete(remoteRef);
      const notices = failed ? ['The remote did not say what it has, so the range rests on the last fetch.'] : [];
      const known = knownCommits(policy, { refs, defaultBranch }, remoteRef, old, alongside);
      targets.push({ ...target, known, trunk: defaultTip({ refs, defaultBranch }), notices });
    }
    if (verify !== 'none') alongside.push(tip);
  }
  return targets;
}
