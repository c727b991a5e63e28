import { resolve } from 'node:path';
import type { Failure } from '../findings/outcome.ts';
import { openRepository, type Repository } from '../git/repository.ts';
import type { Backend } from '../models/backends/backend.ts';
import type { Route } from '../policy/allow-commands.ts';
import { isPackPath, loadPolicy, withModel } from '../policy/load.ts';
import type { ReviewerCommand } from '../policy/policy.ts';
import type { PolicyInUse, PolicySource } from '../policy/trusted-policy.ts';
import { UserError } from '../system/user-error.ts';

export interface ContextOptions extends PolicySource {
  signal?: AbortSignal;
  model?: string;
  allowCommand?: string[];
}

/** The world that a review runs in. It stays the same for a whole command. */
export interface Context extends Readonly<PolicyInUse> {
  readonly repository: Repository;
  readonly model: Backend;
  /** Why a command reviewer may not run, or `undefined` if it may. */
  readonly refuseCommand: (id: string, command: ReviewerCommand, to?: Route) => Promise<Failure | undefined>;
  readonly signal?: AbortSignal;
}

export async function openContext(
  { cwd, env }: Pick<Repository, 'cwd' | 'env'>,
  options: ContextOptions = {},
): Promise<Context> {
  options.signal?.throwIfAborted();
  return contextIn(await openRepository(cwd, env), options);
}

export async function contextIn(repository: Repository, options: ContextOptions = {}): Promise<Context> {
  const { policyFrom, requirePack, signal } = options;
  if (policyFrom?.trim() === '')
    throw new UserError({ message: '--policy-from is empty.', hint: 'Name the base branch, such as origin/main.' });
  const { store, root, cwd, env } = repository;
  const requiredPacks = requirePack?.map((spec) => (isPackPath(spec) ? resolve(cwd, spec) : spec));
  // A bare repository has no working tree to take a policy from.
  const loaded =
    root && policyFrom === undefined
      ? await loadPolicy({ root, store, env, requiredPacks })
      : await (await import('../policy/trusted-policy.ts')).trustedPolicy(repository, policyFrom ?? 'HEAD', options);
  const policy = options.model === undefined ? loaded.policy : withModel(loaded.policy, options.model);

  const allowed = (options.allowCommand ?? []).map((name) => name.toLowerCase());
  // An unknown id is only a notice, so that a pack which drops a command stops no repository.
  const unknown = allowed.filter(
    (id) => !loaded.folders && !policy.reviewers.some((each) => each.command && each.id === id),
  );
  const notices = [
    ...loaded.notices,
    ...unknown.map((id) => `--allow-command names "${id}", which is no command reviewer here.`),
  ];
  const refuseCommand: Context['refuseCommand'] = async (id, command, to) =>
    allowed.includes(id)
      ? undefined
      : (await import('../policy/allow-commands.ts')).refuseCommand(repository, id, command, to, policyFrom);

  // It is loaded at the first call, which a cached push never makes.
  let claude: Promise<Backend> | undefined;
  const model: Backend = async (call) => {
    claude ??= import('../models/backends/claude.ts').then(({ claudeBackend }) =>
      claudeBackend(repository, policy.claude),
    );
    return (await claude)(call);
  };
  return { ...loaded, policy, notices, repository, model, refuseCommand, signal };
}
