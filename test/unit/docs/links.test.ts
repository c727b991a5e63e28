import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { PROJECT } from '../../support/index.ts';
import { PAGES } from '../../support/pages.ts';

const read = (page) => readFileSync(join(PROJECT, page), 'utf8');

function tokensOf(text) {
  const tokens = [];
  marked.walkTokens(marked.lexer(text), (token) => void tokens.push(token));
  return tokens;
}

const plainText = ({ tokens, text }) => (tokens ? tokens.map(plainText).join('') : text);

/** As GitHub makes them: lower case, no punctuation, and a hyphen for each space. */
const anchorsOf = (page) =>
  tokensOf(read(page))
    .filter(({ type }) => type === 'heading')
    .map((heading) =>
      plainText(heading)
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );

function targetsOf({ type, href, raw }) {
  if (type === 'html') return [...raw.matchAll(/\b(?:href|src)="([^"]*)"/g)].map(([, target]) => target);
  return type === 'link' || type === 'image' ? [href] : [];
}

function brokenLinks(page, text = read(page)) {
  const resolves = (target) => {
    const [path, anchor] = decodeURI(target).split('#');
    const file = path ? posix.join(posix.dirname(page), path) : page;
    return existsSync(join(PROJECT, file)) && (!anchor || anchorsOf(file).includes(anchor));
  };
  return tokensOf(text)
    .flatMap(targetsOf)
    .filter((target) => !/^[a-z]+:/.test(target) && !resolves(target));
}

test.for(PAGES)('every link of %s resolves', (page) => {
  expect(brokenLinks(page)).toEqual([]);
});

test('a broken link would be noticed, wherever it stands', () => {
  const text = `[a](gone.md) [b](ci.md#gone) [c](#gone) ![d](gone.svg) <img src="gone.png"> [e](ci.md#on-github)

| Page |
| --- |
| [f](../gone.md) |
`;
  const broken = ['gone.md', 'ci.md#gone', '#gone', 'gone.svg', 'gone.png', '../gone.md'];
  expect(brokenLinks('docs/guides/blocked.md', text)).toEqual(broken);
});
