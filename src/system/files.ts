import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { onExit } from './cleanup.ts';
import { digest } from './digest.ts';

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Runs a read, and gives `undefined` if the file is absent. A file that is there but unreadable is still an error. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

// The readers below look before they read, because most files that they are asked for are absent, and throwing is slow.
const statIfPresent = (path: string) => ifPresent(() => statSync(path, { throwIfNoEntry: false }));

export const isFile = (path: string): boolean => statIfPresent(path)?.isFile() ?? false;

export const readIfPresent = (path: string): Buffer | undefined =>
  statIfPresent(path)?.isDirectory() === false ? ifPresent(() => readFileSync(path)) : undefined;

export const listFolder = (path: string): string[] =>
  (statIfPresent(path) && ifPresent(() => readdirSync(path).sort())) ?? [];

export const remove = (path: string): void => rmSync(path, { recursive: true, force: true, maxRetries: 3 });

/** Replaces a file in one step, so that no reader sees a part. It keeps its mode, and a link to it stays a link. */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  // We write the content ourselves, because the library takes a short write on a full disk for a success.
  writeFileAtomic.sync(path, '', { mode, fsync: false, tmpfileCreated: (draft) => writeFileSync(draft, content) });
}

/** Names our temporary folders after the machine and the container, as a process id means nothing outside those. */
function folderPrefix(): string {
  const container = ifPresent(() => readlinkSync('/proc/self/ns/pid'));
  return `review-${digest([hostname(), container]).slice(0, 8)}-`;
}

/** Makes a folder that is removed when the process ends. Its name holds the process id, in case the process is killed. */
export function temporaryFolder(): { path: string; remove: () => void } {
  const path = mkdtempSync(join(tmpdir(), `${folderPrefix()}${process.pid}-`));
  return { path, remove: onExit(() => remove(path)) };
}

/** Gives `work` a temporary folder, and removes it afterwards. */
export function inTemporaryFolder<T>(work: (path: string) => Promise<T>): Promise<T> {
  const folder = temporaryFolder();
  return work(folder.path).finally(folder.remove);
}

/** Removes the temporary folders of this user's runs that were killed. */
export function removeAbandonedFolders(): void {
  try {
    for (const name of readdirSync(tmpdir())) {
      const [, prefix, owner] = /^(review-\w+-)(\d+)-\w{6}$/.exec(name) ?? [];
      if (!owner || prefix !== folderPrefix() || isRunning(Number(owner))) continue;
      const stats = lstatSync(join(tmpdir(), name), { throwIfNoEntry: false });
      if (stats?.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid)) remove(join(tmpdir(), name));
    }
  } catch {
    // Tidying up is no reason to stop a command, and the next run tries again.
  }
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
  // A zombie counts as ended: it keeps its id until it is collected, which in a container may be never.
  return !/\) Z [^)]*$/.test(String(readIfPresent(`/proc/${pid}/stat`)));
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

/** Gives a relative path with forward slashes on every system, as git writes paths. */
export const relativePath = (from: string, to: string): string => relative(from, to).split(sep).join('/');

/** Lists `from` and each folder above it, up to `root`. If `from` lies elsewhere, the list is just `root`. */
export const foldersUpTo = (root: string, from: string): string[] =>
  from !== root && isInside(root, from) ? [from, ...foldersUpTo(root, dirname(from))] : [root];

export function isInside(folder: string, path: string): boolean {
  const way = relativePath(folder, path);
  return way !== '..' && !way.startsWith('../') && !isAbsolute(way);
}
