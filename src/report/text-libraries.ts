// Each takes milliseconds to load, which most pushes need not pay. The bundle runs a module at its first `require`.
export const stringWidth = (text: string): number =>
  (require('fast-string-width') as typeof import('fast-string-width')).default(text);

export const wrapAnsi: typeof import('fast-wrap-ansi').wrapAnsi = (...args) =>
  (require('fast-wrap-ansi') as typeof import('fast-wrap-ansi')).wrapAnsi(...args);
