import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

export const SNIFF_BYTES = 8000;

/** As a browser decodes: UTF-8, or UTF-16 where a byte order mark says so. A byte that fits neither becomes U+FFFD. */
export const decodeText = (bytes: Buffer): string => legacyHookDecode(bytes);

/** A file as reviewers and the secret scan see it. Without NULs, ASCII is readable however wide its characters were. */
export const decodeSource = (bytes: Buffer): string => decodeText(bytes).replaceAll('\0', '');

/** For files that people write, where the kind of line ending means nothing. */
export const decodeDocument = (bytes: Buffer): string => decodeSource(bytes).replace(/\r\n?/g, '\n');
