import { type ChangedFile, changedLines, inNewFile, shortOid } from '../core/diff/change.ts';
import { SECRET_SCAN } from '../core/findings/outcome.ts';
import { covers, hasExpired } from '../core/findings/waivers.ts';
import { distinct, findSecrets, KEY_START, passagesOf, secretsIn } from '../secrets/find.ts';
import { allLines, type Secret, secretFinding, secretPieces } from '../secrets/mask.ts';
import { commitDiffs, ownFiles } from './change/commits.ts';
import type { Context } from './context.ts';
import type { Change } from './read.ts';
import type { Request } from './request.ts';

export interface Secrets {
  /** Those that this push adds. */
  added: Secret[];
  /** The values to mask wherever text leaves, including those in removed and surrounding lines. */
  hidden: string[];
  /** One of them is neither waived nor overridden, so nothing may be sent. */
  stopsCalls: boolean;
}

/** Looks for secrets in every commit, since one that a later commit removes is pushed all the same. */
export async function scan(context: Context, request: Request, change: Change): Promise<Secrets> {
  const { range, task, waivers } = change;
  const found: Secret[][] = [];
  for await (const { commit, diffs } of commitDiffs(context, range.commits, change.allFiles)) {
    const id = shortOid(commit.oid);
    const lines = ownLines(diffs).map(({ path, line, text }) => ({ file: path, line, text, commit: id }));
    found.push(await findSecrets([...lines, ...passagesOf(commit.message, '(commit message)', id)]));
  }
  if (task && range.commits.length > 0 && !change.isPlanCommitted)
    found.push(await findSecrets(passagesOf(task.text, task.path)));

  const added = distinct(found.flat());
  const shown = await secretsIn([...allLines(change.files), ...(task?.text.split('\n') ?? [])]);
  const isWaived = (secret: Secret) =>
    waivers.accepted.some(
      (waiver) =>
        !hasExpired(waiver, waivers.today) &&
        covers(waiver, { reviewer: SECRET_SCAN, finding: secretFinding(secret), place: secret }),
    );
  return { added, hidden: secretPieces([...added, ...shown]), stopsCalls: !request.override && !added.every(isWaived) };
}

/** The lines that a commit itself added. For a merge, those that no parent has. */
function ownLines(diffs: ChangedFile[][]) {
  const files = ownFiles(diffs);
  const paths = new Set(files.map(({ path }) => path));
  const keyOf = ({ path, text }: { path: string; text: string }) => `${path}\0${text}`;
  const againstOthers = diffs.slice(1).map((diff) => {
    const lines = diff.filter(({ path }) => paths.has(path)).flatMap(addedLines);
    return new Set(lines.map(keyOf));
  });
  return files.flatMap(addedLines).filter((line) => againstOthers.every((lines) => lines.has(keyOf(line))));
}

/** A key that takes another's place keeps the old header, so a header beside a change counts as added. */
function addedLines(file: ChangedFile) {
  const hunks = file.hunks.map((hunk) => ({
    ...hunk,
    lines: hunk.lines
      .filter(inNewFile)
      .map((line) => (line[0] === ' ' && KEY_START.test(line) ? `+${line.slice(1)}` : line)),
  }));
  return changedLines({ ...file, hunks });
}
