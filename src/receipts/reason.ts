import { messageOf, UserError } from '../core/user-error.ts';
import { withoutLogin } from '../git/remote.ts';
import { GitError } from '../git/repository.ts';

/** An error as the end of a notice, on one line. Trouble with receipts is reported, and stops no review. */
export function reasonOf(error: unknown): string {
  const hints =
    error instanceof UserError && !(error instanceof GitError) ? error.problems.map(({ hint }) => hint) : [];
  const words = [messageOf(error), ...hints].join(' ').split(/\s+/);
  return words.map(withoutLogin).join(' ').trim().replace(/\.$/, '');
}
