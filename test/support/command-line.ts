// Calls the built command line in the test's own process, which spares each call the start of Node and of the bundle.
// The bundle never sees the test runner's environment. It gets a `process` with a decoy in its place, and a call fails
// if it hands that decoy to a child, or starts a child in the runner's folder.
import childProcess from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { runInThisContext } from 'node:vm';
import { memoize } from '../../src/system/memoize.ts';

const BUNDLE = fileURLToPath(new URL('../../dist/main.cjs', import.meta.url));
const DECOY = 'ENVIRONMENT_OF_THE_TEST_RUNNER';
const STARTERS = ['spawn', 'spawnSync', 'exec', 'execSync', 'execFile', 'execFileSync', 'fork'];

const require = createRequire(BUNDLE);
const compiled = memoize((filename) => runInThisContext(readFileSync(filename, 'latin1'), { filename }));

/** Makes a copy of a bundle, with module state of its own. The function that it returns takes one call at a time. */
export function loadCommandLine(bundle) {
  let current;
  function refuse(what) {
    current.leaks.push(what);
    throw new Error(what);
  }

  const decoy = Object.create(process, {
    env: { value: { [DECOY]: '1' }, writable: true },
    cwd: { value: () => '/folder-of-the-test-runner' },
    exit: { value: () => refuse('It called process.exit.') },
  });
  const guarded =
    (name) =>
    (program, ...rest) => {
      const args = rest.filter(Array.isArray);
      const options = { env: decoy.env, ...rest.find((each) => each?.constructor === Object) };
      if (DECOY in options.env) refuse(`${program} was given the environment of the process.`);
      if (!options.cwd || options.cwd === decoy.cwd()) refuse(`${program} was started in the folder of the process.`);
      return childProcess[name](program, ...args, options, ...rest.filter((each) => typeof each === 'function'));
    };
  const modules = {
    process: decoy,
    child_process: { ...childProcess, ...Object.fromEntries(STARTERS.map((name) => [name, guarded(name)])) },
    os: { ...os, tmpdir: () => current.env.TMPDIR, homedir: () => current?.env.HOME ?? decoy.cwd() },
  };
  function load(name) {
    if (name.startsWith('./')) modules[name] ??= compiled(join(BUNDLE, '..', name))(load, BUNDLE, decoy);
    return modules[name.replace(/^node:/, '')] ?? require(name);
  }
  const { main, cleanUpNow } = bundle(load, BUNDLE, decoy);

  return async (args, { cwd, env, input = '' }) => {
    current = { env, leaks: [] };
    const printed = { stdout: '', stderr: '', all: '' };
    const stream = (name) =>
      new Writable({
        write(chunk, _, done) {
          printed[name] += chunk;
          printed.all += chunk;
          done();
        },
      });
    const streams = { openStdin: () => Readable.from([input]), stdout: stream('stdout'), stderr: stream('stderr') };
    const exitCode = await main(args, { cwd, env, ...streams }).finally(cleanUpNow);
    if (current.leaks.length > 0) throw new Error(`review ${args.join(' ')}: ${current.leaks.join(' ')}`);
    // As execa gives them, without the last line break.
    const texts = Object.entries(printed).map(([name, text]) => [name, text.replace(/\r?\n$/, '')]);
    return { exitCode, ...Object.fromEntries(texts) };
  };
}

const idle = [];

export async function callCommandLine(args, surroundings) {
  const call = idle.pop() ?? loadCommandLine(compiled(BUNDLE));
  const result = await call(args, surroundings);
  idle.push(call);
  return result;
}
