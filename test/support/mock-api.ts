import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { toolPath } from './tools.ts';

const BYTES_PER_TOKEN = 4;

export const toolUse = (name, input) => ({ type: 'tool_use', name, input });
export const verdict = (reply = {}) =>
  toolUse('StructuredOutput', { verdict: 'APPROVE', summary: 'Read it.', findings: [], ...reply });
export const prose = (text) => ({ type: 'text', text });

const blocksOf = (content) => (typeof content === 'string' ? [prose(content)] : (content ?? []));

/**
 * Bills as the API does: a prefix that ends at a breakpoint is read from the cache if a response to it has begun,
 * and written otherwise. Returns the usage, and what to call when this response begins.
 */
function bill(body, cached) {
  const blocks = [
    ...(body.tools ?? []),
    ...blocksOf(body.system),
    ...body.messages.flatMap(({ content }) => blocksOf(content)),
  ];
  let prefix = body.model;
  const breakpoints = [];
  for (const { cache_control: isBreakpoint, ...block } of blocks) {
    prefix += JSON.stringify(block);
    if (isBreakpoint) breakpoints.push(prefix);
  }
  const tokens = (text = '') => Math.round(text.length / BYTES_PER_TOKEN);
  const read = tokens(breakpoints.findLast((each) => cached.has(each)));
  const written = tokens(breakpoints.at(-1)) - read;
  const usage = {
    input_tokens: tokens(prefix) - read - written,
    cache_creation_input_tokens: written,
    cache_read_input_tokens: read,
    output_tokens: 100,
  };
  return { usage, begin: () => breakpoints.map((each) => cached.add(each)) };
}

function stream(response, message) {
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send('message_start', { message: { ...message, content: [], stop_reason: null } });
  for (const [index, block] of message.content.entries()) {
    const isText = block.type === 'text';
    send('content_block_start', { index, content_block: isText ? prose('') : { ...block, input: {} } });
    send('content_block_delta', {
      index,
      delta: isText
        ? { type: 'text_delta', text: block.text }
        : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
    });
    send('content_block_stop', { index });
  }
  send('message_delta', { delta: { stop_reason: message.stop_reason }, usage: { output_tokens: 100 } });
  send('message_stop', {});
  response.end();
}

/**
 * Puts the real `claude` on a sandbox's PATH, talking to a mock Messages API on 127.0.0.1.
 * `answer(request)` returns content blocks, `{content, stopReason}`, `{status, message, type, headers}` or `'hang'`.
 * A request has `who`, `turn` (from 0), `headers`, `body`, `raw`, `system`, `results` (of the last tool calls) and `usage`.
 */
export async function useRealClaude(box, answer, { latencyMs = 0 } = {}) {
  const requests = [];
  const cached = new Set();
  const server = createServer(async (incoming, response) => {
    const raw = Buffer.concat(await incoming.toArray()).toString();
    if (!incoming.url.startsWith('/v1/messages?')) return response.writeHead(404).end();
    const body = JSON.parse(raw);
    const blocks = body.messages.flatMap(({ content }) => blocksOf(content));
    const said = blocks.map(({ text }) => text ?? '').join('\n');
    const { usage, begin } = bill(body, cached);
    const request = {
      who:
        /^Reviewer: (.+)$/m.exec(said)?.[1] ?? (body.tools?.some(({ name }) => name === 'Edit') ? 'fixer' : 'confirm'),
      turn: body.messages.filter(({ role }) => role === 'assistant').length,
      system: blocksOf(body.system)
        .map(({ text }) => text)
        .join('\n'),
      results: blocks.filter(({ type }) => type === 'tool_result'),
      headers: incoming.headers,
      body,
      raw,
      usage,
    };
    requests.push(request);
    const given = await answer(request);
    if (given === 'hang') return undefined;
    if (given.status) {
      const error = { type: given.type ?? 'api_error', message: given.message ?? 'mock error' };
      return response
        .writeHead(given.status, { 'content-type': 'application/json', ...given.headers })
        .end(JSON.stringify({ type: 'error', error }));
    }
    await new Promise((resolve) => setTimeout(resolve, latencyMs));
    begin();
    const content = [given.content ?? given]
      .flat()
      .map((block, index) =>
        block.type === 'tool_use' ? { ...block, id: `toolu_${requests.length}_${index}` } : block,
      );
    const stopReason = given.stopReason ?? (content.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn');
    const message = {
      id: `msg_${requests.length}`,
      type: 'message',
      role: 'assistant',
      model: body.model,
      content,
      stop_reason: stopReason,
      usage,
    };
    return body.stream
      ? stream(response, message)
      : response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(message));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));

  const url = `http://127.0.0.1:${server.address().port}`;
  box.link('claude', toolPath('claude'));
  Object.assign(box.env, {
    ANTHROPIC_BASE_URL: url,
    // Whatever else the CLI might fetch ends at the mock too.
    HTTPS_PROXY: url,
    NO_PROXY: '127.0.0.1',
    CLAUDE_CONFIG_DIR: join(box.env.HOME, '.claude'),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
  });
  mkdirSync(box.env.CLAUDE_CONFIG_DIR, { recursive: true });
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  box.onRemove.push(close);
  return { requests, url, close };
}
