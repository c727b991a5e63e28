import { createHash, generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { findSecrets, passagesOf } from '../../src/secrets/find.ts';
import { maskAll, secretPieces } from '../../src/secrets/mask.ts';
import { PROJECT, TOKEN } from '../support/index.ts';

const NOISE = ['a', 'b', 'c']
  .map((seed) => createHash('sha512').update(seed).digest('base64').replace(/\W/g, ''))
  .join('');
const noise = (length) => NOISE.slice(0, length);
const letters = (length) => NOISE.replace(/\d/g, '').slice(0, length);
const scan = (text) => findSecrets(passagesOf(text, 'file'));
const url = (scheme, login, host) => `${scheme}://${login}@${host}`;

it.each([
  ['GitHub', TOKEN],
  ['GitHub, fine-grained', `github_pat_${noise(82)}`],
  ['GitLab, with no digit', `glpat-${letters(20)}`],
  ['AWS key id, with no digit', `AKIA${letters(16).toUpperCase()}`],
  ['AWS secret', noise(40), (value) => `aws_secret_access_key = ${value}`],
  ['Slack', ['xoxb', '1234567890', '9876543210', noise(24)].join('-')],
  ['Slack webhook', ['https://hooks.slack.com/services', 'T024BE7LD', 'B024BE7LH', noise(24)].join('/')],
  ['Stripe', `sk_live_${noise(24)}`],
  ['Google', `AIza${noise(35)}`],
  ['Google OAuth', `GOCSPX-${noise(28)}`],
  ['Anthropic', `sk-ant-api03-${noise(93)}AA`],
  ['OpenAI', `sk-proj-${noise(74)}T3BlbkFJ${letters(74)}`],
  ['npm', `npm_${noise(36)}`],
  ['npm, in an .npmrc', noise(36), (value) => `//one.test/:_authToken=${value}`],
  ['PyPI', `pypi-AgE${noise(80)}`],
  ['SendGrid, with a dash', `SG.${noise(10)}-${letters(11)}.${noise(20)}-${letters(22)}`],
  ['Hugging Face', `hf_${letters(34)}`],
  ['Azure', `${noise(86)}==`, (value) => `AccountName=a;AccountKey=${value};`],
  ['a database password', noise(14), (value) => `"${url('postgres', `app:${value}`, 'db.acme.io/app')}"`],
  ['a password with signs', 'Tr0ub4dor%21x.y', (value) => url('https', `ci:${value}`, 'git.acme.io/a.git')],
  ['a password with no user', noise(14), (value) => url('redis', `:${value}`, 'cache.acme.io')],
  ['a token under a disabling comment', TOKEN, (value) => `${value} // secretlint-disable-line`],
  ['a token deep in a long line', TOKEN, (value) => `${NOISE.repeat(20_000)} ${value}`],
])('finds and masks: %s', async (_, value, around = (each) => `const key = "${each}";`) => {
  const secrets = await scan(`first line\n${around(value)}\n`);
  expect(secrets.map(({ line, pieces }) => [line, pieces])).toEqual([[2, [value]]]);
});

const pem = (options) =>
  generateKeyPairSync('ec', { namedCurve: 'P-384' }).privateKey.export({ type: 'sec1', format: 'pem', ...options });
const encrypted = () => pem({ cipher: 'aes-128-cbc', passphrase: 'phrase' });

it.each([
  ['as a file', pem(), (key) => key],
  ['with CRLF', pem({ type: 'pkcs8' }), (key) => key.replaceAll('\n', '\r\n')],
  ['encrypted', encrypted(), (key) => key],
  ['in JSON', pem(), JSON.stringify],
  ['encrypted, in JSON within JSON', encrypted(), (key) => JSON.stringify(JSON.stringify(key))],
  ['two in one line', pem() + pem(), JSON.stringify],
  ['in YAML', pem(), (key) => `key: |\n${key.replace(/^/gm, '    ')}`],
  ['in joined strings', pem(), (key) => key.replace(/^.+$/gm, '  "$&\\n" +')],
  ['in a comment', pem(), (key) => key.replace(/^/gm, '# ')],
])('finds and masks a private key %s', async (_, key, write) => {
  const secrets = await scan(write(key));
  expect(secrets.map(({ kind }) => kind)).toEqual(key.match(/BEGIN/g).map(() => 'private key'));
  const masked = maskAll(write(key), secretPieces(secrets));
  for (const line of key.match(/^[\w+/=]{16,}$/gm)) expect(masked).not.toContain(line);
});

it.each([
  url('postgres', 'postgres:postgres', 'db.acme.io'),
  url('postgres', 'app:k3Jd8sLq0Z', 'localhost:5432/app'),
  url('mysql', 'root:k3Jd8sLq0Z', 'db/app'),
  url('https', 'user:k3Jd8sLq0Z', 'example.com'),
  ...['password', 'mypassword123', '$DB_PASS', '{{db_pass}}', '<db-pass>', '%(pass)s', 'DB_PASSWORD', '********'].map(
    (password) => url('mongodb+srv', `app:${password}`, 'db.acme.io'),
  ),
  `ghp_${'x'.repeat(36)}`,
  ['xoxb', 'your', 'bot', 'token'].join('-'),
  ['AKIA', 'IOSFODNN7', 'EXAMPLE'].join(''),
  '//one.test/:_authToken=THE_TOKEN_FOR_THE_REGISTRY',
  `if (text.startsWith('${pem().split('\n')[0]}')) return parse(text);\nconst sum = '${noise(64)}';`,
  generateKeyPairSync('ed25519').publicKey.export({ type: 'spki', format: 'pem' }),
])('lets pass: %s', async (text) => {
  expect(await scan(text)).toEqual([]);
});

it("raises no alarm on this project's source, lock file and libraries", async () => {
  const folders = [
    'src',
    'policies',
    ...['zod/src', 'fast-uri', 'execa', 'yaml', '@types/node'].map((name) => `node_modules/${name}`),
  ];
  const files = folders
    .flatMap((folder) => readdirSync(join(PROJECT, folder), { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => /\.(js|ts|json|md|yaml)$/.test(path));
  const passages = [...files, 'package-lock.json'].flatMap((path) =>
    passagesOf(readFileSync(join(PROJECT, path), 'utf8'), path),
  );
  expect(passages.length).toBeGreaterThan(100_000);
  expect(await findSecrets(passages)).toEqual([]);
});
