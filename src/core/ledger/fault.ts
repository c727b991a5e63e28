import { distance } from 'fastest-levenshtein';
import { type ChangedFile, changedLines, pathsOf } from '../diff/change.ts';
import type { Place } from '../findings/finding.ts';
import { squeeze } from '../findings/waivers.ts';
import { type AuthoredCommit, countLine, type Files, lineHash, type Revision, shortHash, type Work } from './work.ts';

const MAX_LINES = 200;
const MAX_FILES = 500;
/** Fewer lines than this may turn up in another file by chance. */
const TELLING_LINES = 3;
const MAX_EDITED_SHARE = 0.3;

interface FaultyLine {
  path: string;
  side: 'added' | 'removed';
  hash: string;
  /** How often the faulty file has the line; `null` if the change deletes the file. */
  count: number | null;
  isQuoted: boolean;
}

/** The change that a finding is about, described so that it can be recognised after any rewrite. */
export interface Fault {
  base: string;
  branch?: string;
  commits: { oid: string; author: string; subject: string }[];
  /** All that those commits change, the finding's own file first, each with the blob that it was before. */
  files: { path: string; before: string }[];
  lines: FaultyLine[];
  /** Of the first file, for a change that neither adds nor removes a line. */
  contentHash?: string;
  /** The lines that the finding points at. */
  code: string[];
}

export interface CommitDiff {
  commit: AuthoredCommit;
  files: ChangedFile[];
}

const isTelling = (text: string) => /[\p{L}\p{N}]/u.test(text);
const identityOf = ({ oid, author, message }: AuthoredCommit) => ({
  oid,
  author: shortHash(author ?? oid),
  subject: shortHash(message.split('\n')[0] ?? ''),
});

/** The commits that wrote the quoted code; failing that, those that changed its file; failing that, all. */
export function faultyCommits(diffs: readonly CommitDiff[], place: Place | undefined): CommitDiff[] {
  const quoted = new Set(place?.code?.split('\n').filter(isTelling).map(squeeze));
  const fileIn = ({ files }: CommitDiff) => files.find(({ path }) => path === place?.file);
  const writesQuote = (diff: CommitDiff) => {
    const file = fileIn(diff);
    return file && changedLines(file).some(({ text }) => quoted.has(squeeze(text)));
  };
  return [diffs.filter(writesQuote), diffs.filter(fileIn)].find(({ length }) => length > 0) ?? [...diffs];
}

/** The paths whose content describes a fault: the finding's file, or all if the commits leave that alone. */
export function faultyPaths(faulty: readonly CommitDiff[], place: Place | undefined): string[] {
  const paths = new Set(faulty.flatMap(({ files }) => files.map(({ path }) => path)));
  return place && paths.has(place.file) ? [place.file] : [...paths].slice(0, MAX_FILES);
}

export function describeFault(
  work: Work,
  faulty: readonly CommitDiff[],
  place: Place | undefined,
  { base, tip }: { base: Files; tip: Files },
): Fault {
  const code = place?.code?.split('\n').filter(isTelling).map(squeeze) ?? [];
  const paths = faultyPaths(faulty, place);
  const changed = faulty.flatMap(({ files }) => files);
  const before = new Map(changed.toReversed().map(({ path, oldOid }) => [path, oldOid]));

  const lines = new Map<string, FaultyLine>();
  for (const file of changed.filter(({ path }) => paths.includes(path))) {
    for (const { path, text } of changedLines(file).filter((line) => isTelling(line.text))) {
      const hash = lineHash(text);
      const count = countLine(tip, path, hash);
      const gain = (count ?? 0) - (countLine(base, file.oldPath, hash) ?? 0);
      if (gain === 0) continue;
      const side = gain > 0 ? 'added' : 'removed';
      lines.set(path + hash, { path, side, hash, count: count ?? null, isQuoted: code.includes(squeeze(text)) });
    }
  }
  const [first = ''] = paths;
  const hasOtherContent = lines.size === 0 && tip.read(first) !== base.read(first);
  return {
    base: work.base,
    branch: work.branch,
    commits: faulty.map(({ commit }) => identityOf(commit)),
    files: [...new Set([...paths, ...before.keys()])]
      .slice(0, MAX_FILES)
      .map((path) => ({ path, before: before.get(path) ?? '' })),
    lines: [...lines.values()].sort((a, b) => Number(b.isQuoted) - Number(a.isQuoted)).slice(0, MAX_LINES),
    contentHash: hasOtherContent ? shortHash([tip.read(first)]) : undefined,
    code,
  };
}

/** The paths that `hasFault` reads. */
export const pathsToRead = ({ lines, files }: Fault): string[] =>
  [...files.slice(0, 1), ...lines].map(({ path }) => path);

const keyLines = ({ lines }: Fault) => (lines[0]?.isQuoted ? lines.filter(({ isQuoted }) => isQuoted) : lines);

const halfHold = (lines: readonly FaultyLine[], holds: (line: FaultyLine) => boolean) =>
  lines.length > 0 && lines.filter(holds).length * 2 >= lines.length;

/** Whether a commit's files are as the fault left them. `strictly` asks for the lines around the quoted ones too. */
export function hasFault(fault: Fault, revision: Revision, { strictly = false } = {}): boolean {
  const holds = ({ path, side, hash, count }: FaultyLine) => {
    const now = countLine(revision, path, hash);
    if (side === 'added') return (now ?? 0) >= (count ?? 1);
    // A commit from before the line was written lacks it too.
    if (!revision.contains(fault.base)) return false;
    return count === null ? now === undefined : now !== undefined && now <= count;
  };
  if (fault.contentHash) return fault.contentHash === shortHash([revision.read(fault.files[0]?.path ?? '')]);
  return halfHold(keyLines(fault), holds) && (!strictly || halfHold(fault.lines, holds));
}

/** Whether these files make the faulty edit again, to the letter. */
export function repeats(fault: Fault, files: readonly ChangedFile[], lines = keyLines(fault)): boolean {
  const edits = new Set(files.flatMap(changedLines).map(({ side, text }) => side + lineHash(text)));
  return halfHold(lines, ({ side, hash }) => edits.has(side + hash));
}

/** Whether these files add a line that looks like the quoted code after a small edit. */
export function resembles({ code }: Fault, files: readonly ChangedFile[]): boolean {
  const isAlike = (quoted: string, line: string) => {
    const growth = line.length - quoted.length;
    if (Math.abs(growth) > 2 * quoted.length) return false;
    const edits = distance(quoted, line);
    return edits === growth || edits <= MAX_EDITED_SHARE * quoted.length;
  };
  return files
    .flatMap(changedLines)
    .some(({ side, text }) => side === 'added' && code.some((quoted) => isAlike(quoted, squeeze(text))));
}

const filesAt = ({ files }: Work, paths: readonly string[]) =>
  files.filter((file) => pathsOf(file).some((path) => paths.includes(path)));

/** Whether the work holds the faulty commits in another form: amended, rebased, squashed or cherry-picked. */
export function isRewriteOf(fault: Fault, work: Work): boolean {
  const sameFiles = filesAt(work, pathsToRead(fault));
  if (repeats(fault, sameFiles) || repeats(fault, sameFiles, fault.lines)) return true;
  // Files made from one pattern share most of their lines, so another file must have the quoted ones too.
  const isCopied = fault.lines.length >= TELLING_LINES && repeats(fault, work.files, fault.lines);
  if (isCopied && repeats(fault, work.files)) return true;

  // A script can make two commits in one second, so the author and time alone prove nothing.
  const twins = work.commits
    .map(identityOf)
    .filter(({ author }) => fault.commits.some((each) => each.author === author));
  const keepsSubject = twins.some(({ subject }) => fault.commits.some((each) => each.subject === subject));
  const allPaths = fault.files.map(({ path }) => path);
  if (keepsSubject && filesAt(work, allPaths).length > 0) return true;

  const mayBeRelated = twins.length > 0 || (work.branch !== undefined && work.branch === fault.branch);
  return mayBeRelated && (isCopied || resembles(fault, sameFiles) || repeats(fault, work.files));
}

/** Whether nothing is left of the faulty commits: each of their files is as it was, and the code has not moved. */
export function isTakenBack(fault: Fault, work: Work): boolean {
  const isAsBefore = ({ path, before }: Fault['files'][number]) =>
    filesAt(work, [path]).every((file) => file.path === path && file.newOid === before);
  const paths = new Set(fault.files.map(({ path }) => path));
  const elsewhere = work.files.filter(({ path }) => !paths.has(path));
  return fault.files.every(isAsBefore) && !repeats(fault, elsewhere) && !resembles(fault, elsewhere);
}
