import { type Match, spanOf } from './match.ts';

const KEY_START = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----/g;

const MAX_LINES = 200;
const blank = (text: string) => '\n'.repeat(text.length);

/** Keys in PEM form, one span for each line of base64. Code that only mentions the header has no such lines. */
export function privateKeys(text: string): Match[] {
  const headers = [...text.matchAll(KEY_START)];
  return headers.flatMap(({ 0: header, index: at }, index) => {
    const start = at + header.length;
    const [rest = ''] = text.slice(start, headers[index + 1]?.index).split(/-----END|\0/, 1);
    // A key may be quoted, escaped or commented out, and may start with fields such as `Proc-Type: …`.
    const body = rest
      .split('\n', MAX_LINES)
      .join('\n')
      .replace(/\\{1,16}[rn]/g, blank)
      .replace(/^\W{0,40}[\w-]{1,40}: .*$/gm, blank);
    if (!/^\W{0,800}(?:[A-Za-z0-9+/]|\\\/){40}/.test(body)) return [];
    const lines = [...body.matchAll(/[A-Za-z0-9+/=]{16,2000}/g)];
    const last = lines.at(-1);
    if (!last) return [];
    const end = last.index + last[0].length;
    const [, gap = '', shortLast] = /^(\W{1,100}?)([A-Za-z0-9+/=]{8,15})\W{0,100}$/.exec(body.slice(end)) ?? [];
    const spans = [
      ...lines.map((line) => spanOf(start + line.index, line[0])),
      ...(shortLast ? [spanOf(start + end + gap.length, shortLast)] : []),
    ];
    // Waivers know a key by its long lines.
    return [{ kind: 'private key', at, spans, value: lines.map(([line]) => line).join('') }];
  });
}
