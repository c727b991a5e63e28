// The entry of `main.cjs`, which holds every command.
import { CommanderError } from 'commander';
import type { Invocation, Shell } from './define.ts';
import { buildProgram } from './program.ts';
import { call, type Process, start, USAGE_ERROR } from './start.ts';

// A caller of `main` whose process lives on calls this afterwards.
export { cleanUpNow } from '../system/cleanup.ts';

async function runProgram(shell: Shell, args: string[]): Promise<number> {
  const invocation: Invocation = { shell };
  try {
    await buildProgram(invocation).parseAsync(args, { from: 'user' });
    return invocation.status ?? USAGE_ERROR;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? 0 : USAGE_ERROR;
  }
}

/** Runs one command line in the caller's process, and returns its exit status. */
export const main = (args: string[], given: Process): Promise<number> => call(runProgram, args, given);

export const runExecutable = (): Promise<void> => start(runProgram);
