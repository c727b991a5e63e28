import type { Command } from 'commander';
import type { Output } from './terminal/output.ts';

/** All that a command knows of where it was started. It never reads these from `process`. */
export interface Shell {
  cwd: string;
  env: NodeJS.ProcessEnv;
  openStdin(): NodeJS.ReadStream;
  stdout: Output;
  stderr: Output;
}

/** One call of the program: where it was started, and the exit status once its command has returned one. */
export interface Invocation {
  shell: Shell;
  status?: number;
}

/** Adds a command whose help starts with its summary and its examples, the most common one first. */
export const add = (parent: Command, usage: string, summary: string, ...examples: string[]) =>
  parent
    .command(usage)
    .summary(summary)
    .addHelpText('before', `${summary}.\n\nExamples:\n${examples.map((line) => `  ${line}\n`).join('')}`);

/** An action whose code is loaded only when it runs. That code takes the shell first, and returns the exit status. */
export const lazily = <Args extends unknown[]>(
  load: () => Promise<(shell: Shell, ...args: Args) => Promise<number> | number>,
) =>
  async function (this: Command, ...args: Args) {
    // The invocation is stored in the root command's options.
    const invocation: Invocation = this.optsWithGlobals().invocation;
    invocation.status = await (await load())(invocation.shell, ...args);
  };
