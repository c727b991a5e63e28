import {
  type ChangedFile,
  type ChangedLine,
  type Commit,
  changedLines,
  pathsOf,
  shortOid,
} from '../../git/changed-file.ts';
import { phraseFinder, proseWords } from '../../system/words.ts';
import type { Edit } from '../edit-kinds.ts';
import { isInFolder } from './globs.ts';

export interface Plan {
  path: string;
  /** The whole plan, as reviewers see it. */
  text: string;
  /** The text without the section that forces reviewers, so that their names are not taken for keywords. */
  prose: string;
  type?: string;
  risks: string;
  forced: string[];
  /** Found only because it was the sole plan, so it may describe other work. */
  mayBeStale: boolean;
}

export interface Message {
  /** Where the text is from, such as `commit 1a2b3c4`. */
  source: string;
  text: string;
  isMerge?: boolean;
}

export const messageOfCommit = ({ oid, message, parents }: Commit): Message => ({
  source: `commit ${shortOid(oid)}`,
  text: message,
  isMerge: parents.length > 1,
});

export interface FactSources {
  messages: Message[];
  paths: string[];
  fileCount: number;
  lines: ChangedLine[];
  /** Paths with a change that no line shows, such as a new name, mode or line ending. */
  beyondLines?: string[];
  /** The kind of edit. If it is not given, the change counts as code. */
  edit?: Edit;
  /** The secrets that no reason may quote. */
  hidden?: readonly string[];
  branch?: string;
  task?: Plan;
  version?: Plan;
  /** The plans as the base branch has them, so that a change cannot drop a reviewer by editing one. */
  basePlans?: { task?: Plan; version?: Plan };
  /** Reviewers named with `--with`. */
  requested: string[];
  /** Reviewers named with `--only`. */
  only?: string[];
  /** Reviewers whose rejection of this branch is still open. */
  objectors?: string[];
}

const changesBeyondLines = ({ status, oldMode, newMode, lineEndings, code }: ChangedFile) =>
  status === 'renamed' || (status === 'modified' && oldMode !== newMode) || lineEndings || code;

function linesOf(file: ChangedFile): ChangedLine[] {
  const lines = file.code ?? changedLines(file);
  return file.status === 'renamed' ? lines.map((line) => ({ ...line, oldPath: file.oldPath })) : lines;
}

export const sourcesOfFiles = (
  files: readonly ChangedFile[],
): Pick<FactSources, 'paths' | 'fileCount' | 'lines' | 'beyondLines'> => ({
  paths: [...new Set(files.flatMap(pathsOf))],
  fileCount: files.length,
  lines: files.flatMap(linesOf),
  beyondLines: files.filter(changesBeyondLines).flatMap(pathsOf),
});

export interface Passage {
  source: string;
  words: string[];
  mayBeStale?: boolean;
}

export interface Facts
  extends Pick<FactSources, 'paths' | 'fileCount' | 'lines' | 'beyondLines' | 'hidden' | 'branch'> {
  edit: Edit;
  types: { type: string; source: string }[];
  keywords: Passage[];
  focus: Passage[];
  risks: Passage[];
  forced: { reviewer: string; source: string }[];
  /** Under `--only`, nobody else runs. */
  allowed?: string[];
}

export function deriveFacts(sources: FactSources, typeNames: Readonly<Record<string, string>>): Facts {
  const { messages, task, version, basePlans, paths, fileCount, lines, beyondLines, edit = 'code', branch } = sources;
  const tasks = [task, basePlans?.task].filter((plan) => plan !== undefined);
  const fromPlan = (plan: Plan | undefined, part: 'prose' | 'risks'): Passage[] =>
    plan ? [{ source: plan.path, words: proseWords(plan[part]), mayBeStale: plan.mayBeStale }] : [];
  return {
    paths,
    fileCount,
    lines,
    beyondLines,
    edit,
    hidden: sources.hidden,
    branch,
    types: deriveTypes(sources, typeNames),
    keywords: [
      ...messages.map(({ source, text }) => ({ source, words: proseWords(withoutTrailers(text)) })),
      ...tasks.flatMap((plan) => fromPlan(plan, 'prose')),
    ],
    focus: [version, basePlans?.version].flatMap((plan) => fromPlan(plan, 'prose')),
    risks: tasks.flatMap((plan) => fromPlan(plan, 'risks')),
    forced: [
      ...sources.requested.map((reviewer) => ({ reviewer, source: '--with' })),
      ...(sources.only ?? []).map((reviewer) => ({ reviewer, source: '--only' })),
      ...(sources.objectors ?? []).map((reviewer) => ({ reviewer, source: 'its open rejection of this branch' })),
      ...messages.flatMap(({ source, text }) =>
        reviewersInTrailers(text).map((reviewer) => ({ reviewer, source: `Review-With in ${source}` })),
      ),
      ...tasks.flatMap(({ forced, path }) =>
        forced.map((reviewer) => ({ reviewer, source: `Force Stakeholders in ${path}` })),
      ),
    ].map(({ reviewer, source }) => ({ reviewer: reviewer.toLowerCase(), source })),
    allowed: sources.only && [...sources.only, ...sources.requested].map((reviewer) => reviewer.toLowerCase()),
  };
}

/** Narrows the facts to one folder's files, for its rules. It gives nothing if the change does not touch the folder. */
export function factsInFolder(facts: Facts, folder: string): Facts | undefined {
  const paths = facts.paths.filter((path) => isInFolder(folder, path));
  if (paths.length === 0) return undefined;
  const lines = facts.lines.filter(({ path }) => isInFolder(folder, path));
  return { ...facts, paths, lines, fileCount: Math.min(paths.length, facts.fileCount) };
}

/**
 * This matches what may come before a commit's prefix such as `fix:`. That is an emoji, `:bug:`, `[anything]`,
 * `(ABC-123)`, `ABC-123:` or `#123`.
 */
const DECORATIONS =
  /^(?: |[\u2000-\u2bff\ud800-\udfff]|\ufe0f|:[\w+-]+:|\[[^\]\n]*\]:?|\(?(?:[a-z]\w*-|#)\d+\)?[:,]?(?: [-|])?)*/i;

const prefixOf = (message: string) =>
  /^([a-z]+)(?:\([^)\n]*\))?!?:/i.exec(message.trimStart().replace(DECORATIONS, ''))?.[1];

function deriveTypes({ messages, task }: FactSources, typeNames: Readonly<Record<string, string>>): Facts['types'] {
  const names = new Map(Object.entries(typeNames));
  for (const type of Object.values(typeNames)) if (!names.has(type)) names.set(type, type);
  const typeOf = (label = '') =>
    names.get(label.toLowerCase()) ?? [...names].find(([name]) => phraseFinder(name)([label]))?.[1] ?? 'other';
  if (task?.type && !task.mayBeStale) return [{ type: typeOf(task.type), source: task.path }];
  const types = messages
    .filter(({ text, isMerge }) => !isMerge && !/^(fixup|squash|amend)! /.test(text))
    .map(({ source, text }) => ({ type: typeOf(prefixOf(text)), source }));
  return types.length > 0 ? types : [{ type: 'other', source: 'no commit with a type' }];
}

function withoutTrailers(message: string): string {
  const [subject = '', ...body] = message.trim().split(/\r?\n\s*\n/);
  const isTrailerBlock = (paragraph: string) => paragraph.split('\n').every((line) => /^([\w-]+:\s|\s+\S)/.test(line));
  while (body.length > 0 && isTrailerBlock(body.at(-1) ?? '')) body.pop();
  return [subject, ...body].join('\n').replace(/^(review-with|[\w-]+-by):.*$/gim, '');
}

const reviewersInTrailers = (message: string): string[] =>
  [...message.matchAll(/^review-with:(.*)$/gim)].flatMap(([, names = '']) => splitNames(names));

export const splitNames = (list: string): string[] => list.split(/[\s,]+/).filter((name) => name && name !== 'and');
