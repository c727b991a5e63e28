import type { Outcome } from '../core/findings/outcome.ts';
import type { Watcher } from '../pipeline/ask.ts';
import { pad, rows } from '../report/layout.ts';
import { verdictToken } from '../report/phrases.ts';
import { markOf } from '../report/run-parts.ts';
import { selectionBox } from '../report/selection-text.ts';
import { FRAME_MS, liveLines } from './live-lines.ts';
import type { Output } from './output.ts';

const FRAMES = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];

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
  let wipe: (() => void) | undefined;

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
    started(run, picked) {
      [reviewers, startedAt] = [picked, Date.now()];
      done.clear();
      print([
        ...(withSelection ? selectionBox(run, style) : []),
        `${style.colors.cyan('◆')} Running stakeholder review...`,
      ]);
      if (isLive) wipe = liveLines(stream, () => reviewers.flatMap((id) => done.get(id) ?? waitingLines(id)));
    },
    finished(outcome) {
      done.set(outcome.reviewer, doneLines(outcome));
      if (!isLive) print(done.get(outcome.reviewer) ?? []);
    },
    stopped() {
      wipe?.();
      if (wipe) print(reviewers.flatMap((id) => done.get(id) ?? []));
      wipe = undefined;
    },
  };
}
