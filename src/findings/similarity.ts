import { groupBy } from '../system/group-by.ts';
import { identifierWords } from '../system/words.ts';

/** The stems of a text, each with its weight in words. */
export type Stems = ReadonlyMap<string, number>;

// A fixed list, because a file has too few findings to learn from them which words are common.
const FILLER = new Set(
  `a an the and or but if so as at by for from in into of on to with without via is are was were be been being
  has have had do does it its this that these those which when where while will would can could may might should
  not no than then there they their also only any all each instead because cause causes causing use uses used using
  missing lacks issue problem bug finding concern severity critical high medium possible potential
  new code method function s t`.split(/\s+/),
);
const STEM_LENGTH = 6;

const tokensOf = (text: string): string[] => text.match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];

const stem = (word: string): string => word.replace(/(?<=...)(?:ing|ed|es|e|s)$/, '').slice(0, STEM_LENGTH);

export function stemsOf(text: string): Stems {
  // Unicode classes are slow to set up, so they are not constants that every push would pay for.
  const unspaced = /[\p{sc=Han}\p{sc=Katakana}\p{sc=Thai}ー]+/gu;
  // Hiragana mostly spells grammar, so it is the filler of Japanese.
  const hiragana = /\p{sc=Hiragana}+/gu;
  const stems = new Map<string, number>();
  const add = (key: string, weight: number) => stems.set(key, Math.max(weight, stems.get(key) ?? 0));
  for (const run of text.match(unspaced) ?? []) {
    // With no spaces to go by, overlapping pairs of characters stand in for words.
    for (let at = 0; at < run.length - 1; at++) add(run.slice(at, at + 2), 1 / 2);
  }
  for (const token of tokensOf(text.replace(unspaced, ' ').replace(hiragana, ' '))) {
    const parts = /^\w+$/.test(token) ? identifierWords(token) : [token];
    const words = parts.map((part) => part.toLowerCase()).filter((word) => !FILLER.has(word));
    // An identifier weighs one word however long it is: naming the same function is not naming the same defect.
    for (const word of words) add(stem(word), 1 / words.length);
  }
  return stems;
}

/** The words in lower case with a space around each, so that `includes` finds whole phrases only. */
export const phraseOf = (text: string): string => ` ${tokensOf(text.toLowerCase()).join(' ')} `;

export const totalWeight = (stems: Stems): number => [...stems.values()].reduce((sum, weight) => sum + weight, 0);

/** Tells how much weight some stems share with each of the texts, far faster than comparing them pair by pair. */
export function overlapIndex(texts: readonly Stems[]): (stems: Stems) => Float64Array {
  const uses = texts.flatMap((stems, at) => [...stems].map(([key, weight]) => ({ key, at, weight })));
  const index = groupBy(uses, ({ key }) => key);
  return (stems) => {
    const shared = new Float64Array(texts.length);
    for (const [key, weight] of stems) {
      for (const use of index.get(key) ?? []) shared[use.at] = (shared[use.at] ?? 0) + Math.min(weight, use.weight);
    }
    return shared;
  };
}
