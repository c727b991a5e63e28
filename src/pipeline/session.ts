import { isAbsolute, resolve } from 'node:path';
import { UserError } from '../core/user-error.ts';
import { Checkout } from '../git/checkout.ts';
import { resolveCommit } from '../git/objects.ts';
import { openRepository, type Repository } from '../git/repository.ts';
import type { LoadedPolicy } from '../policy/compile.ts';
import { loadPolicy } from '../policy/load.ts';
import { Cache } from '../state/answers.ts';
import type { Look } from '../state/history.ts';
import { temporaryFolder } from '../system/files.ts';
import { IS_WINDOWS } from '../system/processes.ts';

export interface SessionOptions {
  diff?: string;
  with?: string[];
  plan?: string;
  task?: string;
  offline?: boolean;
  fresh?: boolean;
  slug?: string;
  issue?: string;
  override?: string;
  /** The reason given for sending what the secret scan found. It lifts nothing else. */
  secretOverride?: string;
  /** Scan and match even a change that is over the limit, because the user means to push it all the same. */
  readAll?: boolean;
  policyFrom?: string;
  requirePack?: string[];
  acceptWaivers?: boolean;
  /** Nobody is watching, so nothing in the working tree may change. */
  background?: boolean;
}

/** All that one command's reviews have in common. */
export interface Session extends LoadedPolicy {
  repository: Repository;
  options: SessionOptions;
  cache: Cache;
  /** With --policy-from, the commit that it names. */
  policyCommit?: string;
  /** The deadline counts from here. */
  startedAt: number;
  /** What counts against the budget. The refs of one push share it. */
  spent: { usd: number };
  /** Set for a review that the user has not adopted, such as of a proposed fix: it leaves the branch's own state alone. */
  trialLooks?: Map<string, Look>;
}

export async function openSession(options: SessionOptions, opened?: Repository): Promise<Session> {
  if (options.acceptWaivers && options.policyFrom === undefined) {
    throw new UserError({
      message: '--accept-waivers needs --policy-from.',
      hint: "Without it, the working tree's waivers count anyway.",
    });
  }
  if (options.policyFrom?.trim() === '')
    throw new UserError({ message: '--policy-from is empty.', hint: 'Name the base branch, such as origin/main.' });
  const startedAt = Date.now();
  const repository = opened ?? (await openRepository());
  const { store, root } = repository;
  const { policyFrom, requirePack } = options;
  const requiredPacks = requirePack?.map((spec) => (isPackPath(spec) ? resolve(spec) : spec));
  // A bare repository has no working tree to take a policy from.
  const loaded =
    root && policyFrom === undefined
      ? await loadPolicy({ root, store, requiredPacks })
      : await (await import('./trusted-policy.ts')).trustedPolicy(repository, policyFrom ?? 'HEAD', options);
  return { ...loaded, repository, options, cache: new Cache(store, options.fresh), startedAt, spent: { usd: 0 } };
}

export const isPackPath = (spec: string): boolean => spec.startsWith('.') || isAbsolute(spec);

/** A commit's files in a temporary folder, for the policy loader to read like a working tree. */
export async function checkOutPolicy(repository: Repository, revision: string): Promise<string> {
  const commit = await resolveCommit(repository.git, revision);
  const checkout = new Checkout(repository, temporaryFolder().path, { symlinks: !IS_WINDOWS });
  await checkout.moveTo(commit);
  return checkout.tree;
}
