import { proposedBranch } from '../core/proposals.ts';
import { UserError } from '../core/user-error.ts';
import { USUAL_DEFAULTS } from './branches.ts';
import { peelToCommits } from './objects.ts';
import type { Git } from './repository.ts';

const DEFAULT_SECONDS = 10;

/** What a remote has, as far as the commits are here too. */
export interface RemoteState {
  defaultBranch?: string;
  /** By full ref name on the remote. */
  refs: Map<string, string>;
}

export interface RefUpdate {
  localRef: string;
  localOid: string;
  remoteRef: string;
  remoteOid: string;
}

export const isZero = (oid: string): boolean => /^0+$/.test(oid);

/** Read from the right, because the local side is as the user typed it, spaces and all. */
export function parseRefUpdate(line: string): RefUpdate | undefined {
  const [, localRef, localOid, remoteRef, remoteOid] =
    /^(.+) ([0-9a-f]{40}|[0-9a-f]{64}) ([^ ]+) ([0-9a-f]{40}|[0-9a-f]{64})$/s.exec(line) ?? [];
  return localRef && localOid && remoteRef && remoteOid ? { localRef, localOid, remoteRef, remoteOid } : undefined;
}

export const defaultTip = ({ defaultBranch, refs }: RemoteState): string | undefined =>
  [defaultBranch ?? USUAL_DEFAULTS]
    .flat()
    .map((name) => refs.get(`refs/heads/${name}`))
    .find(Boolean);

/** The local branches, and what this clone remembers of its remotes as of the last fetch or push. */
export interface Branches {
  /** The branch that is checked out, if it has a commit. */
  current?: { name: string; tip: string };
  /** Whether any branch stands on this commit. */
  isTip(oid: string): boolean;
  /** A URL in place of a remote's name has no such record. */
  stateOf(remote: string): RemoteState;
  /** The remote that a local branch tracks. */
  trackedBy(branch: string | undefined): string | undefined;
}

const LOCAL = 'refs/heads/';

export async function readBranches(git: Git): Promise<Branches> {
  const format = '--format=%(refname) %(objectname) %(symref) %(upstream:remotename) %(HEAD)';
  const branches = (await git.lines(['for-each-ref', format, LOCAL, 'refs/remotes/'])).map((line) => {
    const [ref = '', tip = '', target, tracks, mark] = line.split(' ');
    return { ref, tip, target, tracks, isCurrent: mark === '*' };
  });
  function stateOf(remote: string): RemoteState {
    const prefix = `refs/remotes/${remote}/`;
    const state: RemoteState = { refs: new Map() };
    for (const { ref, tip, target } of branches.filter(({ ref }) => ref.startsWith(prefix))) {
      if (!target) state.refs.set(LOCAL + ref.slice(prefix.length), tip);
      else if (ref === `${prefix}HEAD`) state.defaultBranch = target.slice(prefix.length);
    }
    return state;
  }
  const tips = new Set(branches.map(({ tip }) => tip));
  const current = branches.find(({ isCurrent }) => isCurrent);
  return {
    current: current && { name: current.ref.slice(LOCAL.length), tip: current.tip },
    isTip: (oid) => tips.has(oid),
    stateOf,
    trackedBy: (branch) => (branch && branches.find(({ ref }) => ref === LOCAL + branch)?.tracks) || undefined,
  };
}

export const withoutLogin = (url: string): string => url.replace(/\/\/[^/]*@/, '//');

/** The same for one repository over HTTPS and over SSH. */
const placeOf = (url: string) =>
  withoutLogin(url)
    .replace(/^(?:[^/@]+@)?([^/:]+):(?!\/\/)\/?/, '$1/')
    .replace(/^[a-z+]+:\/\/|(\.git)?\/*$/g, '');

export const isSamePlace = (a: string | undefined, b: string | undefined): boolean =>
  a !== undefined && b !== undefined && placeOf(a) === placeOf(b);

/** By the name of the remote. */
export async function fetchUrls(git: Git): Promise<Map<string, string>> {
  const remotes = [...(await git.text(['remote', '-v'])).matchAll(/^(.+)\t(.+) \(fetch\)/gm)];
  return new Map(remotes.map(([, name = '', url = '']) => [name, url]));
}

/** Tracking refs describe a remote's fetch URL, so they count only for a push that goes to that place. */
async function lastFetchFrom(git: Git, url: string): Promise<RemoteState> {
  const name = [...(await fetchUrls(git))].find(([, fetchUrl]) => isSamePlace(fetchUrl, url))?.[0];
  return name ? (await readBranches(git)).stateOf(name) : { refs: new Map() };
}

/** Asks the remote itself. `failed` says that it did not answer, and the last fetch had to do. */
export async function currentState(git: Git, url: string): Promise<RemoteState & { failed?: boolean }> {
  const given = git.env.REVIEW_REMOTE_SECONDS || String(DEFAULT_SECONDS);
  if (!/^\d{1,4}(\.\d+)?$/.test(given)) {
    throw new UserError({
      message: `REVIEW_REMOTE_SECONDS is "${given}".`,
      hint: 'Set it to the seconds to wait for the remote (at most 9999), or to 0 not to ask it.',
    });
  }
  if (Number(given) === 0) return lastFetchFrom(git, url);
  const listing = await git.ask(['ls-remote', '--symref', '--', url, 'HEAD', 'refs/heads/*', 'refs/tags/*'], {
    timeoutSeconds: Number(given),
  });
  if (listing === undefined) return { ...(await lastFetchFrom(git, url)), failed: true };

  // A pattern matches the end of a name, so the listing may hold more than was asked for.
  const advertised = listing.split('\n').flatMap((line) => {
    const [, oid, name] = /^([0-9a-f]+)\t(refs\/(?:heads|tags)\/[^^]+)/.exec(line) ?? [];
    return oid && name ? [{ oid, name }] : [];
  });
  const present = await peelToCommits(
    git,
    advertised.map(({ oid }) => oid),
  );
  const lastSeen = present.includes(undefined) ? await lastFetchFrom(git, url) : undefined;
  const refs = new Map<string, string>();
  for (const [index, { name }] of advertised.entries()) {
    const commit = present[index] ?? lastSeen?.refs.get(name);
    if (commit) refs.set(name, commit);
  }
  return { defaultBranch: /^ref: refs\/heads\/([^\t]+)\tHEAD$/m.exec(listing)?.[1], refs };
}

export async function currentBranch(git: Git): Promise<string | undefined> {
  return (await git.ask(['symbolic-ref', '-q', 'HEAD']))?.replace(/^refs\/heads\//, '');
}

/** Where `git push` would send this branch: to a branch, or to a full ref that proposes a change. */
export async function pushDestination(
  git: Git,
  branch: string | undefined,
): Promise<{ remote?: string; destination?: string }> {
  const format = '--format=%(refname) %(push:remotename) %(push)';
  const listing = branch ? await git.lines(['for-each-ref', format, `refs/heads/${branch}`]) : [];
  const [, configured, tracking = ''] =
    listing.map((line) => line.split(' ')).find(([name]) => name === `refs/heads/${branch}`) ?? [];
  const remotes = configured && configured !== '.' ? [configured] : await git.lines(['remote']);
  const remote = remotes.includes('origin') ? 'origin' : remotes[0];
  const prefix = `refs/remotes/${remote}/`;
  if (tracking.startsWith(prefix)) return { remote, destination: tracking.slice(prefix.length) };
  return { remote, destination: (remote && (await configuredProposal(git, remote, branch))) || branch };
}

/** Gerrit's users set `remote.origin.push` to `HEAD:refs/for/main` or to `refs/heads/*:refs/for/*`. */
async function configuredProposal(git: Git, remote: string, branch = 'HEAD'): Promise<string | undefined> {
  const refspecs = await git.lines(['config', '--get-all', `remote.${remote}.push`], { allow: [1] });
  return refspecs
    .map((refspec) =>
      refspec
        .replace(/^\+/, '')
        .replaceAll('*', () => branch)
        .split(':'),
    )
    .find(([from = '', to = '']) => ['HEAD', branch, `refs/heads/${branch}`].includes(from) && proposedBranch(to))?.[1];
}
