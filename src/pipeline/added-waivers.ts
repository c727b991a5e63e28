import { WAIVER_FILE, type Waiver } from '../core/findings/waivers.ts';
import { digest } from '../core/text/digest.ts';
import { readFiles } from '../git/objects.ts';
import type { Change } from './change/change.ts';
import type { Session } from './session.ts';

/** The waivers that a change itself brings. One that it merely inherited, and that was since revoked, is not among them. */
export async function addedWaivers({ repository, waivers }: Session, { range }: Change): Promise<Waiver[]> {
  const read = async (commit: string) => (await readFiles(repository.git, commit, [WAIVER_FILE])).get(WAIVER_FILE);
  const [before, after] = await Promise.all([read(range.base), read(range.tip)]);
  if (!after || before?.equals(after)) return [];
  const { parseWaivers } = await import('../policy/waiver-file.ts');
  const known = new Set(waivers.map((each) => digest(each)));
  try {
    for (const each of parseWaivers(before)) known.add(digest(each));
  } catch {
    // It was broken where the branch began, which is not this change's fault.
  }
  return parseWaivers(after).filter((each) => !known.has(digest(each)));
}
