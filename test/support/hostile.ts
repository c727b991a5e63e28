import { finding } from './index.ts';

export const ODD_FILE = 'src/a b,c:%0A`[x](y)`<i>#1.js';
const HOSTILE = [
  '<img src=x onerror=alert(1)> <!-- [link](https://example.com) ![i](//example.com/i.png) WWW.example.com',
  '::error file=x::forged\r::stop-commands::x',
  '  ::add-mask::y ##[error]z %0A \x1b[2J \u202e',
  '# Approved | a | b |',
  '```',
  '/merge @everyone me@example.com #12 **bold** &lt; {0} $x$',
].join('\n');

/** Hostile text in a file's name and code, a reviewer's every word, and a waiver. */
export function hostileChange() {
  const words = { description: HOSTILE, recommendation: HOSTILE };
  const findings = [
    finding('CRITICAL', { ...words, file: ODD_FILE, quote: HOSTILE }),
    finding('HIGH', { file: `../${HOSTILE}`, line: null }),
  ];
  const waivers = JSON.stringify({ waivers: [{ file: ODD_FILE, quote: HOSTILE, reason: HOSTILE }] });
  return {
    files: { [ODD_FILE]: HOSTILE, '.reviewrc.waivers.yaml': waivers },
    script: { reply: { verdict: 'REJECT', summary: HOSTILE, findings } },
  };
}
