import { decodeText, SNIFF_BYTES } from '../system/encoding.ts';

/** Git calls a file binary for a single NUL. Here it takes many control bytes, and a script is always text. */
export function looksBinary(bytes: Buffer): boolean {
  const head = bytes.subarray(0, SNIFF_BYTES);
  // A PDF may start with pages of plain metadata.
  if (head.toString('latin1', 0, 5) === '%PDF-') return true;
  if (!head.includes(0) || head.toString('latin1', 0, 2) === '#!') return false;
  // Up to three NULs in a row may be the padding of a wide character.
  const text = decodeText(head).replace(/(?<!\0)\0{1,3}(?!\0)/g, '');
  const controls = text.match(/[^\P{Cc}\s]/gu)?.length ?? 0;
  return controls > 2 && controls > text.length * 0.03;
}
