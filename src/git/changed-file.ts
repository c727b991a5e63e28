/** One stretch of a diff. Each line keeps its marker: a space, `+`, `-`, or `\` for a missing final newline. */
export interface Hunk {
  oldStart: number;
  newStart: number;
  /** The line that opens the function around the hunk, as git finds it. */
  heading?: string;
  lines: string[];
}

export interface ChangedFile {
  path: string;
  /** Differs from `path` only for a rename. */
  oldPath: string;
  status: 'added' | 'deleted' | 'modified' | 'renamed';
  oldMode: string;
  newMode: string;
  oldOid: string;
  newOid: string;
  binary: boolean;
  hunks: Hunk[];
  /** The base's `.gitattributes` mark it as `linguist-generated`, under both of its names. */
  generated?: boolean;
  /** Folders above it that hold a package manifest, each with a closing slash. Only those that matter to an ignore rule. */
  packages?: readonly string[];
  /** A note stands in the hunks for each long image, sound or font in base64. */
  elided?: boolean;
  /** How many lines change in nothing but their ending. The hunks do not show those as changed. */
  lineEndings?: { toCrlf: number; toLf: number };
  /** For a notebook: the changed lines of its code cells, without the JSON around them. */
  code?: ChangedLine[];
}

export interface Commit {
  oid: string;
  parents: string[];
  message: string;
  /** When and by whom it was written. Git keeps both through an amend, a rebase and a cherry-pick. */
  author?: string;
}

export interface ChangedLine {
  path: string;
  /** The file's earlier name, where a reason may quote the line. A `.env` file is masked under either name. */
  oldPath?: string;
  side: 'added' | 'removed';
  /** In the new file for an added line, in the old file for a removed one. */
  line: number;
  text: string;
}

export const shortOid = (oid: string): string => oid.slice(0, 7);

export const pathsOf = (file: Pick<ChangedFile, 'path' | 'oldPath'>): string[] =>
  file.oldPath === file.path ? [file.path] : [file.path, file.oldPath];

export const isNotebook = (path: string): boolean => /\.ipynb$/i.test(path);

const LFS_POINTER = /^version https:\/\/\S+\/spec\/v1\n(ext-\S+ sha256:\w{64}\n)*oid sha256:\w{64}\nsize \d+$/;

/** Tells whether git holds only an LFS pointer to the file. A pointer is so short that its one hunk shows all of it. */
export function isInLfs({ hunks: [hunk, another], status }: ChangedFile): boolean {
  if (!hunk || another || hunk.newStart > 1) return false;
  const lines = hunk.lines.filter(status === 'deleted' ? inOldFile : inNewFile);
  return lines.length < 14 && LFS_POINTER.test(lines.map((line) => line.slice(1).replace(/\r$/, '')).join('\n'));
}

export function changedLines({ path, hunks }: ChangedFile): ChangedLine[] {
  const changed: ChangedLine[] = [];
  for (const hunk of hunks) {
    let oldLine = hunk.oldStart;
    let newLine = hunk.newStart;
    for (const text of hunk.lines) {
      if (text[0] === '+') changed.push({ path, side: 'added', line: newLine, text: text.slice(1) });
      if (text[0] === '-') changed.push({ path, side: 'removed', line: oldLine, text: text.slice(1) });
      if (inOldFile(text)) oldLine++;
      if (inNewFile(text)) newLine++;
    }
  }
  return changed;
}

export const inOldFile = (line: string): boolean => line[0] === ' ' || line[0] === '-';
export const inNewFile = (line: string): boolean => line[0] === ' ' || line[0] === '+';

/** Drops lines from a hunk. Each stretch that is left becomes a hunk of its own, so every line keeps its number. */
export function withoutLines(hunk: Hunk, isDropped: (index: number) => boolean): Hunk[] {
  const hunks: Hunk[] = [];
  let { oldStart, newStart } = hunk;
  let current: Hunk | undefined;
  for (const [index, line] of hunk.lines.entries()) {
    if (isDropped(index)) current = undefined;
    else if (current) current.lines.push(line);
    else {
      current = { oldStart, newStart, heading: index === 0 ? hunk.heading : undefined, lines: [line] };
      hunks.push(current);
    }
    oldStart += Number(inOldFile(line));
    newStart += Number(inNewFile(line));
  }
  return hunks;
}

/** Computes where a line of the old file is after these hunks. */
export function lineAfter(hunks: readonly Hunk[], line: number): number {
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
