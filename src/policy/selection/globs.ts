import picomatch from 'picomatch';
import { proposedBranch } from '../../git/refs.ts';
import { memoize, weakMemoize } from '../../system/memoize.ts';
import { identifierWords, phraseFinder } from '../../system/words.ts';

/** A matcher returns the pattern that matches a path, so that a report can name it. */
export type Matcher = (path: string) => string | undefined;
export type PathSets = Readonly<Record<string, readonly string[]>>;

const ANY_CASE = '(?i)';
const WORD = 'word:';
/** A longer glob in a set, such as a list of all extensions, is reported by the set's name. */
const LONGEST_SHOWN = 40;
const OPTIONS = { dot: true, noext: true, nonegate: true, windows: false };

/** The name of the path set that a pattern refers to, if it does. */
export const pathSetName = (pattern: string): string | undefined => /^!?\$([\w-]+)$/.exec(pattern)?.[1];

/** Matches paths by patterns as in .gitignore, and also by `$set`, `word:name` and a `(?i)` prefix. The last match wins. */
export function pathMatcher(patterns: readonly string[], sets: PathSets = {}): Matcher {
  return listMatcher(patterns, (pattern) => {
    const name = pathSetName(pattern);
    if (name) {
      const inSet = setMatcher(sets)(name);
      return (path) => {
        const glob = inSet(path);
        return glob && glob.length > LONGEST_SHOWN ? pattern : glob;
      };
    }
    const test = pathTest(pattern);
    return (path) => (test(path) ? pattern : undefined);
  });
}

/** Many rules name the same sets, so the matcher of each is built once. */
const setMatcher = weakMemoize((sets: PathSets) => memoize((name): Matcher => pathMatcher(sets[name] ?? [], sets)));

export const isInFolder = (folder: string | undefined, path: string): boolean =>
  folder === undefined || path.startsWith(`${folder}/`);

/** Matches only inside `folder`, where the patterns start. A `$set` is the root's, so it still starts at the root. */
export function folderMatcher(folder: string | undefined, patterns: readonly string[], sets: PathSets): Matcher {
  if (folder === undefined) return pathMatcher(patterns, sets);
  const match = listMatcher(patterns, (pattern) => {
    const matchOne = pathMatcher([pattern], sets);
    return pathSetName(pattern) ? matchOne : (path) => matchOne(path.slice(folder.length + 1));
  });
  return (path) => (isInFolder(folder, path) ? match(path) : undefined);
}

/**
 * Matches whole branch names, so `main` does not match `team/main`. A ref such as Gerrit's `refs/for/main` also matches
 * as `main`.
 */
export function branchMatcher(patterns: readonly string[]): Matcher {
  return listMatcher(patterns, (pattern) => {
    const test = globTest(pattern, (glob) => [glob === '*' ? '**' : glob.replace(/\/$/, '/**')]);
    return (name) => (test(name) || test(proposedBranch(name) ?? name) ? pattern : undefined);
  });
}

function listMatcher(patterns: readonly string[], matcherFor: (pattern: string) => Matcher): Matcher {
  const firstPositive = patterns.findIndex((pattern) => !pattern.startsWith('!'));
  // Patterns with `!` at the start of the list move to its end, as they have nothing to subtract from yet. A list of
  // only such patterns subtracts from all files.
  const ordered =
    firstPositive < 0 && patterns.length > 0
      ? ['**', ...patterns]
      : [...patterns.slice(firstPositive), ...patterns.slice(0, firstPositive)];
  const steps = ordered.map((pattern) => ({
    subtracts: pattern[0] === '!',
    match: matcherFor(pattern.replace(/^!/, '')),
  }));
  return (path) => {
    let matched: string | undefined;
    for (const { subtracts, match } of steps) {
      if (!subtracts) matched ??= match(path);
      else if (matched && match(path)) matched = undefined;
    }
    return matched;
  };
}

type Test = (name: string) => boolean;

const pathTest = memoize((pattern) =>
  pattern.startsWith(WORD) ? wordTest(pattern.slice(WORD.length)) : globTest(pattern, expandPathGlob),
);

function wordTest(word: string): Test {
  // A quick search for the word's stem rules out most paths. Every inflection keeps all of the word but its last
  // letter.
  const stem = /^[a-z]*(?=[a-z])/.exec(word.toLowerCase())?.[0] ?? '';
  return (path) => path.toLowerCase().includes(stem) && phraseFinder(word)(identifierWords(path)) !== undefined;
}

/**
 * Makes the test for one glob. Compiling costs far more than matching, so an alternative is compiled only once a name
 * holds its plain text.
 */
function globTest(pattern: string, expand: (glob: string) => string[]): Test {
  const anyCase = pattern.startsWith(ANY_CASE);
  const fold = (text: string) => (anyCase ? text.normalize().toLowerCase() : text.normalize());
  const whole = fold(pattern.slice(anyCase ? ANY_CASE.length : 0));
  const [, before = '', choices = whole, after = ''] = /^([^{}[\\]*)\{([^{}\\]*)\}(.*)$/s.exec(whole) ?? [];
  const alternatives = (
    choices === whole ? [whole] : choices.split(',').map((choice) => before + choice.trim() + after)
  ).map((glob) => {
    const [plainText = ''] = glob.split(/\{.*\}|\[.*\]|^\.\/|[*?\\/]/).sort((a, b) => b.length - a.length);
    return { glob, plainText };
  });
  const expressionsFor = memoize((glob) => expand(glob).flatMap(readings).map(compile));
  return (given) => {
    const name = fold(given);
    return alternatives.some(
      ({ glob, plainText }) =>
        name.includes(plainText) && expressionsFor(glob).some((expression) => expression.test(name)),
    );
  };
}

// The `s` flag makes `**` match a name with a line break too.
const compile = memoize((glob) => new RegExp(picomatch.makeRe(glob, OPTIONS), 's'));

function expandPathGlob(glob: string): string[] {
  const isFolder = glob.endsWith('/');
  const trimmed = glob.replace(/\/$/, '');
  const anchored = glob === '/' || trimmed.includes('/');
  const body = trimmed.replace(/^\.?\//, '').replace(/(^|\/)\*\*(?=[^/*])/g, '$1**/*');
  if (body === '' || body === '.') return ['**'];
  const full = anchored || body.startsWith('**') ? body : `**/${body}`;
  if (isFolder) return [`${full}/**/*`];
  // A last name with a wildcard matches only files. Otherwise `*.md` would match everything in a folder called
  // `notes.md`.
  return /[*?][^/]*$/.test(body) ? [full] : [full, `${full}/**/*`];
}

/**
 * Lists the ways to read a glob. Parentheses are plain text. Brackets are read both as a class and as plain text,
 * because `app/(auth)/[id]/` is a real folder in many web projects.
 */
function readings(glob: string): string[] {
  const tidy = glob
    .replace(/(?<!\\)[()|+]/g, '\\$&')
    .replace(/(?<!\\)\{([^{}]*)\}/g, (_, inner: string) =>
      inner.includes(',') ? `{${inner.replace(/\s*,\s*/g, ',')}}` : inner,
    );
  return tidy.includes('[') ? [tidy.replaceAll('[!', '[^'), tidy.replace(/(?<!\\)[[\]]/g, '\\$&')] : [tidy];
}

/** Writes a glob that matches only this path. */
export const literalGlob = (path: string): string => `/${path.replace(/[*?{}[\]\\]/g, '\\$&')}`;
