import type { Cause, Failure, Outcome } from '../../findings/outcome.ts';
import type { Run } from '../../memory/run.ts';
import type { OutputLevel } from '../../policy/policy.ts';
import { briefText } from '../../report/brief-text.ts';
import { pad, rows, type Style } from '../../report/layout.ts';
import { verdictToken } from '../../report/phrases.ts';
import { markOf } from '../../report/run-parts.ts';
import { runText } from '../../report/run-text.ts';
import { selectionBox } from '../../report/selection-text.ts';
import type { Watcher } from '../../review/stages/ask.ts';
import { withCommas } from '../../system/words.ts';
import type { Output } from './output.ts';

const FRAME_MS = 100;
const FRAMES = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];

const SOURCES = {
  call: '',
  rule: '',
  scan: '',
  update: ' (re-review)',
  cache: ' (cached)',
  'earlier-pushes': ' (read earlier)',
  receipt: ' (by receipt)',
  ledger: ' (not asked)',
};

/** A review that takes more calls than this says so before it starts. */
const MANY_CALLS = 12;

const heading = ({ colors }: Style) => `${colors.cyan('◆')} Running stakeholder review...`;

function costNotice(calls: number, style: Style): string[] {
  const text = `This review takes ${withCommas(calls)} model calls. Ctrl-C stops it.`;
  return calls > MANY_CALLS ? rows([{ text, paint: style.colors.yellow }], style) : [];
}

/** A line for each reviewer: waiting at first, and then its verdict. */
function board(reviewers: string[], style: Style) {
  const done = new Map<string, string[]>();
  const startedAt = Date.now();
  const name = (id: string) => pad(id, Math.max(...reviewers.map((each) => each.length)));
  const seconds = () => `${Math.round((Date.now() - startedAt) / 1000)}s`;

  function doneLines(outcome: Outcome): string[] {
    const { mark, paint } = markOf(outcome, style);
    const text =
      outcome.kind === 'missing' ? `MISSING (${outcome.cause})` : verdictToken(outcome) + SOURCES[outcome.source];
    return rows(
      [
        {
          lead: `  ${mark} ${name(outcome.reviewer)}  `,
          text: seconds() === '0s' ? text : `${text} ${seconds()}`,
          paintLead: paint,
        },
      ],
      style,
    );
  }

  function waitingLines(id: string): string[] {
    const frame = FRAMES[Math.floor((Date.now() - startedAt) / FRAME_MS) % FRAMES.length];
    const { cyan, dim } = style.colors;
    return rows(
      [{ lead: `  ${frame} ${name(id)}  `, text: `reviewing ${seconds()}`, paintLead: cyan, paint: dim }],
      style,
    );
  }

  return {
    lines: () => reviewers.flatMap((id) => done.get(id) ?? waitingLines(id)),
    finishedLines: () => reviewers.flatMap((id) => done.get(id) ?? []),
    finish(outcome: Outcome): string[] {
      const lines = doneLines(outcome);
      done.set(outcome.reviewer, lines);
      return lines;
    },
  };
}

/** Redraws some lines until the returned function wipes them. Work that is over at once never loads the library. */
export function liveLines(stream: NodeJS.WriteStream, lines: () => string[]): () => void {
  let update: ReturnType<typeof import('log-update').createLogUpdate> | undefined;
  let isOver = false;
  async function draw(): Promise<void> {
    const { createLogUpdate } = await import('log-update');
    if (isOver) return;
    // A terminal that does not know its size says 0, and nothing would be drawn on it.
    if (!stream.rows) Object.assign(stream, { rows: 24, columns: stream.columns || 80 });
    update ??= createLogUpdate(stream, { showCursor: true });
    update(lines().join('\n'));
    timer = setTimeout(draw, FRAME_MS).unref();
  }
  let timer = setTimeout(draw).unref();
  return () => {
    isOver = true;
    clearTimeout(timer);
    update?.clear();
  };
}

/** The lines that are redrawn, and above them one line for each kind of outage, which stays. */
function liveArea({ stream, style, print }: Output) {
  const told = new Set<Cause>();
  let lines: (() => string[]) | undefined;
  let wipe: (() => void) | undefined;
  return {
    show(these: () => string[]): void {
      [lines, wipe] = [these, liveLines(stream, these)];
    },
    close(): void {
      wipe?.();
      [lines, wipe] = [undefined, undefined];
      told.clear();
    },
    waiting({ cause, detail }: Failure, seconds: number): void {
      if (told.has(cause)) return;
      told.add(cause);
      wipe?.();
      print(rows([{ text: `Waiting up to ${seconds} s, and retrying: ${detail}`, paint: style.colors.yellow }], style));
      wipe = lines && liveLines(stream, lines);
    },
  };
}

/** A live line for each reviewer on a terminal; elsewhere, a plain line as each one finishes. */
export function progress(output: Output, { withSelection = true } = {}): Watcher {
  const { style, isLive, print } = output;
  const area = liveArea(output);
  let shown = board([], style);
  return {
    started(run, reviewers, calls) {
      shown = board(reviewers, style);
      print([...(withSelection ? selectionBox(run, style) : []), ...costNotice(calls, style), heading(style)]);
      if (isLive) area.show(shown.lines);
    },
    waiting: area.waiting,
    finished(outcome) {
      const lines = shown.finish(outcome);
      if (!isLive) print(lines);
    },
    stopped() {
      area.close();
      if (isLive) print(shown.finishedLines());
    },
  };
}

/** The same live lines, which leave nothing behind. Without a terminal, one line tells why the push is waiting. */
function briefProgress(output: Output): Watcher {
  const { style, isLive, print } = output;
  const area = liveArea(output);
  let shown = board([], style);
  return {
    started(_, reviewers, calls) {
      shown = board(reviewers, style);
      const top = [...costNotice(calls, style), heading(style)];
      if (isLive) area.show(() => [...top, ...shown.lines()]);
      else if (calls > 0) print(top);
    },
    waiting: area.waiting,
    finished: (outcome) => shown.finish(outcome),
    stopped: area.close,
  };
}

/** The first line of a push says whether it goes. So without a terminal the hook speaks earlier only of a costly review or an outage. */
export function pushProgress(output: Output): Watcher {
  const live = briefProgress(output);
  if (output.isLive) return live;
  return { ...live, started: (_, __, calls) => output.print(costNotice(calls, output.style)), finished() {} };
}

/** How a review is shown: while it runs, and when it is over. */
interface Display {
  watcher(): Watcher;
  report(run: Run, options: { withNextSteps: boolean; withLabel?: boolean; withAllNotes?: boolean }): string[];
}

export function displayOn(output: Output, level: OutputLevel): Display {
  const [watch, text] = level === 'brief' ? [briefProgress, briefText] : [progress, runText];
  return { watcher: () => watch(output), report: (run, options) => text(run, output.style, options) };
}
