import { join } from 'node:path';
import { shortDigest } from '../system/digest.ts';
import { listFolder, readIfPresent } from '../system/files.ts';
import { type PlacedFinding, type Severity, severityRank } from './finding.ts';
import { SECRET_SCAN } from './outcome.ts';

/** `review waive` writes one file a waiver here, so that the waivers of two branches merge. */
export const WAIVER_FOLDER = '.reviewrc.waivers';
/** This one file may hold waivers too. */
export const WAIVER_FILE = '.reviewrc.waivers.yaml';

export const isWaiverFile = (path: string): boolean =>
  path === WAIVER_FILE || /^\.reviewrc\.waivers\/[^/]+\.ya?ml$/.test(path);

/** Shorter code, such as a lone brace, stands in too many places to match by containment. */
const TELLING_LENGTH = 12;
/** Models quote a little more or less from run to run. A whole function around a waived line is another finding. */
const SPARE_LINES = 3;

export interface Waiver {
  file: string;
  quote?: string;
  /** The mask of a value that the secret scan found, never the value. */
  secret?: string;
  /** Used for matching only when there is no code to quote. */
  description?: string;
  /** A more severe finding on the same code is a new one. */
  severity?: Severity;
  reason: string;
  /** The last day on which it holds, as YYYY-MM-DD. */
  until?: string;
  by?: string;
  date?: string;
}

export const squeeze = (code: string): string => code.replace(/\s+/g, ' ').trim();

/** In UTC, so that a laptop and CI agree. */
export const today = (now = new Date()): string => now.toISOString().slice(0, 10);

export const hasExpired = ({ until }: Waiver, day: string): boolean => until !== undefined && until < day;

/** A hash of what it waives, so that a new reason or date leaves it the same waiver. */
export const waiverHash = ({ file, quote, secret, description, severity }: Waiver): string =>
  shortDigest([file, quote, secret, description, severity]);

/** What identifies a finding in a waiver: its code, so that moved lines and new wording make no difference. */
export function waiverSubject({ reviewer, finding, place }: PlacedFinding): Omit<Waiver, 'reason'> {
  const about = { file: place.file, severity: finding.severity, description: finding.description };
  if (reviewer === SECRET_SCAN) return { ...about, secret: finding.quote };
  const code = (place.code ?? finding.quote)?.trim();
  // A line of only brackets says nothing of which finding is meant.
  return { ...about, quote: code && /[\p{L}\p{N}]/u.test(code) ? code : undefined };
}

/** Texts that look alike match, however they are spaced, and whether an accent is a character of its own or not. */
const asRead = (text = ''): string => squeeze(text).normalize();

export function covers(waiver: Waiver, placed: PlacedFinding): boolean {
  const subject = waiverSubject(placed);
  if (waiver.file !== subject.file) return false;
  if (waiver.severity && severityRank(placed.finding.severity) < severityRank(waiver.severity)) return false;
  if (waiver.secret || subject.secret) return waiver.secret === subject.secret;
  if (!waiver.quote) return asRead(waiver.description) === asRead(placed.finding.description);
  const [shorter = '', longer = ''] = [asRead(waiver.quote), asRead(subject.quote)].sort((a, b) => a.length - b.length);
  const spare = Math.abs(waiver.quote.split('\n').length - (subject.quote ?? '').split('\n').length);
  return shorter === longer || (shorter.length >= TELLING_LENGTH && spare <= SPARE_LINES && longer.includes(shorter));
}

/** The content of each file of waivers, by its path from the root. */
export type WaiverFiles = Map<string, Buffer>;

export function waiverFilesIn(root: string): WaiverFiles {
  const paths = [WAIVER_FILE, ...listFolder(join(root, WAIVER_FOLDER)).map((name) => `${WAIVER_FOLDER}/${name}`)];
  return new Map(
    paths.filter(isWaiverFile).flatMap((path) => {
      const content = readIfPresent(join(root, path));
      return content ? [[path, content]] : [];
    }),
  );
}
