import type { ChangedFile } from '../core/diff/change.ts';
import type { Finding } from '../core/findings/finding.ts';
import { digest } from '../core/text/digest.ts';

export interface Secret {
  kind: string;
  /** A key that spans lines has one piece a line. */
  pieces: string[];
  file: string;
  line: number | null;
  /** Set for a commit that may no longer show in the diff. */
  commit?: string;
}

export const maskOf = (value: string): string => `[masked:${digest(value).slice(0, 12)}]`;

export const secretPieces = (secrets: readonly Secret[]): string[] =>
  [...new Set(secrets.flatMap(({ pieces }) => pieces))].sort((a, b) => b.length - a.length);

function masker(pieces: readonly string[]): (text: string) => string {
  const anyPiece = new RegExp(pieces.map((piece) => piece.replace(/[^\w]/g, '\\$&')).join('|'), 'g');
  return (text) => text.replace(anyPiece, maskOf);
}

/** A copy of any plain data, with the secrets masked in every string. */
export function maskAll<T>(value: T, pieces: readonly string[]): T {
  if (pieces.length === 0 || value === undefined) return value;
  const mask = masker(pieces);
  return JSON.parse(JSON.stringify(value), (_, each) => (typeof each === 'string' ? mask(each) : each));
}

export const allLines = (files: readonly ChangedFile[]): string[] =>
  files.flatMap(({ hunks }) => hunks.flatMap(({ lines }) => lines.map((line) => line.slice(1))));

export function secretFinding({ kind, pieces, file, line, commit }: Secret): Finding {
  return {
    severity: 'CRITICAL',
    file,
    line,
    description: `This looks like a secret (${kind})${commit ? `, added in commit ${commit}` : ''}.`,
    recommendation: commit
      ? 'Take it out of that commit (`git commit --amend` or `git rebase -i`): a later commit that deletes it still pushes it. Revoke it if it was ever shared.'
      : 'Take it out of the file, and revoke it if it was ever shared.',
    rule: 'secret',
    quote: maskOf(pieces.join('')),
  };
}

/** The lines of every string in any plain data. */
export const textLines = (value: unknown): string[] =>
  typeof value === 'string' ? value.split('\n') : Object.values(value ?? {}).flatMap(textLines);
