import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { EXECUTABLE } from '../../test/support/sandbox.ts';

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Milliseconds for one command, which must end with the `expected` status. */
export function time(folder, program, args, env, expected = 0) {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, {
    cwd: folder.path,
    env: { ...folder.sandbox.env, ...env },
    encoding: 'utf8',
    maxBuffer: 1e9,
  });
  const elapsed = performance.now() - start;
  if (status !== expected) throw new Error(`${program} ${args.join(' ')} ended with ${status}:\n${stdout}${stderr}`);
  return { ms: elapsed, output: stdout + stderr, stdout };
}

/** Four times the input may cost four times as much, and a little more for noise. */
export const LINEAR = 5;

export const timeReview = (repo, ...args) => time(repo, process.execPath, [EXECUTABLE, ...args]);

/** Times a push, and checks that it made as many model calls as the scenario is meant to. */
export function timePush(repo, calls, env) {
  const { ms, output } = time(repo, 'git', ['push', 'origin', 'HEAD'], env);
  const made = /Review complete: .* · (?:(\d+) calls?,|cached)/.exec(output);
  if (calls !== undefined && (!made || Number(made[1] ?? 0) !== calls))
    throw new Error(`Expected ${calls} model calls:\n${output}`);
  return ms;
}

/** The peak memory of review's own process during a push, in MB, with the time of that push. */
export function measurePush(repo, status = 0) {
  const file = join(repo.sandbox.path, 'peak');
  repo.sandbox.folder('.').write({
    'peak.cjs': `process.on('exit', () => require('node:fs').writeFileSync('${file}', String(process.resourceUsage().maxRSS)));`,
  });
  rmSync(file, { force: true });
  const timed = time(repo, 'git', ['push', 'origin', 'HEAD'], { NODE_OPTIONS: `--require ${file}.cjs` }, status);
  return { ...timed, megabytes: Number(readFileSync(file, 'utf8')) / 1024 };
}

/** A `claude` that costs as little as a process can: it reads its input and approves. */
export function useInstantClaude(box) {
  const result = {
    type: 'result',
    subtype: 'success',
    is_error: false,
    structured_output: { verdict: 'APPROVE', summary: 'Instant.', findings: [] },
  };
  box.program(
    'claude',
    `[ "$1" = --version ] && echo 2.1.358 && exit\ncat >/dev/null\necho '${JSON.stringify(result)}'`,
  );
}

/** Plain code of about 40 bytes a line, different for each seed. */
export const sourceFile = (seed, lines) =>
  Array.from(
    { length: lines / 4 },
    (_, index) =>
      `export function total${seed}x${index}(items, rate) {\n  const sum = items.reduce((a, b) => a + b, ${index});\n  return Math.round(sum * rate * 100) / 100;\n}\n`,
  ).join('');

export const manyFiles = (count, lines, prefix) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`${prefix}/m${index % 200}/f${index}.js`, sourceFile(index, lines)]),
  );
