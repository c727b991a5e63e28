import { type Span, spanOf } from './match.ts';

// An open-ended count such as {24,} overflows the stack of the regular expression engine on a long run.
const RUN = /[A-Za-z0-9+/]{24}[A-Za-z0-9+/]*={0,2}/g;
const NEXT_LINE = /(\r?\n[ \t]{0,80})([A-Za-z0-9+/]+={0,2})(?=["']?\r?$)/my;
const WRAPPED_WIDTH = 60;

/** Only the start is decoded, so its last character may be cut in two. */
const isText = (base64: string) =>
  /^(?:[\t\n\r]|[^\p{Cc}\uFFFD])+\uFFFD?$/u.test(Buffer.from(base64.slice(0, 24), 'base64').toString());

/** The runs of base64 that stand for text, as in a Kubernetes Secret. One that is wrapped has a span for each line. */
export function encodedTexts(text: string): { spans: Span[]; decoded: string }[] {
  const found: { spans: Span[]; decoded: string }[] = [];
  let end = 0;
  for (const { 0: first, index } of text.matchAll(RUN)) {
    if (index < end || !isText(first)) continue;
    const spans = [spanOf(index, first)];
    end = index + first.length;
    for (let line = first; line.length >= WRAPPED_WIDTH && !line.endsWith('='); ) {
      NEXT_LINE.lastIndex = end;
      const [, gap, next] = NEXT_LINE.exec(text) ?? [];
      if (!gap || !next) break;
      spans.push(spanOf(end + gap.length, next));
      end += gap.length + next.length;
      line = next;
    }
    const base64 = spans.map((span) => text.slice(...span)).join('');
    found.push({ spans, decoded: Buffer.from(base64, 'base64').toString('latin1') });
  }
  return found;
}
