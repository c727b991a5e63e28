import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Checkout } from '../git/checkout.ts';
import { readBlobs } from '../git/objects.ts';
import { findBlobs } from '../git/outline.ts';
import type { Repository } from '../git/repository.ts';
import { listTree, onDisk, type TreeFile } from '../git/tree.ts';
import { decodeSource, looksBinary } from '../system/encoding.ts';
import { ifPresent } from '../system/files.ts';
import { inBatches } from '../system/group-by.ts';
import { buildStamp } from '../system/installation.ts';
import { isEnvFile, replaceValues } from './env-files.ts';
import { findSecrets, linesOf } from './find.ts';
import { maskOf, replacer, type Secret, secretPieces } from './mask.ts';
import { HashList } from './memory.ts';

/** A larger file is not scanned, and so it is left out of every copy. */
const LARGEST_FILE = 50_000_000;
/** Files are read together until they have this many bytes. */
const BATCH = 4_000_000;

interface CommitScan {
  secrets: Secret[];
  tooLarge: TreeFile[];
}

/** The scan stage and the reviewers' copy ask about the same list of files, and share one scan of it. */
const scans = new WeakMap<readonly TreeFile[], Promise<CommitScan>>();

/** Finds the secrets in all files of a commit. A partial clone fetches nothing for this: what it lacks is not scanned. */
export async function secretsInCommit(repository: Repository, commit: string): Promise<Secret[]> {
  // The last commit that had none is remembered, as `review run` and the push that follows it ask about the same one.
  const lastClean = new HashList(join(repository.store, 'secrets', 'commit'), [buildStamp(), commit]);
  if (lastClean.has(commit)) return [];
  const { present, missing } = await listTree(repository, commit);
  const { secrets } = await scanFiles(repository, present);
  if (secrets.length === 0 && missing.length === 0) lastClean.add([commit]);
  return secrets;
}

/** Scans the blobs that are not yet known to be clean. No value is stored, so a file with a secret is read each time. */
function scanFiles(repository: Repository, files: readonly TreeFile[]): Promise<CommitScan> {
  const scan = scans.get(files) ?? scanUnknown(repository, files);
  scans.set(files, scan);
  return scan;
}

async function scanUnknown({ git, store }: Repository, files: readonly TreeFile[]): Promise<CommitScan> {
  // The list of clean blobs holds for one build only, as another may have other rules.
  const clean = new HashList(join(store, 'secrets', 'clean'), buildStamp());
  // A `.env` file is always scanned, as the same blob may be clean under another name.
  const unknown = files.filter(({ oid, path }) => !clean.has(oid) || isEnvFile(path));
  const blobs = await findBlobs(git, oidsOf(unknown));
  const sizeOf = ({ oid }: TreeFile) => blobs.get(oid)?.size ?? 0;
  const secrets: Secret[][] = [];
  const readable = unknown.filter((file) => sizeOf(file) <= LARGEST_FILE);
  for (const batch of inBatches(readable, BATCH, sizeOf)) {
    const contents = await readBlobs(git, oidsOf(batch));
    const found = await findSecrets(batch.flatMap(({ path }, index) => linesOf(textOf(contents[index]), path)));
    const withSecrets = new Set(found.map(({ file }) => file));
    clean.add(oidsOf(batch.filter(({ path, oid }) => blobs.has(oid) && !withSecrets.has(path))));
    secrets.push(found);
  }
  clean.shrinkTo(oidsOf(files));
  return { secrets: secrets.flat(), tooLarge: unknown.filter((file) => sizeOf(file) > LARGEST_FILE) };
}

const oidsOf = (files: readonly TreeFile[]): string[] => files.map(({ oid }) => oid);

/** Returns the text to scan in a blob. That includes the text inside a binary file, which a reviewer's search reads too. */
function textOf(blob: Buffer = Buffer.alloc(0)): string {
  if (!looksBinary(blob)) return decodeSource(blob);
  const runs = blob.toString('latin1').match(/[ -~]{16}[ -~]*/g);
  return runs?.join('\n') ?? '';
}

// A value is masked in UTF-8, UTF-16 and UTF-32. Files are read as Latin-1, which keeps every byte.
const ENCODINGS = [
  (text: string) => Buffer.from(text).toString('latin1'),
  ...['\0', '\0\0\0'].map((gap) => (text: string) => [...text].join(gap)),
];

/**
 * Masks a checkout's own secrets and the `known` ones in all its files, and every value in its `.env` files.
 * The returned function puts them back, wherever an edit has left the masks.
 */
export async function maskIn(checkout: Checkout, known: readonly string[]): Promise<() => Promise<void>> {
  const { repository, tree } = checkout;
  const { present } = await checkout.files();
  const { secrets, tooLarge } = await scanFiles(repository, present);
  await checkout.leaveOut(tooLarge, `it is over ${LARGEST_FILE / 1e6} MB`);

  const values = [...new Set([...known, ...secretPieces(secrets)])].sort();
  const masks = new Map(ENCODINGS.flatMap((encode) => values.map((value) => [encode(value), encode(maskOf(value))])));
  const originals = new Map<string, string>();
  function hide(value: string): string {
    const mask = masks.get(value) ?? maskOf(Buffer.from(value, 'latin1').toString());
    originals.set(mask, value);
    return mask;
  }

  const envFiles = present.filter(({ path }) => isEnvFile(path));
  for (const file of envFiles) rewrite(onDisk(tree, file), (text) => replaceValues(text, hide));
  if (values.length > 0) {
    // Each blob is searched for these values once, since a value may also be where the scan would not recognise it.
    const free = new HashList(join(repository.store, 'secrets', 'free'), values);
    const replace = replacer([...masks.keys()]);
    const altered = new Set([...envFiles, ...tooLarge]);
    const freeBlobs: string[] = [];
    for (const file of present.filter((each) => !free.has(each.oid) || altered.has(each))) {
      const result = rewrite(onDisk(tree, file), (text) => replace(text, hide));
      // Only a file that still has its blob's content can tell that the blob is free of them.
      if (result === 'same' && !altered.has(file)) freeBlobs.push(file.oid);
    }
    free.add(freeBlobs);
    free.shrinkTo(present.map(({ oid }) => oid));
  }

  return async () => {
    if (originals.size === 0) return;
    const replace = replacer([...originals.keys()]);
    const names = await checkout.git.bytes(['ls-files', '-z', '--modified', '--others']);
    for (const path of names.toString('latin1').split('\0').filter(Boolean))
      rewrite(onDisk(tree, { path }), (text) => replace(text, (mask) => originals.get(mask) ?? mask));
  };
}

function rewrite(path: Buffer, edit: (text: string) => string): 'changed' | 'same' | 'absent' {
  const before = ifPresent(() => readFileSync(path, 'latin1'));
  if (before === undefined) return 'absent';
  const after = edit(before);
  if (after === before) return 'same';
  writeFileSync(path, after, 'latin1');
  return 'changed';
}
