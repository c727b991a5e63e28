import type { Outcome } from '../core/findings/outcome.ts';
import type { Watcher } from '../pipeline/hear.ts';
import { pad, rows } from '../report/layout.ts';
import { verdictToken } from '../report/phrases.ts';
import { markOf } from '../report/run-text.ts';
import { selectionBox } from '../report/selection-text.ts';
import type { Output } from './output.ts';

const FRAMES = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];
const FRAME_MS = 100;

const SOURCES = {
  call: '',
  rule: '',
  scan: '',
  update: ' (re-review)',
  cache: ' (cached)',
  'earlier-pushes': ' (passed earlier)',
};

/** A live line for each reviewer on a terminal; elsewhere, a plain line as each one finishes. */
export function progress({ stream, style, isLive, print }: Output, { withSelection = true } = {}): Watcher {
  const done = new Map<string, string[]>();
  let reviewers: string[] = [];
  let startedAt = 0;
  let drawn = 0;
  let timer: NodeJS.Timeout | undefined;
  let redraws = false;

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

  function draw(): void {
    const frame = FRAMES[Math.floor((Date.now() - startedAt) / FRAME_MS) % FRAMES.length];
    const waiting = (id: string) =>
      rows(
        [
          {
            lead: `  ${frame} ${name(id)}  `,
            text: `reviewing ${seconds()}`,
            paintLead: style.colors.cyan,
            paint: style.colors.dim,
          },
        ],
        style,
      );
    const lines = reviewers.flatMap((id) => done.get(id) ?? waiting(id));
    stream.write(`${drawn > 0 ? `\x1b[${drawn}A` : ''}${lines.map((line) => `\r${line}\x1b[K\n`).join('')}`);
    drawn = lines.length;
  }

  return {
    started(run, picked) {
      [reviewers, startedAt, drawn] = [picked, Date.now(), 0];
      done.clear();
      print([
        ...(withSelection ? selectionBox(run, style) : []),
        `${style.colors.cyan('◆')} Running stakeholder review...`,
      ]);
      // The cursor cannot go back up past the top of the screen.
      redraws = isLive && picked.length < (stream.rows || 24) - 1;
      if (!redraws) return;
      draw();
      timer = setInterval(draw, FRAME_MS).unref();
    },
    finished(outcome) {
      done.set(outcome.reviewer, doneLines(outcome));
      if (redraws) draw();
      else print(done.get(outcome.reviewer) ?? []);
    },
    stopped: () => clearInterval(timer),
  };
}
