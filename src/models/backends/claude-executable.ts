import { statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import lt from 'semver/functions/lt.js';
import type { Failure } from '../../findings/outcome.ts';
import type { Repository } from '../../git/repository.ts';
import { childEnvironment, claudeName, environmentWithout, findExecutable } from '../../system/processes.ts';
import { storedFormat } from '../../system/stored.ts';
import { supervise } from '../../system/supervise.ts';

/** This is the oldest version that keeps a reviewer inside its copy. Older ones ignore those settings without a word. */
export const MINIMUM_VERSION = '2.1.314';

const KNOWN_BUILD = storedFormat<{ stamp: string; version?: string }>(1);

export const CLAUDE_VARIABLES = {
  // The CLI retries for about half a minute, and keeps the turns that it has taken.
  CLAUDE_CODE_MAX_RETRIES: '6',
  MAX_STRUCTURED_OUTPUT_RETRIES: '3',
  // This keeps `@path` in a prompt from pulling that file in.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
};

/** Builds the CLI's environment, without what a surrounding Claude Code session sets or what changes effort or tools. */
export const claudeEnvironment = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv => ({
  ...environmentWithout(/^(CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|EFFORT_LEVEL|SIMPLE))$/, childEnvironment(env)),
  ...CLAUDE_VARIABLES,
});

export const runBriefly = (
  executable: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  signal = AbortSignal.timeout(15_000),
) => supervise(executable, args, { cwd: tmpdir(), env: claudeEnvironment(env), input: '', signal });

/** Finds `claude` and checks its version, once for each build of it. A wrapper that names no version is let through. */
export async function findClaude(
  { store, env, cwd }: Repository,
  signal?: AbortSignal,
): Promise<{ path: string; version?: string } | { failure: Failure }> {
  const path = findExecutable(claudeName(env), env, cwd);
  if (!path) {
    const detail = env.REVIEW_CLAUDE
      ? `REVIEW_CLAUDE names ${claudeName(env)}, which is no executable`
      : '`claude` is not on PATH';
    return { failure: { cause: 'not-installed', detail } };
  }
  const { size, ctimeMs, ino } = statSync(path);
  const stamp = `${path} ${size} ${ctimeMs} ${ino}`;
  const file = join(store, 'claude.json');
  const known = KNOWN_BUILD.read(file);
  if (known?.stamp === stamp) return { path, version: known.version };

  const answer = await runBriefly(path, ['--version'], env, signal);
  // Where npm did not run the package's install script, `claude` is a placeholder that only says so.
  if (!answer.succeeded && /native binary not installed/i.test(answer.stderr))
    return { failure: { cause: 'not-installed', detail: `${path} has no binary, as its install script did not run` } };
  const version = /^\D{0,30}(\d+\.\d+\.\d+)/.exec(answer.stdout)?.[1];
  if (version && lt(version, MINIMUM_VERSION, { loose: true })) {
    return { failure: { cause: 'too-old', detail: `it is ${version}, and ${MINIMUM_VERSION} or later is needed` } };
  }
  if (answer.succeeded) KNOWN_BUILD.write(file, { stamp, version });
  return { path, version };
}
