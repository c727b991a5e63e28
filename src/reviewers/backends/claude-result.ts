import type { Cause, Failure, Usage } from '../../core/findings/outcome.ts';
import type { Ending } from '../../system/supervise.ts';

/** The fields that matter of a line of `--output-format stream-json`. Any of them may be absent. */
export interface StreamEvent {
  type?: string;
  subtype?: string;
  event?: { type?: string };
  error_status?: number;
  is_error?: boolean;
  api_error_status?: number | null;
  terminal_reason?: string;
  stop_reason?: string;
  result?: unknown;
  errors?: unknown;
  structured_output?: unknown;
  total_cost_usd?: unknown;
  usage?: Record<string, unknown>;
}

export function parseEvent(line: string): StreamEvent {
  try {
    return Object(JSON.parse(line));
  } catch {
    return {};
  }
}

export function usageOf(result: StreamEvent | undefined): Usage {
  const amount = (value: unknown) => (typeof value === 'number' && value > 0 ? value : 0);
  return {
    calls: 1,
    inputTokens: amount(result?.usage?.input_tokens),
    outputTokens: amount(result?.usage?.output_tokens),
    cacheWriteTokens: amount(result?.usage?.cache_creation_input_tokens),
    cacheReadTokens: amount(result?.usage?.cache_read_input_tokens),
    costUsd: amount(result?.total_cost_usd),
  };
}

export const firstWords = (text: string): string => text.trim().replace(/\s+/g, ' ').slice(0, 240);

/** The exit status alone proves nothing: the CLI exits 0 after prose, an empty reply or an interrupt. */
export function failureOf(ending: Ending, result: StreamEvent | undefined): Failure | undefined {
  if (result?.is_error === false && ending.succeeded) return undefined;
  if (result?.is_error !== true) {
    const said = firstWords(ending.stderr || (result ? '' : ending.stdout));
    if (ending.succeeded)
      return { cause: 'unparsable', detail: said ? `it printed no result, only: ${said}` : 'it printed nothing' };
    const cause = /not logged in|invalid api key/i.test(said)
      ? 'login'
      : /unknown option/i.test(said)
        ? 'too-old'
        : 'crash';
    return { cause, detail: said ? `${ending.how}: ${said}` : ending.how };
  }
  const detail =
    firstWords(
      [result.result, result.errors]
        .flat()
        .filter((each) => typeof each === 'string')
        .join(' '),
    ) || String(result.subtype);
  return { cause: causeOf(result, detail), detail };
}

function causeOf(
  { subtype, api_error_status: status, terminal_reason: reason, stop_reason: stop }: StreamEvent,
  text: string,
): Cause {
  if (subtype === 'error_max_structured_output_retries') return 'unparsable';
  if (subtype === 'error_max_turns') return 'max-turns';
  if (subtype === 'error_max_budget_usd') return 'budget';
  if (stop === 'refusal') return 'refusal';
  if (status === 401 || /not logged in|invalid api key|run \/login/i.test(text)) return 'login';
  if (/credit balance/i.test(text)) return 'billing';
  if (
    status === 413 ||
    reason === 'prompt_too_long' ||
    reason === 'blocking_limit' ||
    /too long|output token maximum/i.test(text)
  )
    return 'too-large';
  if (status === 403 || status === 404) return 'model';
  if (status === 429) return 'rate-limit';
  if (status) return 'api-error';
  if (/timed out|connect|ECONN|ENOTFOUND|EAI_AGAIN|certificate/i.test(text)) return 'network';
  return reason === 'api_error' ? 'api-error' : 'crash';
}
