import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { withTimeLimit } from '../../../src/system/async.ts';
import { temporaryFolder, writeAtomically } from '../../../src/system/files.ts';
import { takeLock, tryLock } from '../../../src/system/lock.ts';
import { supervise } from '../../../src/system/supervise.ts';

function folder() {
  const { path, remove } = temporaryFolder();
  onTestFinished(remove);
  return path;
}

describe('a lock', () => {
  it('has one holder, and the next waits for it', async () => {
    const path = join(folder(), 'new', 'a');
    const release = await tryLock(path);
    expect(await tryLock(path)).toBeUndefined();
    const next = takeLock(path);
    expect(await Promise.race([next, sleep(120, 'waiting')])).toBe('waiting');
    release();
    const releaseNext = await next;
    release();
    expect(await tryLock(path)).toBeUndefined();
    releaseNext();
    expect(existsSync(`${path}.lock`)).toBe(false);
  });

  it('is taken from a holder that has been silent for ten seconds', async () => {
    const path = join(folder(), 'a');
    mkdirSync(`${path}.lock`);
    expect(await tryLock(path)).toBeUndefined();
    utimesSync(`${path}.lock`, new Date(), new Date(Date.now() - 10_000));
    (await tryLock(path))();
    expect(existsSync(`${path}.lock`)).toBe(false);
  });

  it('stays with its holder when a waiter gives up', async () => {
    const path = join(folder(), 'a');
    const release = await takeLock(path);
    (await takeLock(path, AbortSignal.timeout(20)))();
    expect(await tryLock(path)).toBeUndefined();
    release();
  });

  it('is not waited for where it cannot be written', async () => {
    const file = join(folder(), 'file');
    writeFileSync(file, '');
    expect(await tryLock(join(file, 'a'))).toBeUndefined();
    expect(await takeLock(join(file, 'a'))).toBeTypeOf('function');
  });
});

it.each([0o664, 0o600, 0o775])('a rewritten file keeps the mode %i, and a link to it stays a link', (mode) => {
  const root = folder();
  const [file, link] = [join(root, 'file'), join(root, 'link')];
  writeFileSync(file, 'the old content');
  chmodSync(file, mode);
  symlinkSync(file, link);
  writeAtomically(link, 'new');
  expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o777]).toEqual(['new', mode]);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(readdirSync(root)).toEqual(['file', 'link']);
});

it('the time limit stops a pattern that backtracks', () => {
  const timedOut = () => new Error('too slow');
  expect(withTimeLimit(5000, () => 7, timedOut)).toBe(7);
  expect(() => withTimeLimit(20, () => /^(a+)+$/.test(`${'a'.repeat(60)}b`), timedOut)).toThrow('too slow');
});

describe('a supervised process', () => {
  const run = (executable, args, options) =>
    supervise(executable, args, {
      cwd: '.',
      env: process.env,
      input: 'a\nb\né',
      signal: new AbortController().signal,
      ...options,
    });

  it('has its lines read, and the last needs no end', async () => {
    const ending = await run('sh', ['-c', 'cat; echo oops >&2; exit 3'], { onLine: (line) => line !== 'b' });
    expect(ending).toEqual({
      succeeded: false,
      stopped: false,
      how: 'exit status 3',
      stdout: 'a\né\n',
      stderr: 'oops\n',
    });
  });

  it.each([
    ['the signal aborts', 'sh', ['-c', 'sleep 100 & sleep 100'], () => ({ signal: AbortSignal.timeout(30) }), true],
    ['a line never ends', 'cat', ['/dev/zero'], () => ({}), false],
    [
      'it prints 80 MB in 40 million characters',
      'sh',
      ['-c', "yes é | tr -d '\\n' | head -c 80000000; sleep 1"],
      () => ({}),
      false,
    ],
    ['it cannot start', '/no/such/program', [], () => ({}), false],
  ])('fails when %s', async (_, executable, args, options, stopped) => {
    expect(await run(executable, args, options())).toMatchObject({ succeeded: false, stopped });
  });
});
