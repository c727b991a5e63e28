import type { Finding } from '../findings/finding.ts';
import { combineReviews, groundsOf, type Review } from '../findings/outcome.ts';
import { digest } from '../text/digest.ts';
import { type ChangedFile, type Hunk, inNewFile, inOldFile, pathsOf } from './change.ts';
import { patchId } from './patch.ts';

export const findingId = ({ severity, file, line, description, quote }: Finding): string =>
  digest([severity, file, line, description, quote]).slice(0, 8);

/** Where in which old file an edit lands. */
export type Placement = [oldOid: string, hunkStarts: string];

export const placementOf = ({ oldOid, hunks }: ChangedFile): Placement => [
  oldOid,
  hunks.map(({ oldStart }) => oldStart).join(),
];

/** Equal patches at other lines of the very same file are no rebase: the edit went to another place that looks alike. */
export const hasMoved = ([oldOid, starts]: Placement, file: ChangedFile): boolean =>
  oldOid === file.oldOid && starts !== placementOf(file)[1];

/**
 * What a reviewer who saw the patch `seen` has yet to read of the patch `current`. `step` leads from the tip that it
 * saw to the new one; it is used only for a file whose base is the same, so a rebase brings in nobody else's work.
 */
export function unseenChanges(
  current: readonly ChangedFile[],
  seen: readonly ChangedFile[],
  step: readonly ChangedFile[],
): ChangedFile[] {
  const by = (key: 'path' | 'oldPath', files: readonly ChangedFile[]) =>
    new Map(files.map((file) => [file[key], file]));
  const [seenAt, stepAt, stepFrom] = [by('path', seen), by('path', step), by('oldPath', step)];
  const changed = current.flatMap((file) => {
    const before = seenAt.get(file.path);
    if (!before) return [file];
    if (patchId([before]) === patchId([file]) && !hasMoved(placementOf(before), file)) return [];
    const since = stepAt.get(file.path);
    const sameStart = before.oldOid === file.oldOid && before.oldPath === file.oldPath;
    return [sameStart && since?.status === 'modified' && since.binary === file.binary && !before.binary ? since : file];
  });
  // What it approved may have rested on an edit that is now taken back, such as a guard.
  const withdrawn = new Set<ChangedFile>();
  const stillChanged = new Set(current.flatMap(pathsOf));
  for (const file of seen) {
    for (const path of pathsOf(file).filter((each) => !stillChanged.has(each))) {
      const since = stepAt.get(path) ?? stepFrom.get(path);
      if (!since || stillChanged.has(since.path)) continue;
      // Otherwise the step holds other people's work too, and only the whole change tells the truth.
      if (since.newOid !== file.oldOid || since.path !== file.oldPath) return [...current];
      withdrawn.add(since);
    }
  }
  return [...changed, ...withdrawn];
}

/** Where a line of the old file is after these hunks. */
function lineAfter(hunks: readonly Hunk[], line: number): number {
  let shift = 0;
  for (const { oldStart, lines } of hunks) {
    let oldLine = oldStart;
    for (const text of lines) {
      if (oldLine > line || (oldLine === line && inOldFile(text))) return Math.max(line + shift, 1);
      shift += Number(inNewFile(text)) - Number(inOldFile(text));
      oldLine += Number(inOldFile(text));
    }
  }
  return Math.max(line + shift, 1);
}

/** Moves findings along with their lines and files. */
export function followChanges(review: Review, step: readonly ChangedFile[]): Review {
  const findings = review.findings.map((finding) => {
    const file = step.find(({ oldPath, status }) => oldPath === finding.file && status !== 'added');
    return file ? { ...finding, file: file.path, line: finding.line && lineAfter(file.hunks, finding.line) } : finding;
  });
  return { ...review, findings };
}

/** Open findings stand until their reviewer says that they are resolved, and so does the verdict that rested on them. */
export function afterReReview(earlier: Review, reply: Review, resolved: readonly string[]): Review {
  const isRepeated = (old: Finding) =>
    reply.findings.some(
      ({ file, severity, description, quote }) =>
        file === old.file &&
        severity === old.severity &&
        (description === old.description || (quote && quote === old.quote)),
    );
  const unresolved = earlier.findings.filter((finding) => !resolved.includes(findingId(finding)));
  const grounds = groundsOf(earlier);
  const isSilent = earlier.findings.length === 0 && earlier.verdict !== 'SKIP';
  const stands = !isSilent && (grounds.length === 0 || grounds.some((finding) => unresolved.includes(finding)));
  const lesser = unresolved.some(({ severity }) => severity !== 'MEDIUM') ? 'CONCERNS' : 'APPROVE';
  const carried: Review = stands
    ? { ...earlier, findings: unresolved }
    : { verdict: lesser, summary: '', findings: unresolved };
  const { verdict, restsOn } = combineReviews([carried, reply]);
  return {
    verdict,
    summary: verdict === reply.verdict ? reply.summary : earlier.summary,
    skipReason: verdict === 'SKIP' ? reply.skipReason : undefined,
    findings: [...unresolved.filter((finding) => !isRepeated(finding)), ...reply.findings],
    restsOn,
  };
}

export type Anchors = [path: string, hunkStarts: number[]][];

/** Where the hunks began in the files that these findings are about. */
export const anchorsFor = ({ findings }: Review, files: readonly ChangedFile[]): Anchors =>
  files
    .filter(({ path }) => findings.some(({ file }) => file === path))
    .map(({ path, hunks }) => [path, hunks.map(({ newStart }) => newStart)]);

/** The same patch may now sit at other lines, as after a rebase. Each finding moves as its hunk did. */
export function reanchor<T extends Review>(review: T, anchors: Anchors, files: readonly ChangedFile[]): T {
  const findings = review.findings.map((finding) => {
    const { file, line } = finding;
    const before = anchors.find(([path]) => path === file)?.[1];
    if (!before || line === null) return finding;
    const index = Math.max(
      before.findLastIndex((start) => start <= line),
      0,
    );
    const now = files.find(({ path }) => path === file)?.hunks[index]?.newStart;
    return now === undefined ? finding : { ...finding, line: Math.max(line + now - (before[index] ?? now), 1) };
  });
  return { ...review, findings };
}
