import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { onExit } from './cleanup.ts';

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Only absence gives `undefined`: a file that is there but unreadable is an error. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

export const readIfPresent = (path: string): Buffer | undefined => ifPresent(() => readFileSync(path));

export const listFolder = (path: string): string[] => ifPresent(() => readdirSync(path).sort()) ?? [];

export const remove = (path: string): void => rmSync(path, { recursive: true, force: true, maxRetries: 3 });

/** A reader sees the old content or the new, never a part. A file keeps its mode, and a link to it stays a link. */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  // The library's own write takes a short write on a full disk for a success.
  writeFileAtomic.sync(path, '', { mode, fsync: false, tmpfileCreated: (draft) => writeFileSync(draft, content) });
}

/** A folder that is gone when the process ends. */
export function temporaryFolder(): { path: string; remove: () => void } {
  const path = mkdtempSync(join(tmpdir(), 'review-'));
  return { path, remove: onExit(() => remove(path)) };
}

/** Lends one temporary folder to all who need one at the same time. It goes when the last of them gives it back. */
export function sharedTemporaryFolder(): () => { path: string; giveBack: () => void } {
  let folder: ReturnType<typeof temporaryFolder> | undefined;
  let borrowers = 0;
  function giveBack(): void {
    if (--borrowers > 0) return;
    folder?.remove();
    folder = undefined;
  }
  return () => {
    folder ??= temporaryFolder();
    borrowers++;
    return { path: folder.path, giveBack };
  };
}

/** With forward slashes on every system, as git writes paths. */
export const relativePath = (from: string, to: string): string => relative(from, to).split(sep).join('/');

/** `from` and each folder above it, up to `root`. Only `root`, if `from` lies elsewhere. */
export const foldersUpTo = (root: string, from: string): string[] =>
  from !== root && isInside(root, from) ? [from, ...foldersUpTo(root, dirname(from))] : [root];

export function isInside(folder: string, path: string): boolean {
  const way = relativePath(folder, path);
  return way !== '..' && !way.startsWith('../') && !isAbsolute(way);
}
