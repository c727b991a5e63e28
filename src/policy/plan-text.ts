import { Lexer, type Token } from 'marked';
import { type Plan, splitNames } from '../core/selection/facts.ts';

const FORCE = /^forced? (stakeholders?|reviewers?)$/i;
const TYPE = /^(task )?type(?:\s*:\s*(.*))?$/i;
const RISKS = /\brisks?\b/i;

const plain = (markdown: string) => markdown.replace(/[*`]|\b_|_\b/g, '').trim();

export function parsePlan(path: string, text: string, mayBeStale = false): Plan {
  const tokens = new Lexer().blockTokens(text);
  const titleOf = (token: Token) =>
    token.type === 'heading' ? plain(token.text).replace(/^\d+[.)]\s*|\s*:$/g, '') : undefined;

  /** Each heading that matches, with all under it. */
  function sections(title: RegExp): Token[] {
    let depth: number | undefined;
    return tokens.filter((token) => {
      if (token.type === 'heading' && token.depth <= (depth ?? 0)) depth = undefined;
      // The document's own title may mention risk without being the risk section.
      if (
        token.type === 'heading' &&
        depth === undefined &&
        title.test(titleOf(token) ?? '') &&
        (token !== tokens[0] || token.depth > 1 || title !== RISKS)
      ) {
        depth = token.depth;
      }
      return depth !== undefined;
    });
  }

  const force = sections(FORCE);
  const [typeHeading, ...typeBody] = sections(TYPE);
  const type = (typeHeading && TYPE.exec(titleOf(typeHeading) ?? '')?.[2]) || typeBody.flatMap(itemsOf)[0];
  const hasList = force.some((token) => token.type === 'list');
  const raw = (some: Token[]) =>
    some.map((token) => (token.type === 'html' ? token.raw.replace(/<!--.*?-->/gs, '') : token.raw)).join('\n');
  return {
    path,
    text,
    prose: raw(tokens.filter((token) => !force.includes(token))),
    type: type && /^[\w-]+/.exec(type.replace(/^bug[ -]fix/i, 'bugfix'))?.[0],
    risks: raw(sections(RISKS)),
    forced: force
      .filter((token) => !hasList || token.type === 'list')
      .flatMap(itemsOf)
      // What follows a name is its reason.
      .flatMap((item) => splitNames(item.split(/[:(#.]|\s[-–—]/)[0] ?? ''))
      .filter((name) => !/^(none|n\/a)$/i.test(name)),
    mayBeStale,
  };
}

function itemsOf(token: Token): string[] {
  if (token.type === 'list')
    return token.items.map((item: { text: string }) => plain(item.text.split('\n')[0] ?? '').replace(/^\[.\]\s*/, ''));
  return token.type === 'paragraph'
    ? token.text.split('\n').map((line: string) => plain(line.replace(/^\s*•/, '')))
    : [];
}
