// The entry of `main.cjs`, which holds every command.
import { runProgram } from './program.ts';
import { call, type Process, start } from './start.ts';

// A caller of `main` whose process lives on calls this afterwards.
export { cleanUpNow } from '../system/cleanup.ts';

/** Runs one command line in the caller's process, and returns its exit status. */
export const main = (args: string[], given: Process): Promise<number> => call(runProgram, args, given);

export const runExecutable = (): Promise<void> => start(runProgram);
