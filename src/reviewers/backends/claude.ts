import type { Failure, Usage } from '../../core/findings/outcome.ts';
import { temporaryFolder } from '../../system/files.ts';
import { IS_WINDOWS } from '../../system/processes.ts';
import { supervise } from '../../system/supervise.ts';
import { CLAUDE_SETTINGS, claudeEnvironment } from './claude-executable.ts';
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

export interface Invocation {
  executable: string;
  cwd: string;
  systemPromptFile: string;
  input: string;
  model: string;
  effort: string;
  /** A reader answers in this schema. Without one, the call is an editor's. */
  jsonSchema?: string;
  signal: AbortSignal;
  /** From this moment the API has the prompt in its cache. */
  onResponseBegun?: () => void;
}

export type Invoked = { usage: Usage } & ({ result: StreamEvent } | { failure: Failure } | { stopped: true });

export async function invoke(call: Invocation): Promise<Invoked> {
  const args = [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
    ...(call.jsonSchema ? ['--json-schema', call.jsonSchema] : []),
    ...['--system-prompt-file', call.systemPromptFile, '--model', call.model, '--effort', call.effort],
    ...(call.jsonSchema ? READING : EDITING),
    ...['--disallowedTools', 'Read(**/.env*)', ...ISOLATION],
  ];
  const stop = new AbortController();
  const passOn = () => stop.abort();
  call.signal.addEventListener('abort', passOn);
  if (call.signal.aborted) passOn();
  let loginTimer: NodeJS.Timeout | undefined;
  let result: StreamEvent | undefined;
  // The CLI leaves files and sockets in its temporary folder, the more so when it is killed.
  const temporary = temporaryFolder();

  const ending = await supervise(call.executable, args, {
    cwd: call.cwd,
    env: { ...claudeEnvironment(), [IS_WINDOWS ? 'TEMP' : 'TMPDIR']: temporary.path },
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
    return call.signal.aborted
      ? { usage, stopped: true }
      : { usage, failure: { cause: 'login', detail: 'the API answered 401' } };
  const failure = failureOf(ending, result);
  return failure ? { usage, failure } : { usage, result: result ?? {} };
}
