import { memoize } from './memoize.ts';

function inflections(word: string): string[] {
  const stem = word.replace(/e$/, '');
  const forms = [word, `${word}s`, `${stem}ed`, `${stem}ing`];
  if (/(s|x|z|ch|sh)$/.test(word)) forms.push(`${word}es`);
  if (word.endsWith('y')) forms.push(`${word.slice(0, -1)}ies`, `${word.slice(0, -1)}ied`);
  if (/[aeiou][bdgmnpt]$/.test(word)) forms.push(`${word}${word.at(-1)}ed`, `${word}${word.at(-1)}ing`);
  return forms;
}

// Words are runs of letters and digits. The Unicode classes are slow to compile, so plain ASCII does without them.
const splitWords = (text: string): string[] =>
  text.match(/[\u0080-\uffff]/.test(text) ? /[\p{L}\p{N}]+/gu : /[A-Za-z\d]+/g) ?? [];

/** Splits a name or path into words: `src/quickSort.ts` has src, quick, Sort and ts. */
export const identifierWords = (text: string): string[] =>
  splitWords(text.replace(/([a-z\d])([A-Z])/g, '$1 $2').replace(/([A-Z])([A-Z][a-z])/g, '$1 $2'));

/** Finds a word or phrase, in any case and plain inflection, and returns it as it was written. */
export const phraseFinder = memoize((phrase) => {
  // Symbols are part of names such as C++ and C#, which would otherwise match a bare C.
  const forms = splitWords(spellSymbols(phrase).toLowerCase()).map((word) => new Set(inflections(word)));
  return (words: readonly string[]): string | undefined => {
    const start = words.findIndex((_, at) => forms.every((set, i) => set.has(words[at + i]?.toLowerCase() ?? '')));
    if (start < 0) return undefined;
    return phrase === spellSymbols(phrase) ? words.slice(start, start + forms.length).join(' ') : phrase;
  };
});

/** Splits prose into words, and leaves out links. */
export const proseWords = (text: string): string[] =>
  splitWords(spellSymbols(text.replace(/\b(?:https?|ftp|ssh|git):\/\/\S+|\bwww\.\S+/gi, ' ')));

const spellSymbols = (text: string): string =>
  text.replace(/\b([a-z])\+\+/gi, '$1plusplus').replace(/\b([a-z])#/gi, '$1sharp');

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${withCommas(count)} ${count === 1 ? noun : nouns}`;

// Numbers are grouped by hand, because toLocaleString loads ICU data, which costs more than the rest of a report.
export const withCommas = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

/** Lists the first names, and counts the rest: "a, b and 3 more". */
export const someOf = (names: readonly unknown[], most: number): string =>
  names.slice(0, most).join(', ') + (names.length > most ? ` and ${withCommas(names.length - most)} more` : '');

export const clipped = (text: string, longest: number): string =>
  text.length > longest ? `${text.slice(0, longest - 1)}…` : text;

/** Shortens a program's output to one line for a message. It cuts at a space or a quote, as half a secret cannot be masked. */
export function firstWords(text: string): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return line.length <= 240 ? line : line.slice(0, 240).replace(/ ?[^ "]*$/, '');
}

/** Orders texts by code unit, so that the order is the same in every locale. */
export const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);
