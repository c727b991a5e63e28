import { PLACEHOLDER, SHORTEST } from './match.ts';
import { isLikelyPassword } from './passwords.ts';

/** Tells whether a path names a file such as `.env`, `.env.local` or `prod.env`. Code such as `.env.d.ts` is not one. */
export const isEnvFile = (path: string): boolean =>
  // This is asked of every file in a commit, and the first test rules out nearly all of them quickly.
  /\.env/i.test(path) &&
  /(^|\/)\.env([._-][^/]*)?$|\.env(\.(local|example|sample|template|dist))?$/i.test(path) &&
  !/\.([cm]?[jt]sx?|py|rb|php|sh|md)$/i.test(path);

const isExample = (path: string): boolean => /(example|sample|template|\.tmpl|\.tpl|\.dist)[^/]*$/i.test(path);

/** This matches a line that sets a variable, even if commented out, but not the last row of a key that ends in `=`. */
const SETTING = /^([^\w=]*(?:export\s+)?([A-Z_][A-Z\d_]*|[A-Za-z_][\w.-]*(?!=+["']?\s*$))\s*=\s*)(.*)$/s;
const SECRET_NAME = /(PASSWORD|PASSWD|SECRET|TOKEN|KEY|(?<![A-Z])(PASS|PWD|CREDENTIAL))S?(?![A-Z])/;
/** These names say that the value is public, or is only about a secret, as its file or its id is. */
const HARMLESS_NAME = /PUBLI|SITE_?KEY|_(ID|NAME|FILE|PATH|DIR|UR[LI]|ENDPOINT|HEADER|PREFIX|TYPE|ARN|ALGORITHM)$/;
/** These values are no secrets: a number, a path, a URL, a vault reference, encrypted text, or words joined by signs. */
const NO_SECRET =
  /^\d+[a-z]{0,2}$|^[.~]*\/[a-z._-]+\/|^\w+:\/\/|^(encrypted:|ENC[[(])|\s|^(([A-Z]?[a-z]+|[A-Z]+|\d{1,4})[-_.:/]+)+([A-Z]?[a-z]+|[A-Z]+|\d{1,4})$|change_?(me|this)|dummy|fake|test|123456/;

/** Splits a line into what comes before its value, the value without its quotes, and what comes after. */
function split(line: string): { name: string; before: string; value: string; after: string } {
  const [, lead = '', name = '', rest = line] = SETTING.exec(line) ?? [];
  const [, quote = '', value = rest.trimEnd()] = /^(["'`])(.*)\1\s*$/s.exec(rest) ?? [];
  return { name, before: lead + quote, value, after: rest.slice(quote.length + value.length) };
}

/** Returns the value on this line of a `.env` file, if its name says that it is a secret and it looks like a real one. */
export function secretSetting(path: string, line: string): string | undefined {
  const { name, value } = split(line.replace(/\s#.*/, ''));
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, '_').toUpperCase();
  if (isExample(path) || !SECRET_NAME.test(words) || HARMLESS_NAME.test(words)) return undefined;
  const isReal = value.length >= SHORTEST && isLikelyPassword(value) && !NO_SECRET.test(value);
  return isReal && !PLACEHOLDER.test(value) ? value : undefined;
}

/**
 * Replaces every value in the text of a `.env` file. Names and comments stay.
 * A line that is neither a setting nor a comment is part of a value that spans lines.
 */
export const replaceValues = (text: string, replace: (value: string) => string): string =>
  text.replace(/^.+$/gm, (line) => {
    const { name, before, value, after } = split(line);
    const isComment = !name && /^\s*#/.test(line);
    return isComment || /^(\[masked:\w+\])?$/.test(value) ? line : before + replace(value) + after;
  });
