import { peelToCommits } from './objects.ts';
import type { Git } from './repository.ts';

/** What a remote has, as far as the commits are here too. */
export interface RemoteState {
  /** The branch that its HEAD names, if that is known. */
  head?: string;
  /** By full ref name on the remote. */
  refs: Map<string, string>;
}

export const HEADS = 'refs/heads/';

/** Gives the name of the branch that a ref is, or `undefined` for any other ref. */
export const branchOf = (ref: string): string | undefined =>
  ref.startsWith(HEADS) ? ref.slice(HEADS.length) : undefined;

/** Gives the name under which a policy knows a ref: a branch's own, or else the full ref. */
export const destinationOf = (ref: string): string => branchOf(ref) ?? ref;

export const refOf = (destination: string): string =>
  destination.startsWith('refs/') ? destination : HEADS + destination;

export const isZero = (oid: string): boolean => /^0+$/.test(oid);

export interface CurrentBranch {
  name: string;
  tip: string;
  /** Where its config says to push it: the remote, and the tracking ref. Either may be empty. */
  pushRemote: string;
  pushRef: string;
}

/** The local branches, and what this clone remembers of its remotes as of the last fetch or push. */
export interface Branches {
  /** The branch that is checked out, if it has a commit. */
  current?: CurrentBranch;
  named(name: string): CurrentBranch | undefined;
  /** The tip of each local branch, by its full ref name. */
  local: Map<string, string>;
  /** The tips of all remotes' branches. */
  fetchedTips: string[];
  /** Whether any branch stands on this commit. */
  isTip(oid: string): boolean;
  /** A URL in place of a remote's name has no such record. */
  stateOf(remote: string): RemoteState;
  /** The remote that a local branch tracks. */
  trackedBy(branch: string | undefined): string | undefined;
}

export async function readBranches(git: Git): Promise<Branches> {
  const format =
    '--format=%(refname) %(objectname) %(symref) %(upstream:remotename) %(push:remotename) %(push) %(HEAD)';
  const branches = (await git.lines(['for-each-ref', format, HEADS, 'refs/remotes/'])).map((line) => {
    const [ref = '', tip = '', target, tracks, pushRemote = '', pushRef = '', mark] = line.split(' ');
    return { ref, tip, target, tracks, pushRemote, pushRef, isCurrent: mark === '*' };
  });
  function stateOf(remote: string): RemoteState {
    const prefix = `refs/remotes/${remote}/`;
    const state: RemoteState = { refs: new Map() };
    for (const { ref, tip, target } of branches.filter(({ ref }) => ref.startsWith(prefix))) {
      if (!target) state.refs.set(HEADS + ref.slice(prefix.length), tip);
      else if (ref === `${prefix}HEAD`) state.head = target.slice(prefix.length);
    }
    return state;
  }
  const tips = new Set(branches.map(({ tip }) => tip));
  const withName = (branch?: (typeof branches)[number]) =>
    branch && { ...branch, name: branch.ref.slice(HEADS.length) };
  return {
    current: withName(branches.find(({ isCurrent }) => isCurrent)),
    named: (name) => withName(branches.find(({ ref }) => ref === HEADS + name)),
    local: new Map(branches.filter(({ ref }) => ref.startsWith(HEADS)).map(({ ref, tip }) => [ref, tip])),
    fetchedTips: branches.filter(({ ref }) => !ref.startsWith(HEADS)).map(({ tip }) => tip),
    isTip: (oid) => tips.has(oid),
    stateOf,
    trackedBy: (branch) => (branch && branches.find(({ ref }) => ref === HEADS + branch)?.tracks) || undefined,
  };
}

/** Finds the commit that each ref leads to, if it is here. Git is not asked about a tip that one of our branches has. */
export async function commitsOf(
  git: Git,
  branches: Branches,
  refs: { name: string; oid: string }[],
): Promise<(string | undefined)[]> {
  const isKnown = ({ name, oid }: (typeof refs)[number]) => name.startsWith(HEADS) && branches.isTip(oid);
  const others = refs.filter((ref) => !isKnown(ref) && !isZero(ref.oid)).map(({ oid }) => oid);
  const peeled = new Map((await peelToCommits(git, others)).map((commit, index) => [others[index], commit]));
  return refs.map((ref) => (isKnown(ref) ? ref.oid : peeled.get(ref.oid)));
}

export async function currentBranch(git: Git): Promise<string | undefined> {
  return (await git.ask(['symbolic-ref', '-q', 'HEAD']))?.replace(/^refs\/heads\//, '');
}

/** This matches a push to `refs/for/main%options`, which Gerrit, Gitea and others take as a change proposed for `main`. */
const PROPOSAL = /^(refs\/(?:for|drafts|publish)\/(?:refs\/heads\/)?)([^%]+)(.*)$/s;

export const proposedBranch = (ref: string): string | undefined => PROPOSAL.exec(ref)?.[2];

/** Takes the topic off a proposal: in `refs/for/main/login`, `login` is one if the remote has a branch `main`. */
export function withoutTopic(ref: string, branches: readonly string[]): string {
  const [, prefix, name, options] = PROPOSAL.exec(ref) ?? [];
  const branch = branches.includes(name ?? '') ? undefined : branches.find((each) => name?.startsWith(`${each}/`));
  return branch ? `${prefix}${branch}${options}` : ref;
}
