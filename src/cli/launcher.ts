// The executable. Compiling a bundle takes longer than running it, so the code that V8 compiled is kept beside it.
// Where that folder is read-only, it only starts slower.
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Script } from 'node:vm';
import { memoize } from '../system/memoize.ts';

const HEADER_BYTES = 128;
const FIRST_REFRESH_MS = 200;

function readCache(file: string, build: string): { code: Buffer; firstSaved: number; lastSaved: number } | undefined {
  try {
    const content = readFileSync(file);
    const [builtFor, firstSaved, lastSaved] = content.toString('latin1', 0, HEADER_BYTES).split(' ');
    return builtFor === build
      ? { code: content.subarray(HEADER_BYTES), firstSaved: Number(firstSaved), lastSaved: Number(lastSaved) }
      : undefined;
  } catch {
    return undefined;
  }
}

function saveCache(file: string, build: string, script: Script, firstSaved: number): void {
  const draft = `${file}.${process.pid}`;
  try {
    writeFileSync(draft, `${build} ${firstSaved} ${Date.now()}`.padEnd(HEADER_BYTES));
    writeFileSync(draft, script.createCachedData(), { flag: 'a' });
    renameSync(draft, file);
  } catch {
    rmSync(draft, { force: true });
  }
}

/** Runs one of the bundles in this folder, and returns what it exports. */
function load(name: string, cacheName = basename(name, '.cjs')) {
  const bundle = join(__dirname, name);
  // A bundle is ASCII, so this gives the same text as UTF-8 without the time to decode it.
  const source = readFileSync(bundle, 'latin1');
  // It starts with its hash. V8 itself compares only the length of the source.
  const build = `${source.slice(2, 18)}/${process.version}/${process.arch}`;
  const file = join(__dirname, `${cacheName}.v8cache`);
  const cache = readCache(file, build);
  const script = new Script(source, { filename: bundle, cachedData: cache?.code });
  const now = Date.now();
  // Later runs take other paths and compile more, so the cache is saved again at doubling intervals.
  if (!cache || script.cachedDataRejected) process.once('exit', () => saveCache(file, build, script, now));
  else if (now - cache.lastSaved > cache.lastSaved - cache.firstSaved + FIRST_REFRESH_MS)
    process.once('exit', () => saveCache(file, build, script, cache.firstSaved));
  return script.runInThisContext()(requireInBundle, bundle, process);
}

const requireInBundle = memoize((name): unknown => (name.startsWith('./') ? load(name) : require(name)));

/** Picks the bundle. The two calls that are made all day have smaller ones of their own. */
function loadFor(args: string[]) {
  const [command, hook, remote] = args;
  const isPlainHook = command === 'hook' && !args.some((arg) => arg.startsWith('-'));
  if (isPlainHook && hook === 'claude-code' && args.length === 2) return load('agent.cjs');
  const isPush = isPlainHook && hook === 'pre-push' && remote && args.length === 4;
  // The push's bundle has lost its names, which a stack trace needs.
  if (isPush && !process.env.REVIEW_DEBUG) return load('push.cjs');
  // These commands each have a cache of their own, which holds only the code that they run.
  return load('main.cjs', command === 'explain' || command === 'run' ? command : 'main');
}

loadFor(process.argv.slice(2)).runExecutable();
