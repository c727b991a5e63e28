import { decodeText } from './encoding.ts';
import { readIfPresent, writeAtomically } from './files.ts';

const BYTE_ORDER_MARK = '\uFEFF';

/** A missing file reads as empty. */
export const readText = (path: string): string => decodeText(readIfPresent(path) ?? Buffer.alloc(0));

/** Rewrites a file of the user's as UTF-8. It keeps its byte order mark, which `edit` does not see. */
export function editText(path: string, edit: (text: string) => string): void {
  const mark = readIfPresent(path)?.toString('utf8', 0, 3) === BYTE_ORDER_MARK ? BYTE_ORDER_MARK : '';
  writeAtomically(path, mark + edit(readText(path)));
}
