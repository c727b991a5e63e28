// Reads a YAML file that a person wrote: its value, where each part of it is, and errors that say what to change.
import { isUtf8 } from 'node:buffer';
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type YAMLError } from 'yaml';
import { decodeText } from '../system/encoding.ts';
import { messageOf, type Problem, UserError } from '../system/user-error.ts';
import type { Origin } from './policy.ts';

const MAX_BYTES = 1024 * 1024;
const MAX_DEPTH = 32;

export interface YamlDocument {
  value: unknown;
  at(path: KeyPath, part?: 'key' | 'value'): Origin;
}

export interface ParsedYaml {
  value: unknown;
  place: YamlPlace;
}

export const documentOf = ({ value, place }: ParsedYaml, file: string): YamlDocument => ({
  value,
  at: (path, part = 'value') => originOf(file, place, path, part),
});

export const parseYaml = (bytes: Buffer, file: string): YamlDocument => documentOf(readYaml(bytes, file), file);

export function readYaml(bytes: Buffer, file: string): ParsedYaml {
  const refuse = (message: string, hint: string, line = 1) =>
    new UserError({ message, hint, at: { file, line, column: 1 } });
  if (bytes.length > MAX_BYTES)
    throw refuse('The file is larger than 1 MiB.', 'Split it, and join the parts with `extends`.');
  const source = decodeText(bytes).replace(/\r\n?/g, '\n');
  const unreadable = source.search(isUtf8(bytes) ? /\0/ : /[\0\uFFFD]/);
  if (unreadable >= 0) {
    throw refuse(
      source.includes('\0')
        ? 'The file holds NUL bytes. It may be UTF-32, or hold UTF-16 without a byte order mark, as `>>` in Windows PowerShell writes.'
        : 'This line is not UTF-8. It may be in an older encoding, such as Windows-1252.',
      'Save the file as UTF-8.',
      source.slice(0, unreadable).split('\n').length,
    );
  }
  const tooDeep = (line?: number) =>
    refuse(
      `The nesting is deeper than ${MAX_DEPTH} levels.`,
      'No policy needs that: look for unclosed brackets.',
      line,
    );
  // Very deep nesting is refused before parsing, because the parser slows down badly on it.
  const runaway = /(?:[[{][^[\]{}\n]{0,20}\n?){64}|(?:[-?] +){64}|^ {512}/m.exec(source);
  if (runaway) throw tooDeep(source.slice(0, runaway.index).split('\n').length);

  const pasted = findPasteDamage(source);
  if (pasted.length > 0)
    throw new UserError(...pasted.map(({ line, column, ...problem }) => ({ ...problem, at: { file, line, column } })));

  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, merge: true, prettyErrors: false, stringKeys: true });
  const origin = (offset: number): Origin => {
    const [line, column] = positionAt(lineCounter, offset);
    return { file, line, column };
  };
  const problems = new Map<number, Problem>();
  const report = (offset: number, describe: (line: string) => Omit<Problem, 'at'>) => {
    const at = origin(offset);
    const line = source.slice(offset - at.column + 1).split('\n', 1)[0] ?? '';
    // Only the first problem of a line is kept, because one mistake makes the parser complain several times.
    if (!problems.has(at.line)) problems.set(at.line, { at, ...describe(line) });
  };
  // If there are tabs, only those are reported. The parser misreads the lines after one, so its other complaints would
  // mislead.
  const tabs = document.errors.filter(({ code }) => code === 'TAB_AS_INDENT');
  for (const error of tabs.length > 0 ? tabs : [...document.errors, ...document.warnings])
    report(error.pos[0], (line) => describeSyntaxError(error, line));
  visit(document, {
    Node(_, node, ancestors) {
      if (ancestors.length > MAX_DEPTH * 2) throw tooDeep(origin(node.range?.[0] ?? 0).line);
    },
    Alias(_, alias, ancestors) {
      const target = /^[\w-]+$/.test(alias.source) ? alias.resolve(document) : undefined;
      if (!target) report(alias.range?.[0] ?? 0, () => UNQUOTED_STAR);
      else if (ancestors.includes(target))
        report(alias.range?.[0] ?? 0, () => ({ message: 'This alias contains itself.', hint: 'Write the value out.' }));
    },
  });
  if (problems.size > 0) throw new UserError(...problems.values());

  try {
    return { value: document.toJS(), place: placeOf(lineCounter, document.contents) };
  } catch (error) {
    throw refuse(
      `The aliases cannot be expanded: ${messageOf(error)}.`,
      'Use `paths` and `patterns` sets in place of many aliases.',
    );
  }
}

export type KeyPath = readonly PropertyKey[];

type LineAndColumn = [line: number, column: number];

/** Says where a YAML value and its parts are in the file. It is plain data, so the build can store it. */
interface YamlPlace {
  value: LineAndColumn;
  key?: LineAndColumn;
  fields?: Record<string, YamlPlace>;
  items?: YamlPlace[];
}

function positionAt(lines: LineCounter, offset: number): LineAndColumn {
  const { line, col } = lines.linePos(offset);
  return [Math.max(line, 1), Math.max(col, 1)];
}

function placeOf(lines: LineCounter, node: unknown, key?: unknown): YamlPlace {
  const startOf = (each: unknown) => (isNode(each) && each.range ? positionAt(lines, each.range[0]) : undefined);
  const pairs = isMap(node) ? node.items : undefined;
  const fields = pairs?.flatMap((pair) =>
    isScalar(pair.key) ? [[String(pair.key.value), placeOf(lines, pair.value, pair.key)] as const] : [],
  );
  return {
    value: startOf(node) ?? startOf(key) ?? [1, 1],
    key: startOf(key),
    fields: fields && Object.fromEntries(fields),
    items: isSeq(node) ? node.items.map((item) => placeOf(lines, item)) : undefined,
  };
}

/** Finds the place of a value, or of its key. If the file does not have the path, it gives the nearest place that it has. */
function originOf(file: string, root: YamlPlace, path: KeyPath, part: 'key' | 'value'): Origin {
  let place = root;
  for (const step of path) {
    const { fields = {}, items = [] } = place;
    const child = typeof step === 'string' && Object.hasOwn(fields, step) ? fields[step] : items[Number(step)];
    // A list of one may be written as a single value, so an index into such a value leads to the value itself.
    if (!child && typeof step !== 'number') break;
    place = child ?? place;
  }
  const [line, column] = place === root ? [1, 1] : (place[part] ?? place.value);
  return { file, line, column };
}

type Slip = Pick<Problem, 'message' | 'hint'>;

const UNQUOTED_STAR: Slip = {
  message: 'YAML reads an unquoted * as an alias.',
  hint: 'Put the glob in quotes, as in "*.ts".',
};

/** These messages say what the author did, which the parser's own do not. */
const BY_LINE: [RegExp, Slip][] = [
  [/^ *\t/, { message: 'This line is indented with a tab.', hint: 'YAML allows only spaces there.' }],
  [
    /^(<{7}|={7}|>{7})/,
    { message: 'A merge conflict is still open here.', hint: 'Resolve it, and remove the markers.' },
  ],
  [
    /^\s*\/\//,
    { message: 'This file cannot have a // comment.', hint: 'Remove it. In YAML, a comment starts with #.' },
  ],
  [/(^|[\s[,])!/, { message: 'YAML reads an unquoted ! as a tag.', hint: 'Put the glob in quotes, as in "!dist/".' }],
  [/(^|[\s[,])\*/, UNQUOTED_STAR],
  [/(^|[\s[,])@/, { message: 'YAML does not allow an unquoted @ there.', hint: 'Put the value in quotes.' }],
];

const BY_CODE: Partial<Record<YAMLError['code'], Slip>> = {
  DUPLICATE_KEY: { message: 'This key is given twice.', hint: 'Join the two, or remove one.' },
  MULTIPLE_DOCS: { message: 'The file holds more than one YAML document.', hint: 'Remove the `---` line.' },
  BAD_DQ_ESCAPE: {
    message: 'In double quotes a backslash starts an escape.',
    hint: 'Put a regular expression in single quotes.',
  },
};

function describeSyntaxError({ code, message }: YAMLError, line: string): Slip {
  const unquoted = line.replace(/"[^"]*"|'[^']*'/g, '""');
  const hint = 'Check the indentation and brackets, and quote values that hold { } [ ] : or #.';
  return (
    BY_LINE.find(([sign]) => sign.test(unquoted))?.[1] ??
    BY_CODE[code] ?? { message: `This is not valid YAML: ${message}.`, hint }
  );
}

/** These find what copying from a page or a chat leaves behind. Some of it is valid YAML that means something else. */
const PASTE_DAMAGE: [RegExp, Slip][] = [
  [/^```/m, { message: 'This is a Markdown code fence.', hint: 'Remove the ``` lines.' }],
  [
    /(?<=^ *(?:- )?(?:[\w-]{1,40}:|-)?)\u00a0/m,
    { message: 'This is a no-break space, not a space.', hint: 'Replace every one in the file with a plain space.' },
  ],
  [
    /(?<=^ *(?:- |[\w-]{1,40}: \[?))[“‘](?=[*!$@]|[^\s”’]*[/*])/m,
    { message: 'A curly quote would become part of this value.', hint: 'Use straight quotes.' },
  ],
];

function findPasteDamage(source: string): (Slip & { line: number; column: number })[] {
  if (!/```|[\u00a0“‘]/.test(source)) return [];
  return PASTE_DAMAGE.flatMap(([sign, slip]) => {
    const index = source.search(sign);
    const before = source.slice(0, index).split('\n');
    return index < 0 ? [] : [{ ...slip, line: before.length, column: (before.at(-1)?.length ?? 0) + 1 }];
  });
}
