import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Failure, NO_USAGE } from '../../core/findings/outcome.ts';
import type { Settings } from '../../core/policy.ts';
import type { Repository } from '../../git/repository.ts';
import { temporaryFolder } from '../../system/files.ts';
import { IS_WINDOWS } from '../../system/processes.ts';
import { supervise } from '../../system/supervise.ts';
import type { Backend, Call, Response } from './backend.ts';
import { CLAUDE_SETTINGS, claudeEnvironment, findClaude } from './claude-executable.ts';
import { failureOf, parseEvent, type StreamEvent, usageOf } from './claude-result.ts';

/** After a 401 the CLI may only be renewing its token, so it gets this long to recover. */
const LOGIN_GRACE_MS = 3000;

// Together these keep the reviewed repository's hooks, MCP servers, settings and CLAUDE.md from being loaded.
const ISOLATION = [
  ...[
    '--safe-mode',
    '--setting-sources',
    'user',
    '--strict-mcp-config',
    '--disable-slash-commands',
    '--no-session-persistence',
  ],
  '--settings',
  JSON.stringify({
    permissions: { blockReadsOutsideWorkingDirectories: true, blockWritesOutsideWorkingDirectories: true },
    env: CLAUDE_SETTINGS,
  }),
];
const READING = ['--max-turns', '12', '--tools', 'Read,Grep,Glob', '--permission-mode', 'dontAsk'];
const EDITING = ['--max-turns', '40', '--tools', 'Read,Grep,Glob,Edit,Write', '--permission-mode', 'acceptEdits'];

const STOPPED: Failure = { cause: 'timeout', detail: 'it did not answer in time' };

/** One process of the `claude` CLI for each call. */
export function claudeBackend(repository: Repository, { effort }: Settings['claude']): Backend {
  let found: ReturnType<typeof findClaude> | undefined;
  return async (call) => {
    found ??= findClaude(repository, call.signal);
    const claude = await found;
    return 'failure' in claude ? { ...claude, usage: NO_USAGE } : runClaude(claude.path, repository.env, effort, call);
  };
}

async function runClaude(executable: string, env: NodeJS.ProcessEnv, effort: string, call: Call): Promise<Response> {
  // The CLI leaves files and sockets in its temporary folder, the more so when it is killed.
  const temporary = temporaryFolder();
  const systemPromptFile = join(temporary.path, 'system.md');
  writeFileSync(systemPromptFile, call.system, { mode: 0o600 });
  const args = [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
    ...(call.replySchema ? ['--json-schema', call.replySchema] : []),
    ...['--system-prompt-file', systemPromptFile, '--model', call.model, '--effort', effort],
    ...(call.replySchema ? READING : EDITING),
    ...['--disallowedTools', 'Read(**/.env*)', ...ISOLATION],
  ];
  const stop = new AbortController();
  const passOn = () => stop.abort();
  call.signal.addEventListener('abort', passOn);
  if (call.signal.aborted) passOn();
  let loginTimer: NodeJS.Timeout | undefined;
  let result: StreamEvent | undefined;

  const ending = await supervise(executable, args, {
    cwd: call.folder,
    env: { ...claudeEnvironment(env), [IS_WINDOWS ? 'TEMP' : 'TMPDIR']: temporary.path },
    input: call.input,
    signal: stop.signal,
    onLine(line) {
      const event = parseEvent(line);
      if (event.type === 'result') result = event;
      if (event.subtype === 'api_retry' && event.error_status === 401)
        loginTimer ??= setTimeout(passOn, LOGIN_GRACE_MS);
      if (event.event?.type === 'message_start') {
        clearTimeout(loginTimer);
        call.onResponseBegun?.();
      }
      return event.type === undefined;
    },
  });
  temporary.remove();
  clearTimeout(loginTimer);
  call.signal.removeEventListener('abort', passOn);

  const usage = usageOf(result);
  if (ending.stopped)
    return { usage, failure: call.signal.aborted ? STOPPED : { cause: 'login', detail: 'the API answered 401' } };
  const failure = failureOf(ending, result);
  return failure
    ? { usage, failure }
    : { usage, output: result?.structured_output, text: String(result?.result ?? '') };
}
