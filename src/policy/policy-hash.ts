import { digest } from '../system/digest.ts';
import { weakMemoize } from '../system/memoize.ts';
import { compareText } from '../system/words.ts';
import type { Policy } from './policy.ts';

/**
 * The hash leaves out personal settings, and where packs came from. The models are left out too, because they are
 * compared by their strength instead.
 */
const NOT_HASHED = ['claude', 'claudeLockedBy', 'trust', 'output', 'receipts', 'shared', 'packs', 'hasSigners'];

/**
 * Hashes what a policy says. The hash is the same in every clone and in CI, wherever the files lie and however the
 * packs came in.
 */
export const policyHash = weakMemoize(hashOf);

function hashOf(policy: Policy): string {
  const shared = {
    ...policy,
    confirm: (policy.shared ?? policy).confirm,
    paths: { ...policy.paths, 'policy-files': undefined },
    // Only the fact that a reviewer is a command counts. The command holds the paths of one machine, and its answer is
    // never reused.
    reviewers: policy.reviewers.map((each) => ({ ...each, model: undefined, command: each.command !== undefined })),
  };
  const entries = Object.entries(shared)
    .filter(([key]) => !NOT_HASHED.includes(key))
    .sort(([a], [b]) => compareText(a, b));
  return digest(JSON.stringify(entries, withoutPlaces));
}

function withoutPlaces(key: string, value: unknown): unknown {
  // Git may check a prompt out with either line ending.
  if (typeof value === 'string') return value.replaceAll('\r\n', '\n');
  // Origins and locks are told by their shape, because a set of paths or a type of work may also be called `origin` or
  // `lock`.
  if (key === 'origin' && 'line' in Object(value)) return undefined;
  return key === 'lock' && 'pack' in Object(value) ? true : value;
}
