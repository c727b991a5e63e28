import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../core/text/digest.ts';
import { Checkout } from '../git/checkout.ts';
import type { Repository } from '../git/repository.ts';
import { maskIn } from '../secrets/mask-files.ts';
import { onExit } from '../system/cleanup.ts';
import { listFolder, remove, temporaryFolder } from '../system/files.ts';
import { isAlive } from '../system/processes.ts';

export interface View {
  /** The pushed commit's files. */
  tree: string;
  /** Writes a file beside the tree, which goes when the view is closed, and returns its path. */
  putFile(content: string): string;
  close(): void;
}

/**
 * Opens a copy of a commit for reviewers to read. It is kept between runs, so a push writes only what changed.
 * A folder's name is its lock: `clean` and `used` are free, `busy-<pid>` is taken, and a rename claims it atomically.
 */
export async function openView(
  repository: Repository,
  commit: string,
  secrets: readonly string[],
  { writable = false } = {},
): Promise<View> {
  const shelf = join(repository.store, 'views');
  const { folder, wasClean } = claim(shelf, writable);
  const scratch = join(folder, 'scratch');
  let state = 'used';
  const close = onExit(() => {
    remove(scratch);
    try {
      renameSync(folder, join(shelf, state));
    } catch {
      remove(folder);
    }
  });
  try {
    remove(scratch);
    remove(join(folder, 'git', 'index.lock'));
    mkdirSync(scratch);
    // Grep is ripgrep, which would obey the ignore files of the commit and of the working tree above it.
    writeFileSync(join(folder, '.rgignore'), '!*\n');
    const checkout = await fill(repository, folder, commit, wasClean).catch(() => {
      // Whatever was wrong with the kept copy, a new one does not have it.
      for (const name of ['git', 'tree']) remove(join(folder, name));
      return fill(repository, folder, commit, true);
    });
    await maskIn(checkout, secrets);
    if (!writable) state = 'clean';
    const written = new Set<string>();
    const putFile = (content: string) => {
      const path = join(scratch, `${digest(content).slice(0, 16)}.md`);
      if (!written.has(path)) writeFileSync(path, content, { mode: 0o600 });
      written.add(path);
      return path;
    };
    return { tree: checkout.tree, putFile, close };
  } catch (error) {
    close();
    throw error;
  }
}

async function fill(repository: Repository, folder: string, commit: string, wasClean: boolean): Promise<Checkout> {
  const checkout = new Checkout(repository, folder);
  await checkout.moveTo(commit);
  if (!wasClean) await checkout.removeUntracked();
  return checkout;
}

let opened = 0;

function claim(shelf: string, writable: boolean): { folder: string; wasClean: boolean } {
  const folder = join(shelf, `busy-${process.pid}-${opened++}`);
  const abandoned = listFolder(shelf).filter(
    (name) => name.startsWith('busy-') && !isAlive(Number(name.split('-')[1])),
  );
  for (const name of [...abandoned, ...(writable ? ['used'] : ['clean', 'used'])]) {
    try {
      renameSync(join(shelf, name), folder);
      return { folder, wasClean: name === 'clean' };
    } catch {
      // There is none, or another process was quicker.
    }
  }
  try {
    // It is already there if a process that was killed had the same id.
    return { folder, wasClean: mkdirSync(folder, { recursive: true }) !== undefined };
  } catch {
    return { folder: temporaryFolder().path, wasClean: true };
  }
}
