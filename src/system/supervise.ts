import { execa } from 'execa';
import { onExit } from './cleanup.ts';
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
  /** Such as "exit status 3". */
  how: string;
  stdout: string;
  stderr: string;
}

/** Runs a reviewer's process. Neither it nor anything it started outlives the call, the signal or this process. */
export async function supervise(executable: string, args: string[], options: Supervised): Promise<Ending> {
  const { cwd, env, input, signal, onLine = () => true } = options;
  if (signal.aborted) return { succeeded: false, stopped: true, how: 'not started', stdout: '', stderr: '' };
  // Its own process group, because execa's time-out would end only the child and then wait on its children's pipes.
  const child = execa(executable, args, {
    cwd,
    env,
    extendEnv: false,
    detached: !IS_WINDOWS,
    reject: false,
    buffer: false,
    cleanup: false,
  });
  const kill = onExit(() => killTree(child.pid));
  const stop = () => {
    kill();
    child.stdout?.destroy();
    child.stderr?.destroy();
  };
  signal.addEventListener('abort', stop);
  child.once('exit', kill);

  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    stderr = (stderr + chunk).slice(-4000);
  });
  // Counted as it arrives, because a line that never ends would never reach `onLine`.
  let held = 0;
  child.stdout.on('data', (chunk: Buffer) => {
    held += chunk.length;
    if (held > MAX_OUTPUT) stop();
  });
  child.stdin.end(input);

  let stdout = '';
  try {
    for await (const line of child) {
      if (onLine(line)) stdout += `${line}\n`;
      else held -= Buffer.byteLength(line) + 1;
    }
  } catch {
    // The result tells how it ended.
  }
  const result = await child;
  signal.removeEventListener('abort', stop);
  kill();
  const how =
    result.exitCode === undefined
      ? (result.signal ?? result.code ?? 'could not start')
      : `exit status ${result.exitCode}`;
  return {
    succeeded: !result.failed,
    stopped: signal.aborted && result.failed,
    how,
    stdout,
    stderr,
  };
}
