import { type Match, spanOf } from './match.ts';

/** All between `://` and the path, where it has a colon and then an `@`. */
const URL_LOGIN = /:\/\/([^\s:/?#,;"'`]{0,256}):([^\s/"'`]{1,256}@[^\s/"'`]{1,256})/g;
/** Logins that drivers write with no `://`: Oracle's JDBC, and MySQL for Go. */
const DRIVER_LOGINS = [
  /(?<=\bjdbc:oracle:\w{3,4}:)([\w$#]{1,64})\/([^\s@"'`]{1,256})@(?:\/\/)?([\w.-]{1,256})/g,
  /(?=[\w.-]{1,64}:)\b([\w.-]{1,64}):([^\s"'`]{1,256})@tcp\(([\w.-]{1,256})/g,
];
/** As in `?password=…` of JDBC, `;Pwd=…` of ODBC, or `host=… password=…` of libpq. */
const PARAMETER = /(?:password|passwd|pwd)(?<=(?:[?&; "']|&amp;)[a-z]{3,8})=([^\s&;"'`\\]{1,256})/gi;
const NEARBY = 500;
/** An invitation has its passcode in `?pwd=`, and is made to be handed round. */
const MEETING_HOST = /(^|\.)zoom(gov)?\.(us|com)$/i;

const HOST = /^[\w.-]+/;
const PUBLIC_HOST = /^(?:[\w-]+\.)+[a-z][\w-]+\.*$|^\d+\.\d+\.\d+\.\d+$/i;
const LOCAL_HOST = /^(127\.|0\.0\.0\.0|host\.docker\.)|(^|\.)(example(\.\w+)?|test|invalid|localhost)\.*$/i;

/** Manuals and compose files are full of `user:password@localhost`, so a hit needs a real host and a likely password. */
function isReal(user: string, password: string, host: string): boolean {
  const isTemplate = /[{}<>[\]]|^\$|\$\(|%[(s]|^%\w+%$|^@\w+@$|^[A-Z_]+$/.test(password);
  const isWords = /^[A-Z]?[a-z_-]+$|^(pass|\W)+$/.test(password.replace(/%[\dA-F]{2}/g, ''));
  const isSample =
    /^\D*(p[a@]ssw|secret|token)\D*\d{0,3}$|^(key|pass\w*|pwd|secret|token|test|demo)[_-]?12345?6?$/i.test(password);
  const isPublic = PUBLIC_HOST.test(host) && !LOCAL_HOST.test(host);
  return isPublic && password !== user && !(isTemplate || isWords || isSample);
}

/** A password may hold an `@`, and so may what follows the host. It ends at the first one that a whole host follows. */
function splitAtHost(text: string): { password: string; host: string } {
  const parts = text.split('@');
  const isHost = (part: string, index: number) =>
    index > 0 && /^(?:localhost|[\w-]+\.[\w.-]*\w\w|[\d.]{7,15}|[\w-]+(?=:\d))(?::\d+)?[,;?|)\\<>]/.test(part);
  const first = parts.findIndex(isHost);
  const at = first < 0 ? parts.length - 1 : first;
  return { password: parts.slice(0, at).join('@'), host: HOST.exec(parts[at] ?? '')?.[0] ?? '' };
}

/** In `host:8443?email=a@corp.net`, what follows the colon is a port. */
const startsWithPort = (user: string, password: string): boolean =>
  /^\d{2,5}(?:[?,;|)\\]|#.*=)/.test(password) || (/\.|^localhost$/.test(user) && /^\d{2,5}\W/.test(password));

function inUrls(text: string): Match[] {
  return [...text.matchAll(URL_LOGIN)].flatMap(({ 1: user = '', 2: rest = '', index }) => {
    const { password, host } = splitAtHost(rest);
    if (startsWithPort(user, password) || !isReal(user, password, host)) return [];
    return [{ kind: 'password in a URL', spans: [spanOf(index + `://${user}:`.length, password)] }];
  });
}

function inDriverLogins(text: string): Match[] {
  if (!/jdbc:oracle:|@tcp\(/.test(text)) return [];
  return DRIVER_LOGINS.flatMap((pattern) => [...text.matchAll(pattern)]).flatMap(
    ({ 1: user = '', 2: password = '', 3: host = '', index }) =>
      isReal(user, password, host)
        ? [{ kind: 'password in a connection string', spans: [spanOf(index + user.length + 1, password)] }]
        : [],
  );
}

function inParameters(text: string): Match[] {
  return [...text.matchAll(PARAMETER)].flatMap(({ 0: whole, 1: written = '', index }) => {
    const before =
      text
        .slice(Math.max(index - NEARBY, 0), index)
        .split(/[\n"'`]/)
        .at(-1) ?? '';
    const [after = ''] = text.slice(index, index + NEARBY).split(/[\n"'`]/, 1);
    const [, urlHost] = /:\/\/(?:[^\s/@]*@)?([\w.-]+)/.exec(before.split(/\s/).at(-1) ?? '') ?? [];
    const [, namedHost] = /\b(?:server|host|data source) ?= ?(?:tcp:)?([\w.-]+)/i.exec(before + after) ?? [];
    // The value may be the last thing in an element or in brackets.
    const password = written.replace(/<\/.*|[,)]+$/, '');
    // In code, `host=db.host, password=db.pass` are arguments.
    const isCode = !urlHost && /, $/.test(before);
    if (isCode || MEETING_HOST.test(urlHost ?? '') || !isReal('', password, urlHost ?? namedHost ?? '')) return [];
    const kind = urlHost ? 'password in a URL' : 'password in a connection string';
    return [{ kind, spans: [spanOf(index + whole.length - written.length, password)] }];
  });
}

export const passwords = (text: string): Match[] => [...inUrls(text), ...inDriverLogins(text), ...inParameters(text)];
