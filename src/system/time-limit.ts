import { runInNewContext } from 'node:vm';
import { errorCode } from './files.ts';

/** Stops even a regular expression that backtracks for ever, which no timer can. */
export function withTimeLimit<T>(milliseconds: number, work: () => T, timedOut: () => Error): T {
  try {
    return runInNewContext('work()', { work }, { timeout: Math.ceil(milliseconds) });
  } catch (error) {
    throw errorCode(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? timedOut() : error;
  }
}
