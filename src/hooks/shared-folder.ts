import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent, remove, writeAtomically } from '../system/files.ts';
import type { HookLocation } from './location.ts';

/** Lists the repositories that use a shared hooks folder, so that the last to leave can restore it. Returns how many do. */
export function recordUse({ folder, repository }: HookLocation, isUsing: boolean): number {
  const file = join(folder, 'review-repositories');
  const listed = readIfPresent(file)?.toString().split('\n') ?? [];
  const others = listed.filter((user) => user !== repository.commonDir && existsSync(user));
  const users = isUsing ? [...others, repository.commonDir].sort() : others;
  if (users.length > 0) writeAtomically(file, `${users.join('\n')}\n`);
  else if (listed.length > 0) remove(file);
  return users.length;
}
