import { dirname } from 'node:path';
import { childEnvironment, findExecutable } from '../../system/processes.ts';
import { supervise } from '../../system/supervise.ts';
import { REVIEW_FORMAT, type Reply } from '../reply.ts';
import type { Answer } from '../scheduler.ts';
import { firstWords } from './claude-result.ts';

/** Any program as a reviewer: the request as JSON on stdin, the same reply as a model's on stdout. */
export async function askCommand(
  [name = '', ...args]: string[],
  request: unknown,
  cwd: string,
  deadline: number,
): Promise<Answer<Reply>> {
  const executable = findExecutable(name);
  if (!executable)
    return { failure: { cause: 'crash', detail: `its command ${name} was not found, or is not executable` } };
  // The view lies under the user's git directory, which git must not find by walking up.
  // Python would write its compiled modules into the pack, which would then count as altered.
  const env = { ...childEnvironment(), GIT_CEILING_DIRECTORIES: dirname(cwd), PYTHONDONTWRITEBYTECODE: '1' };
  const signal = AbortSignal.timeout(Math.max(Math.ceil(deadline - Date.now()), 0));
  const ending = await supervise(executable, args, { cwd, env, input: JSON.stringify(request), signal });
  if (ending.stopped) return { failure: { cause: 'timeout', detail: `${name} did not finish before the deadline` } };
  if (!ending.succeeded)
    return {
      failure: { cause: 'crash', detail: `${name} ended with ${ending.how}. ${firstWords(ending.stderr)}`.trim() },
    };
  try {
    return REVIEW_FORMAT.parse(JSON.parse(ending.stdout.trim()));
  } catch {
    return {
      failure: {
        cause: 'unparsable',
        detail: `${name} did not print one JSON object. ${firstWords(ending.stdout)}`.trim(),
      },
    };
  }
}
