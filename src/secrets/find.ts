import { maskAll, type Secret, secretPieces, textLines } from './mask.ts';

/** A line of text, and where it is from. */
export interface Passage extends Pick<Secret, 'file' | 'line' | 'commit'> {
  text: string;
}

export const passagesOf = (text: string, file: string, commit?: string): Passage[] =>
  text.split('\n').map((line, index) => ({ text: line, file, line: index + 1, commit }));

/** What secretlint's recommended rules leave out. */
const MORE_KINDS: [kind: string, pattern: RegExp][] = [
  ['Stripe key', /\b[sr]k_live_\w{20,250}/g],
  ['Google API key', /\bAIza[\w-]{35}(?![\w-])/g],
  ['Google OAuth secret', /\bGOCSPX-[\w-]{28}(?![\w-])/g],
  ['Anthropic key', /\bsk-ant-[a-z]+\d\d-[\w-]{32,250}/g],
  ['npm token', /(?<=_authToken=)(?![A-Z_]+\b)[\w+/=-]{20,1000}/g],
  ['Azure storage key', /(?<=AccountKey=)(?!Eby8vdM0)[\w+/]{86}==/g], // but for the emulator's public one
  ['PyPI token', /\bpypi-AgE[\w-]{50,1000}/g],
  ['SendGrid key', /\bSG\.[\w-]{22}\.[\w-]{43}(?![\w-])/g],
];

/** Ours take their place. A `secretlint-disable` comment must not hide a secret: waivers are the way past the scan. */
const UNUSED_RULES = /filter-comments|privatekey|basicauth|database-connection|sendgrid/;

const PLACEHOLDER = /x{8}|example|placeholder|(^|[-_])(your|my)[-_]/i;

export const KEY_START = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----/;
const KEY_LINES = 200;

const URL_LOGIN = /:\/\/([^\s:/@"'`]{0,256}):([^\s/@"'`]{1,256})@([\w.-]{1,256})/g;
const NO_REAL_HOST = /^[^.]*$|^(127\.|0\.0\.0\.0|host\.docker\.)|(^|\.)(example(\.\w+)?|test|invalid|localhost)$/i;

/** Each of secretlint's rules needs a long token. Most pushes have none, and never load the rules. */
const mayHoldToken = (text: string): boolean =>
  /xox[a-z]-|xapp-|hooks\.slack\.com|A[KS]IA|glpat-|\bvc[a-z]_/.test(text) ||
  (text.match(/[\w+/=-]{20,2000}/g) ?? []).some((token) => token.length >= 32 || /\d/.test(token));

export async function findSecrets(passages: readonly Passage[]): Promise<Secret[]> {
  const candidates = passages.filter(({ text }) => mayHoldToken(text));
  const at = ({ file, line, commit }: Passage) => ({ file, line, commit });
  const linted = candidates.length > 0 ? await lint(candidates.map(({ text }) => text)) : [];
  const tokens = [
    ...candidates.flatMap((passage) =>
      MORE_KINDS.flatMap(([kind, pattern]) =>
        (passage.text.match(pattern) ?? []).map((value) => ({ kind, value, passage })),
      ),
    ),
    ...linted.map(({ index, ...found }) => ({ ...found, passage: candidates[index] })),
    ...passages.flatMap((passage) =>
      urlPasswords(passage.text).map((value) => ({ kind: 'password in a URL', value, passage })),
    ),
  ];
  return distinct([
    ...passages.flatMap((passage, index) =>
      keysAt(passages, index).map((pieces) => ({ kind: 'private key', pieces, ...at(passage) })),
    ),
    ...tokens.flatMap(({ kind, value, passage }) =>
      passage && value.length >= 8 && !PLACEHOLDER.test(value) ? [{ kind, pieces: [value], ...at(passage) }] : [],
    ),
  ]);
}

/** Secrets in text that is not new. They are masked, and block nothing. */
export const secretsIn = (lines: readonly string[]): Promise<Secret[]> =>
  findSecrets(lines.map((text) => ({ text, file: '', line: null })));

/** A copy of any plain data without the `known` secrets, or any others that stand in it. */
export const maskSecrets = async <T>(value: T, known: readonly string[] = [], lines = textLines(value)): Promise<T> =>
  maskAll(value, [...known, ...secretPieces(await secretsIn(lines))]);

/** The first sighting of each value in each file. */
export function distinct(secrets: readonly Secret[]): Secret[] {
  const first = new Map<string, Secret>();
  for (const secret of secrets) {
    const key = `${secret.file}\0${secret.pieces.join('')}`;
    if (!first.has(key)) first.set(key, secret);
  }
  return [...first.values()];
}

/** Manuals and compose files are full of `user:password@localhost`, so a hit needs a real host and a likely password. */
function urlPasswords(text: string): string[] {
  if (!text.includes('://')) return [];
  return [...text.matchAll(URL_LOGIN)].flatMap(([, user = '', password = '', host = '']) => {
    const isTemplate = /[{}<>[\]]|^\$|\$\(|%[(s]|^%\w+%$|^[A-Z_]+$/.test(password);
    const isWords = /^[A-Z]?[a-z_-]+$|^\W+$/.test(password) || /^\D*(passw|secret|token)\D*\d{0,3}$/i.test(password);
    return isTemplate || isWords || password === user || NO_REAL_HOST.test(host) ? [] : [password];
  });
}

/** The base64 lines of each key whose header is in this passage. Code that only mentions the header has none. */
function keysAt(passages: readonly Passage[], index: number): string[][] {
  const { text = '', file, commit } = passages[index] ?? {};
  if (!KEY_START.test(text)) return [];
  const following = passages
    .slice(index + 1, index + KEY_LINES)
    .filter((passage) => passage.file === file && passage.commit === commit);
  const bodies = [text, ...following.map((passage) => passage.text)].join('\n').split(KEY_START);
  return bodies.slice(1, text.split(KEY_START).length).flatMap((rest) => {
    const [body = ''] = rest.split('-----END');
    // A key may be quoted, escaped or commented out, and may start with fields such as `Proc-Type: …`.
    const plain = body.replace(/\\+[rn]/g, '\n').replace(/^\W{0,40}[\w-]{1,40}: .*$/gm, '');
    const startsAtOnce = /^\W{0,400}(?:[A-Za-z0-9+/]|\\\/){40}/.test(plain);
    return startsAtOnce ? [plain.match(/[A-Za-z0-9+/=]{16,2000}/g) ?? []] : [];
  });
}

async function lint(lines: string[]): Promise<{ index: number; kind: string; value: string }[]> {
  const [{ lintSource }, { rules }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
  ]);
  const content = lines.map((line) => line.replace(/[\r\n\u2028\u2029]/g, ' ')).join('\n');
  const active = rules.filter(({ meta }) => !UNUSED_RULES.test(meta.id));
  const config = { rules: active.map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } })) };
  const { messages } = await lintSource({
    source: { content, filePath: 'lines.txt', contentType: 'text' },
    options: { config, noPhysicFilePath: true },
  } as Parameters<typeof lintSource>[0]);
  return messages
    .filter(({ messageId }) => messageId !== 'AWSAccountID')
    .map(({ message, data = {}, range: [start, end], loc }) => {
      // Some rules report a range that starts at the variable's name, so the value is taken from their data.
      const nearby = content.slice(start, end + 200);
      const [value = content.slice(start, end)] = Object.values(data)
        .filter((each): each is string => typeof each === 'string' && each.length >= 8 && nearby.includes(each))
        .sort((a, b) => b.length - a.length);
      const kind = /^found ([^:(]+)/i.exec(message)?.[1]?.trim() ?? 'credential';
      return {
        index: loc.start.line - 1,
        kind,
        value: value.replace(/["'`][^"'`]*$|["'`,;)]+$/, '').replace(/["'`,;)]+$/, ''),
      };
    });
}
