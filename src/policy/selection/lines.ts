import type { ChangedLine } from '../../git/changed-file.ts';
import { memoize } from '../../system/memoize.ts';

export interface LinesCondition {
  match: string[];
  /** Lines that never count, such as comments and imports. */
  except?: string[];
  side?: 'added' | 'removed';
  /** `false` passes over a line that the change removes in one place and adds in another. */
  moved?: boolean;
  /**
   * Counts the matched text on both sides of the diff. A removed `escape` counts only if the change removes more of
   * them than it adds, and an added one the other way round. So a line that is moved, reformatted or edited around that
   * text is no match.
   */
  net?: boolean;
  /**
   * The condition holds only if the change adds at most this many lines that count. So few cannot have replaced what it
   * removes.
   */
  maxAdded?: number;
  /** The same for the file of the matching line, so that work elsewhere does not hide it. */
  maxAddedInFile?: number;
}

export interface LineMatch extends ChangedLine {
  pattern: string;
}

const WINDOW = 600;
const OVERLAP = 200;
const LONG_TEXT = ' '.repeat(1000);

/** Compiles a regular expression in JavaScript's syntax. A leading `(?i)` makes it match in any letter case. */
export function compilePattern(pattern: string, flags = ''): RegExp {
  return pattern.startsWith('(?i)') ? new RegExp(pattern.slice(4), `${flags}i`) : new RegExp(pattern, flags);
}

const searcher = memoize((pattern) => {
  const expression = compilePattern(pattern, 'g');
  // A first search in a long text makes V8 compile straight to machine code. Otherwise it compiles to bytecode first,
  // which doubles the cost.
  expression.lastIndex = LONG_TEXT.length;
  expression.test(LONG_TEXT);
  return expression;
});

const occurs = (expression: RegExp, text: string): boolean => text.search(expression) >= 0;

export function findLine(condition: LinesCondition, lines: readonly ChangedLine[]): LineMatch | undefined {
  const candidates = onSide(condition, lines);
  if (candidates.length === 0) return undefined;
  const { isNew, addsTooMuch, isRewritten, patternIn } = lineTests(condition, lines, windows);
  if (addsTooMuch) return undefined;
  for (const line of candidates) {
    const pattern = patternIn(line);
    if (pattern !== undefined && isNew(line) && !isRewritten(line)) return { ...line, pattern };
  }
  return undefined;
}

/**
 * Counts the lines that the condition applies to, and finds the first of them that does not match. Each line is tested
 * whole, so no part of it slips by.
 */
export function checkAllLines(
  condition: LinesCondition,
  lines: readonly ChangedLine[],
): { count: number; spoiler?: ChangedLine } {
  const { isNew, addsTooMuch, isRewritten, patternIn } = lineTests(condition, lines, (text) => [withoutReturn(text)]);
  const counted = onSide(condition, lines).filter(isNew);
  const spoiler = counted.find((line) => addsTooMuch || patternIn(line) === undefined || isRewritten(line));
  return { count: counted.length, spoiler };
}

const onSide = ({ side }: LinesCondition, lines: readonly ChangedLine[]) =>
  side ? lines.filter((line) => line.side === side) : lines;

function lineTests(condition: LinesCondition, lines: readonly ChangedLine[], piecesOf: (text: string) => string[]) {
  const { match, except = [], moved, net, maxAdded, maxAddedInFile } = condition;
  const isMoved = moved === false || net ? movedTest(lines) : () => false;
  const counts = ({ text }: ChangedLine) =>
    !except.some((pattern) => occurs(searcher(pattern), piecesOf(text)[0] ?? ''));
  const isNew = (line: ChangedLine) => !isMoved(line) && counts(line);
  // A pattern is compiled only when a line is tested against it.
  const testFor = memoize((pattern): PieceTest => {
    const expression = searcher(pattern);
    return net ? netTest(expression, lines, counts) : (piece) => occurs(expression, piece);
  });
  return {
    isNew,
    addsTooMuch: maxAdded !== undefined && addsMoreThan(maxAdded, lines, isNew),
    isRewritten: maxAddedInFile === undefined ? () => false : rewrittenTest(maxAddedInFile, lines, isNew),
    patternIn(line: ChangedLine): string | undefined {
      const pieces = piecesOf(line.text);
      return match.find((pattern) => pieces.some((piece) => testFor(pattern)(piece, line)));
    },
  };
}

type LineFilter = (line: ChangedLine) => boolean;
type PieceTest = (piece: string, line: ChangedLine) => boolean;

/** Counts for each text how many more times it is added than removed. */
function weigh(lines: readonly ChangedLine[], textsOf: (line: ChangedLine) => string[]): Map<string, number> {
  const balance = new Map<string, number>();
  for (const line of lines) {
    for (const text of textsOf(line)) balance.set(text, (balance.get(text) ?? 0) + (line.side === 'added' ? 1 : -1));
  }
  return balance;
}

/** Whether a text occurs more often on this line's side of the diff than on the other. */
const tilts = (balance: number | undefined, { side }: ChangedLine): boolean =>
  Math.sign(balance ?? 0) === (side === 'added' ? 1 : -1);

function netTest(expression: RegExp, lines: readonly ChangedLine[], counts: LineFilter): PieceTest {
  const textsIn = (piece: string) =>
    piece.match(expression)?.map((text) => (expression.ignoreCase ? text.toLowerCase() : text)) ?? [];
  const textsOf = (line: ChangedLine) => {
    const texts = windows(line.text).flatMap(textsIn);
    return texts.length > 0 && counts(line) ? texts : [];
  };
  // The texts are counted only at the first match, since most patterns match nothing in a change.
  let balance: Map<string, number> | undefined;
  return (piece, line) =>
    textsIn(piece).some((text) => {
      balance ??= weigh(lines, textsOf);
      return tilts(balance.get(text), line);
    });
}

/**
 * Makes the test of whether a line only moved. If a line is removed twice and added once, the added copy has moved, and
 * both removed ones count as changes.
 */
function movedTest(lines: readonly ChangedLine[]): LineFilter {
  let balance: Map<string, number> | undefined;
  return (line) => {
    balance ??= weigh(lines, ({ text }) => [text.trim()]);
    return !tilts(balance.get(line.text.trim()), line);
  };
}

const isAddition: LineFilter = ({ side, text }) => side === 'added' && text.trim() !== '';

function addsMoreThan(limit: number, lines: readonly ChangedLine[], counts: LineFilter): boolean {
  let added = 0;
  return lines.some((line) => isAddition(line) && counts(line) && ++added > limit);
}

function rewrittenTest(limit: number, lines: readonly ChangedLine[], counts: LineFilter): LineFilter {
  let added: Map<string, number> | undefined;
  return ({ path }) => {
    added ??= weigh(lines, (line) => (isAddition(line) && counts(line) ? [line.path] : []));
    return (added.get(path) ?? 0) > limit;
  };
}

const withoutReturn = (line: string) => (line.endsWith('\r') ? line.slice(0, -1) : line);

/** Cuts a long line into overlapping pieces, so that the time to search a minified line grows only with its length. */
function windows(line: string): string[] {
  const text = withoutReturn(line);
  const pieces = [text.slice(0, WINDOW)];
  for (let start = WINDOW - OVERLAP; start + OVERLAP < text.length; start += WINDOW - OVERLAP) {
    pieces.push(text.slice(start, start + WINDOW));
  }
  return pieces;
}
