import { linkSync, mkdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onExit } from '../system/cleanup.ts';
import { errorCode, readIfPresent, remove } from '../system/files.ts';
import { isAlive } from '../system/processes.ts';
import { prune, readStored, writeStored } from './stored.ts';

const MAX_ENTRIES = 2000;
const POLL_MS = 100;
/** A process id may be reused, or belong to one that is suspended, so a claim also has to be kept fresh. */
const CLAIM = { renewedEveryMs: 1000, staleAfterMs: 10_000 };

function touch(path: string): void {
  try {
    utimesSync(path, new Date(), new Date());
  } catch {
    // It was removed just now, or the disk is read-only.
  }
}

/** Answers that were paid for, by a hash of all that shaped them. */
export class Cache {
  private readonly folder: string;
  private readonly claims: string;
  private readonly fresh: boolean;

  /** With `fresh` nothing is read, and new answers replace the old. */
  constructor(store: string, fresh = false) {
    this.folder = join(store, 'cache');
    this.claims = join(store, 'claims');
    this.fresh = fresh;
  }

  get<T>(key: string): T | undefined {
    const path = join(this.folder, `${key}.json`);
    const value = this.fresh ? undefined : readStored<T>(path);
    // Pruning goes by age, so an entry in use is kept young.
    if (value) touch(path);
    return value;
  }

  set(key: string, value: unknown): void {
    writeStored(join(this.folder, `${key}.json`), value);
  }

  prune(): void {
    prune(this.folder, MAX_ENTRIES);
    prune(this.claims, MAX_ENTRIES);
  }

  /**
   * Says that this process is fetching the answer for `key`, and returns the way to take that back.
   * While another process is, it waits, so the caller should look in the cache again before paying.
   */
  async claim(key: string, signal: AbortSignal): Promise<() => void> {
    const path = join(this.claims, key);
    while (!this.fresh && !signal.aborted) {
      try {
        if (this.take(path)) {
          const renewal = setInterval(touch, CLAIM.renewedEveryMs, path).unref();
          return onExit(() => {
            clearInterval(renewal);
            remove(path);
          });
        }
        const [holder, stats] = [readIfPresent(path), statSync(path, { throwIfNoEntry: false })];
        if (!stats) continue;
        if (isAlive(Number(holder)) && Date.now() - stats.mtimeMs < CLAIM.staleAfterMs) await sleep(POLL_MS);
        else remove(path);
      } catch {
        // Where no claim can be written, the worst is to pay twice.
        break;
      }
    }
    return () => {};
  }

  /** A link appears with its content or not at all, and fails if the name is taken. */
  private take(path: string): boolean {
    const draft = `${path}.${process.pid}`;
    mkdirSync(this.claims, { recursive: true });
    writeFileSync(draft, String(process.pid));
    try {
      linkSync(draft, path);
      return true;
    } catch (error) {
      if (errorCode(error) === 'EEXIST') return false;
      throw error;
    } finally {
      remove(draft);
    }
  }
}
