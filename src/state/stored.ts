import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../core/text/digest.ts';
import { listFolder, remove, writeAtomically } from '../system/files.ts';

const VERSION = 1;

/** Anything missing, damaged or of another version reads as absent. The checksum is what lets the type be trusted. */
export function readStored<T>(path: string): T | undefined {
  try {
    const { version, checksum, value } = JSON.parse(readFileSync(path, 'utf8'));
    return version === VERSION && checksum === digest(JSON.stringify(value)) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Returns whether it worked. A full or read-only disk costs time later, and is no reason to stop a review. */
export function writeStored(path: string, value: unknown): boolean {
  try {
    const json = JSON.stringify(value);
    writeAtomically(path, `{"version":${VERSION},"checksum":"${digest(json)}","value":${json}}\n`);
    return true;
  } catch {
    return false;
  }
}

/** Over `limit` files, the oldest go. A tenth more than needed go, so that most runs only count. */
export function prune(folder: string, limit: number): void {
  const names = listFolder(folder);
  if (names.length <= limit) return;
  const age = (name: string) => statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const newestFirst = names.map((name) => ({ name, time: age(name) })).sort((a, b) => b.time - a.time);
  for (const { name } of newestFirst.slice(Math.ceil(limit * 0.9))) remove(join(folder, name));
}
