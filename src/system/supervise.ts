import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import spawn from 'cross-spawn';
import { onExit } from './cleanup.ts';
import { errorCode } from './files.ts';
import { IS_WINDOWS, killTree } from './processes.ts';

const MAX_OUTPUT = 64 * 1024 * 1024;

export interface Supervised {
  cwd: string;
  env: NodeJS.ProcessEnv;
  input: string;
  signal: AbortSignal;
  /** Sees each line of stdout as it comes, and returns false for one that need not be kept. */
  onLine?: (line: string) => boolean;
}

export interface Ending {
  succeeded: boolean;
  stopped: boolean;
  /** How it ended, such as "exit status 3". */
  how: string;
  stdout: string;
  stderr: string;
}

/** This script kills the process groups on the last line that it read, once its input closes. */
const WATCHDOG = 'while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done';

const watched = new Set<number>();
let watchdog: Socket | undefined;

/**
 * Makes sure that a process group ends even if this process is killed outright, so that no reviewer goes on spending.
 * A small shell does it, which sees our end of a pipe close. Windows ends a process's children by itself.
 */
function watch(group: number | undefined): () => void {
  if (group === undefined || IS_WINDOWS) return () => {};
  if (!watchdog) {
    const shell = spawn('/bin/sh', ['-c', WATCHDOG], {
      cwd: '/',
      env: {},
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    shell.on('error', () => {}).unref();
    watchdog = (shell.stdin as Socket).on('error', () => {}).unref();
  }
  const tell = () => watchdog?.write(`${[...watched].join(' ')}\n`);
  watched.add(group);
  tell();
  return () => {
    watched.delete(group);
    tell();
  };
}

const notStarted = (how = 'could not start'): Ending => ({
  succeeded: false,
  stopped: false,
  how,
  stdout: '',
  stderr: '',
});

/** Runs a reviewer's process. Neither it nor anything it started outlives the call, the signal or this process. */
export async function supervise(executable: string, args: string[], options: Supervised): Promise<Ending> {
  const { cwd, env, input, signal, onLine = () => true } = options;
  if (signal.aborted) return { ...notStarted('not started'), stopped: true };
  let child: ChildProcessWithoutNullStreams;
  try {
    // The child gets its own process group, so that all that it starts can be killed with it.
    child = spawn(executable, args, { cwd, env, detached: !IS_WINDOWS, windowsHide: true }) as typeof child;
  } catch (error) {
    return notStarted(errorCode(error));
  }
  const unwatch = watch(child.pid);
  const kill = onExit(() => {
    killTree(child.pid);
    unwatch();
  });
  const stop = () => {
    kill();
    child.stdout.destroy();
    child.stderr.destroy();
  };
  signal.addEventListener('abort', stop);
  child.once('exit', kill);

  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    stderr += chunk;
    // Only the end is kept. It starts at a space or a quote, as half a secret cannot be masked.
    if (stderr.length > 4000) stderr = stderr.slice(-4000).replace(/^[^\s"]*/, '');
  });
  let stdout = '';
  let unfinished = '';
  // Too much output ends the child. It is counted as it arrives, as a line that never ends would not reach `onLine`.
  let heldBytes = 0;
  const take = (line: string) => {
    if (onLine(line)) stdout += `${line}\n`;
    else heldBytes -= Buffer.byteLength(line) + 1;
  };
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    heldBytes += Buffer.byteLength(chunk);
    const [first, ...others] = chunk.split('\n');
    unfinished += first;
    for (const next of others) {
      take(unfinished.replace(/\r$/, ''));
      unfinished = next;
    }
    if (heldBytes > MAX_OUTPUT) stop();
  });
  // A program need not read all of its input.
  child.stdin.on('error', () => {}).end(input);

  const ending = await once(child, 'close').then(
    ([status, killedBy]) => ({ succeeded: status === 0, how: killedBy ?? `exit status ${status}` }),
    (error) => notStarted(errorCode(error)),
  );
  signal.removeEventListener('abort', stop);
  kill();
  if (unfinished) take(unfinished);
  return { ...ending, stopped: signal.aborted && !ending.succeeded, stdout, stderr };
}
