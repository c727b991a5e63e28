import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { unlessUserError } from '../core/user-error.ts';
import { openRepository } from '../git/repository.ts';
import type { PolicyOptions } from '../policy/compile.ts';
import { findConfig } from '../policy/find-config.ts';
import { CONFIG_PLACES } from '../policy/inputs.ts';
import { PACK_FILE } from '../policy/sources.ts';
import { temporaryFolder } from '../system/files.ts';

/** What the `policy` commands work on: the named policy, else the repository's config, else the pack in this folder. */
export async function policyLocation(named?: string): Promise<PolicyOptions> {
  // A pack may be written and tested outside any repository.
  const repository = await unlessUserError(openRepository);
  const root = repository?.root ?? process.cwd();
  const store = repository?.store ?? temporaryFolder().path;
  const isConfig = (path: string) => CONFIG_PLACES.some((place) => path === join(root, place));
  const isPack = () => existsSync(PACK_FILE) && !findConfig(process.cwd()).file;
  const given = named ?? (isPack() ? PACK_FILE : undefined);
  const target = given !== undefined && existsSync(given) ? resolve(given) : given;
  return { root, store, target: target && isConfig(target) ? undefined : target };
}
