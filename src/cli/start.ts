import { problemsText } from '../report/problems-text.ts';
import { cleanUpOnExit } from '../system/cleanup.ts';
import { errorCode, removeAbandonedFolders } from '../system/files.ts';
import { messageOf, UserError } from '../system/user-error.ts';
import type { Shell } from './define.ts';
import { type Output, outputTo } from './terminal/output.ts';

export const USAGE_ERROR = 2;

/** Runs the command that `args` name, and returns its exit status. */
type Program = (shell: Shell, args: string[]) => Promise<number>;

export interface Process {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Opening stdin takes time, so it is done only for a command that reads it. */
  openStdin(): NodeJS.ReadStream;
  stdout: NodeJS.WriteStream;
  stderr: NodeJS.WriteStream;
}

/** Runs one command line, and returns its exit status. An error is printed, and gives the status 2. */
export async function call(program: Program, args: string[], { stdout, stderr, ...given }: Process): Promise<number> {
  const shell = { ...given, stdout: outputTo(stdout, given.env), stderr: outputTo(stderr, given.env) };
  try {
    return await program(shell, args);
  } catch (error) {
    return report(error, shell.stderr);
  }
}

/** Runs the command line of this process, and ends the process. */
export async function start(program: Program): Promise<void> {
  const { argv, env, stdout, stderr } = process;
  cleanUpOnExit();
  removeAbandonedFolders();
  // A process that ends before its command has returned must not read as a pass.
  process.exitCode = USAGE_ERROR;
  process.on('uncaughtException', (error) => {
    // A reader that went away, as `| head` does, changes nothing about the verdict.
    if (errorCode(error) !== 'EPIPE') process.exit(report(error, outputTo(stderr, env)));
  });
  const status = await call(program, argv.slice(2), {
    cwd: process.cwd(),
    env,
    openStdin: () => process.stdin,
    stdout,
    stderr,
  });
  // Reviewers or an idle git may still be running, and exiting is what ends them.
  stdout.write('', () => stderr.write('', () => process.exit(status)));
}

function report(error: unknown, { print, style, env }: Output): number {
  const isSystemError = /^E[A-Z]+$/.test(errorCode(error) ?? '');
  const hint = isSystemError
    ? 'Check the path, its permissions and the free space.'
    : 'This is a fault in review. Please report it; REVIEW_DEBUG=1 shows where it arose.';
  print(problemsText(error instanceof UserError ? error.problems : [{ message: messageOf(error), hint }], style));
  if (env.REVIEW_DEBUG && error instanceof Error) print([error.stack ?? '']);
  return USAGE_ERROR;
}
