// Every condition that a rule's `when` may hold is a row of CONDITIONS. The schema, the checks of names, the locks and
// the explanations all read that table. It is loaded on every push, so it names no zod schema itself.
import { maskAll } from '../../secrets/mask.ts';
import { memoize } from '../../system/memoize.ts';
import { clipped, phraseFinder, plural, someOf } from '../../system/words.ts';
import type { Edit } from '../edit-kinds.ts';
import type { Facts, Passage } from './facts.ts';
import { branchMatcher, folderMatcher, type PathSets } from './globs.ts';
import { checkAllLines, findLine, type LinesCondition } from './lines.ts';

/** The kinds of value that a condition can take. The kind decides how the value is parsed and checked. */
export interface ConditionValues {
  types: string[];
  phrases: string[];
  globs: string[];
  branches: string[];
  edits: Edit[];
  count: number;
  lines: LinesCondition;
}

export type ValueKind = keyof ConditionValues;

/** Why a condition holds, in words. */
export interface RuleEvidence {
  text: string;
  /** What follows the rule's own `because`, where there is something to add to that. */
  brief?: string;
  /** It rests on a plan that may describe other work. */
  mayBeStale?: boolean;
}

/** A test gives its evidence, or else says why the condition fails. */
type TestResult = RuleEvidence | { miss: string };

interface ChangedPaths {
  /** The changed paths that match these globs, each with the glob that it matches. */
  matching(globs: string[]): Map<string, string>;
  /** The paths and lines that the rule is about: those of its `anyFile`, or else all. */
  inScope(): Pick<Facts, 'paths' | 'lines'>;
}

interface Condition<Kind extends ValueKind> {
  takes: Kind;
  /** Editors show this, from the JSON schema. */
  description?: string;
  /** The conditions of a rule are tested from the lowest cost up, and only until one fails. */
  cost: number;
  /** It needs a diff, so its rule is passed over when reviewers are picked for a plan. */
  readsCode?: true;
  /** For this condition a longer list is harder to meet, and a higher count easier. For most conditions the reverse is true. */
  isInverted?: true;
  /** The settings and `$sets` that its answer depends on, besides its own value. A lock on the rule holds these too. */
  restsOn?: string[];
  test(value: ConditionValues[Kind], facts: Facts, changed: ChangedPaths): TestResult;
}

const row = <Kind extends ValueKind>(condition: Condition<Kind>) => condition;

const MOST_LISTED = 6;
const listed = (values: readonly string[]) => someOf(values, MOST_LISTED);

const EDIT_TEXTS: Record<Edit, string> = {
  docs: 'edits only documentation',
  format: 'edits spacing, and no code',
  comments: 'edits comments, and no code',
  version: "edits the project's version, and no code",
  dependencies: 'edits dependencies, and no code',
  'new-dependencies': 'adds a dependency, and edits no code',
  code: 'counts as code',
};

const CONDITIONS = {
  type: row({
    takes: 'types',
    description: 'The kind of work, from the plan or the commit prefixes',
    cost: 1,
    restsOn: ['types', 'plans.task'],
    test(wanted, { types }) {
      const found = types.find(({ type }) => wanted.includes(type));
      if (found) return { text: `the type is ${found.type} (${found.source})`, brief: found.source };
      return { miss: `the type is ${[...new Set(types.map(({ type }) => type))].join(', ')}, not ${listed(wanted)}` };
    },
  }),
  keywords: row({
    takes: 'phrases',
    description: 'Whole words in the commit messages or the task plan',
    cost: 5,
    restsOn: ['plans.task'],
    test: (phrases, { keywords }) =>
      findPhrase(phrases, keywords) ?? { miss: `no commit message or task plan says: ${listed(phrases)}` },
  }),
  focus: row({
    takes: 'phrases',
    description: 'Whole words in the version plan',
    cost: 5,
    restsOn: ['plans.version'],
    test: (phrases, { focus }) => findPhrase(phrases, focus) ?? { miss: `no version plan says: ${listed(phrases)}` },
  }),
  risks: row({
    takes: 'phrases',
    description: "Whole words in the task plan's risk section",
    cost: 5,
    restsOn: ['plans.task'],
    test: (phrases, { risks }) =>
      findPhrase(phrases, risks, 'the risks of ') ?? { miss: `no task plan has among its risks: ${listed(phrases)}` },
  }),
  anyFile: row({
    takes: 'globs',
    cost: 7,
    readsCode: true,
    test(globs, _, { matching }) {
      const matches = matching(globs);
      const [first] = matches;
      if (!first) return { miss: `no changed file matches ${listed(globs)}` };
      const [path, glob] = first;
      if (matches.size === 1) return { text: `${path} matches ${glob}`, brief: path };
      return {
        text: `${path} matches ${glob} (${plural(matches.size, 'file')} match the rule)`,
        brief: `${path} and ${matches.size - 1} more`,
      };
    },
  }),
  allFiles: row({
    takes: 'globs',
    cost: 6,
    readsCode: true,
    test(globs, { paths, fileCount }, { matching }) {
      if (paths.length === 0) return { miss: 'no file changed' };
      const matches = matching(globs);
      const other = paths.find((path) => !matches.has(path));
      if (other !== undefined) return { miss: `${other} does not match ${listed(globs)}` };
      return { text: `every changed file (${fileCount}) matches ${globs.join(', ')}` };
    },
  }),
  noFile: row({
    takes: 'globs',
    cost: 6,
    readsCode: true,
    isInverted: true,
    test(globs, _, { matching }) {
      const [path] = matching(globs).keys();
      if (path !== undefined) return { miss: `${path} matches ${listed(globs)}` };
      return { text: `no changed file matches ${globs.join(', ')}` };
    },
  }),
  minFiles: row({
    takes: 'count',
    cost: 4,
    readsCode: true,
    test: (minimum, { fileCount }) => atLeast(minimum, fileCount, 'file'),
  }),
  minLines: row({
    takes: 'count',
    cost: 4,
    readsCode: true,
    test: (minimum, { lines }) => atLeast(minimum, lines.length, 'line'),
  }),
  lines: row({
    takes: 'lines',
    description: 'Regular expressions over changed lines',
    cost: 9,
    readsCode: true,
    test(condition, { hidden = [] }, { inScope }) {
      const found = findLine(condition, inScope().lines);
      if (!found) return { miss: 'no changed line matches' };
      const verb = found.side === 'added' ? 'adds' : 'removes';
      // The line is masked before it is cut, as half of a secret could no longer be recognised.
      const brief = `${found.path}:${found.line} ${verb} ${clipped(maskAll(found, hidden).text.trim(), 100)}`;
      return { text: `${brief}, which matches /${clipped(found.pattern, 80)}/`, brief };
    },
  }),
  allLines: row({
    takes: 'lines',
    description: 'The same, but every changed line must match',
    cost: 8,
    readsCode: true,
    test(condition, { beyondLines = [] }, { inScope }) {
      const { paths, lines } = inScope();
      const shown = new Set(lines.map(({ path }) => path));
      for (const path of beyondLines) shown.delete(path);
      const unread = paths.find((path) => !shown.has(path));
      if (unread !== undefined) return { miss: `${unread} changed in a way that no line shows` };
      const { count, spoiler } = checkAllLines(condition, lines);
      if (spoiler) return { miss: `${spoiler.path}:${spoiler.line} does not match` };
      if (count === 0) return { miss: 'no changed line counts' };
      return { text: `every changed line that counts (${count}) matches` };
    },
  }),
  edits: row({
    takes: 'edits',
    description: 'The most telling kind of edit in the change',
    cost: 3,
    readsCode: true,
    restsOn: ['$doc-files', '$lockfiles'],
    test(wanted, { edit }) {
      const text = `the change ${EDIT_TEXTS[edit]}`;
      return wanted.includes(edit) ? { text } : { miss: `${text}, and the rule is for: ${listed(wanted)}` };
    },
  }),
  branch: row({
    takes: 'branches',
    description: 'Globs for the destination branch',
    cost: 2,
    test(globs, { branch }) {
      const glob = branch && branchMatcher(globs)(branch);
      if (!glob) return { miss: `the destination is ${branch ?? 'not a branch'}, not ${listed(globs)}` };
      const text = `the destination ${branch} matches ${glob}`;
      return { text, brief: text };
    },
  }),
};

function findPhrase(phrases: string[], passages: Passage[], part = ''): RuleEvidence | undefined {
  for (const { words, source, mayBeStale } of passages) {
    for (const phrase of phrases) {
      const word = phraseFinder(phrase)(words);
      if (!word) continue;
      const text = `"${word}" in ${part}${source}${mayBeStale ? ' (which can only add reviewers)' : ''}`;
      return { text, brief: text, mayBeStale };
    }
  }
  return undefined;
}

function atLeast(minimum: number, count: number, noun: string): TestResult {
  const brief = plural(count, noun);
  const text = `${brief} changed, and the rule starts at ${minimum}`;
  return count >= minimum ? { text, brief } : { miss: text };
}

type ConditionName = keyof typeof CONDITIONS;

export type When = { [Name in ConditionName]?: ConditionValues[(typeof CONDITIONS)[Name]['takes']] };

/** The rows of the table, in its order, each with its name. */
export const ALL_CONDITIONS = Object.entries(CONDITIONS).map(([name, condition]) => ({
  ...(condition as Condition<ValueKind>),
  name: name as ConditionName,
}));

const CHEAPEST_FIRST = ALL_CONDITIONS.toSorted((a, b) => a.cost - b.cost);

export const conditionsIn = (when: When) => ALL_CONDITIONS.filter(({ name }) => when[name] !== undefined);

/** Lists the name and the value of each condition in `when` that takes this kind of value. */
export const valuesIn = <Kind extends ValueKind>(when: When, kind: Kind): [ConditionName, ConditionValues[Kind]][] =>
  conditionsIn(when)
    .filter(({ takes }) => takes === kind)
    .map(({ name }) => [name, when[name] as ConditionValues[Kind]]);

export const readsCode = (when: When): boolean => conditionsIn(when).some((condition) => condition.readsCode);

type Evaluation = { matched: true; evidence: RuleEvidence[] } | { matched: false; reason: string };

/** Returns the function that tests a rule's conditions against these facts. Globs start at `folder`, if one is given. */
export function evaluator(facts: Facts, sets: PathSets, folder?: string): (when: When) => Evaluation {
  // Many rules share one list of globs, so each list is matched once.
  const matchList = memoize((json) => {
    const match = folderMatcher(folder, JSON.parse(json), sets);
    const matches = new Map<string, string>();
    for (const path of facts.paths) {
      const glob = match(path);
      if (glob) matches.set(path, glob);
    }
    return matches;
  });
  const matching = (globs: string[]) => matchList(JSON.stringify(globs));

  return (when) => {
    function inScope(): Pick<Facts, 'paths' | 'lines'> {
      if (!when.anyFile) return facts;
      const files = matching(when.anyFile);
      return { paths: [...files.keys()], lines: facts.lines.filter(({ path }) => files.has(path)) };
    }
    const evidence: RuleEvidence[] = [];
    for (const { name, test } of CHEAPEST_FIRST) {
      const value = when[name];
      if (value === undefined) continue;
      const result = test(value, facts, { matching, inScope });
      if ('miss' in result) return { matched: false, reason: result.miss };
      // `anyFile` adds no evidence if the rule also has `lines`, because the matching line already names its file.
      if (name !== 'anyFile' || !when.lines) evidence.push(result);
    }
    return { matched: true, evidence };
  };
}
