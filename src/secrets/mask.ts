import type { Finding } from '../findings/finding.ts';
import { digest } from '../system/digest.ts';
import { weakMemoize } from '../system/memoize.ts';
import { isEnvFile, replaceValues } from './env-files.ts';

export interface Secret {
  kind: string;
  /** What a waiver knows it by, through its mask. For a given secret this must never change. */
  value: string;
  /** The text as it is written. A key that spans lines has one piece a line. */
  pieces: string[];
  /** The same without escapes or encoding. */
  plain: string[];
  file: string;
  line: number | null;
  /** Its line, not yet masked. */
  code?: string;
  /** Set for a commit that may no longer show in the diff. */
  commit?: string;
}

/** Gives the text that replaces a secret. Its hash lets a waiver name the secret without holding it. */
export const maskOf = (value: string): string => `[masked:${digest(value).slice(0, 12)}]`;

/** Lists every text that has to be masked to hide these secrets, the longest first. */
export const secretPieces = (secrets: readonly Secret[]): string[] =>
  [...new Set(secrets.flatMap(({ pieces, plain }) => [...pieces, ...plain]))].sort((a, b) => b.length - a.length);

/** These fields hold a file's content, in an object that names the file as `path` or `file`. */
const CONTENT_FIELDS = ['text', 'code', 'heading'];

/** The replacer for a list of secrets is built once, as the list is masked in many texts and may hold thousands. */
const replacerOf = weakMemoize(replacer);

/**
 * Copies any plain data, and masks the secrets in every string.
 * Wherever the data has content of a `.env` file, such as a diff or a line of code, all its values are masked too.
 */
export function maskAll<T>(data: T, pieces: readonly string[]): T {
  const replace = pieces.length > 0 ? replacerOf(pieces) : undefined;

  function mask(value: unknown, inEnvFile: boolean): unknown {
    if (typeof value === 'string') return replace ? replace(value, maskOf) : value;
    if (Array.isArray(value)) return value.map((each) => mask(each, inEnvFile));
    if (!value || typeof value !== 'object') return value;
    const { path, oldPath, file } = value as Record<string, unknown>;
    const isEnv = inEnvFile || [path, oldPath, file].some((name) => typeof name === 'string' && isEnvFile(name));
    const fields = Object.entries(value);
    return Object.fromEntries(fields.map(([key, each]) => [key, mask(isEnv ? withoutValues(key, each) : each, isEnv)]));
  }
  return mask(data, false) as T;
}

/** Masks all values in one field of an object that describes a `.env` file. */
function withoutValues(field: string, content: unknown): unknown {
  if (typeof content === 'string' && CONTENT_FIELDS.includes(field)) return replaceValues(content, maskOf);
  if (field !== 'lines' || !Array.isArray(content)) return content;
  // The lines of a hunk start with their marker. A backslash starts git's own note.
  return content.map((line) => (/^[ +-]/.test(line) ? line[0] + replaceValues(line.slice(1), maskOf) : line));
}

/** A tag's message is reported as if it were a file of this name. */
export const TAG_MESSAGE = '(tag message)';

function remedyFor(file: string, commit: string | undefined): string {
  if (file === TAG_MESSAGE)
    return 'Make the tag again without it (`git tag -f -a`), and revoke it if it was ever shared.';
  return commit
    ? 'Take it out of that commit (`git commit --amend` or `git rebase -i`): a later commit that deletes it still pushes it. Revoke it if it was ever shared.'
    : 'Take it out of the file, and revoke it if it was ever shared.';
}

export function secretFinding({ kind, value, file, line, commit }: Secret): Finding {
  return {
    severity: 'CRITICAL',
    file,
    line,
    description: `This looks like a secret (${kind})${commit ? `, added in commit ${commit}` : ''}.`,
    recommendation: remedyFor(file, commit),
    rule: 'secret',
    quote: maskOf(value),
  };
}

/** Lists the lines of every string in any plain data. */
export const textLines = (value: unknown): string[] =>
  typeof value === 'string' ? value.split('\n') : Object.values(value ?? {}).flatMap(textLines);

const TABLE_SIZE = 1 << 18;

/**
 * Replaces any of these words in a text, the longest first, in time that does not grow with their number.
 * A regular expression would try each word at each place.
 */
export function replacer(words: readonly string[]): (text: string, replace: (word: string) => string) => string {
  const all = new Set(words.filter(Boolean));
  const width = [...all].reduce((least, { length }) => Math.min(least, length), 6);
  // A rolling hash of the last `width` characters rules out most places. Each character shifts it by three bits.
  const mask = (TABLE_SIZE - 1) >> (3 * (6 - width));
  const roll = (hash: number, code: number) => ((hash << 3) ^ code) & mask;
  const mayStart = new Uint8Array(TABLE_SIZE);
  const lengthsByStart = new Map<string, number[]>();
  for (const word of [...all].sort((a, b) => b.length - a.length)) {
    const start = word.slice(0, width);
    mayStart[start.split('').reduce((hash, unit) => roll(hash, unit.charCodeAt(0)), 0)] = 1;
    const lengths = lengthsByStart.get(start) ?? [];
    if (lengths.at(-1) !== word.length) lengths.push(word.length);
    lengthsByStart.set(start, lengths);
  }

  return (text, replace) => {
    let result = '';
    let copied = 0;
    for (let end = 1, hash = 0; end <= text.length; end++) {
      hash = roll(hash, text.charCodeAt(end - 1));
      const start = end - width;
      if (start < copied || !mayStart[hash]) continue;
      const word = lengthsByStart
        .get(text.slice(start, end))
        ?.map((length) => text.slice(start, start + length))
        .find((each) => all.has(each));
      if (word === undefined) continue;
      result += text.slice(copied, start) + replace(word);
      copied = start + word.length;
    }
    return result + text.slice(copied);
  };
}
