import { digest } from '../system/digest.ts';
import { groupBy } from '../system/group-by.ts';
import { compareText } from '../system/words.ts';
import {
  CONFIDENCES,
  type Confidence,
  confidenceOf,
  type Finding,
  type Place,
  type PlacedFinding,
  type Severity,
  severityRank,
} from './finding.ts';
import { mergeFindings } from './merge-findings.ts';
import { findingsOf, type Outcome, SECRET_SCAN } from './outcome.ts';
import type { Strength } from './strength.ts';
import { covers, hasExpired, squeeze, type Waiver, waiverSubject } from './waivers.ts';

/** One defect in a report, with the findings of all reviewers who raised it. */
export interface Entry extends Place {
  id: string;
  severity: Severity;
  /** The first is the one whose place the entry shows. */
  findings: PlacedFinding[];
  /** Only advisory reviewers raised it. */
  advisory?: boolean;
  /** `proposed` is a waiver that the change under review adds, and that was not accepted. */
  waiver?: Waiver & { state: 'active' | 'expired' | 'proposed' };
  confirmation?: { result: 'confirmed' | 'refuted' | 'failed'; reason: string; answeredBy?: Strength };
  /** The reason with which an earlier push of this work went past it. */
  overridden?: string;
}

export const reviewersOf = ({ findings }: Entry): string[] => [...new Set(findings.map(({ reviewer }) => reviewer))];
export const isSecret = ({ findings }: Pick<Entry, 'findings'>): boolean => findings[0]?.reviewer === SECRET_SCAN;
export const isEarlier = ({ findings }: Entry): boolean => findings.every(({ finding }) => finding.earlier);
/** It was waived, refuted or overridden, so only a rule with `waivable: false` still counts it. */
export const isLifted = ({ waiver, confirmation, overridden }: Entry): boolean =>
  waiver?.state === 'active' || confirmation?.result === 'refuted' || overridden !== undefined;

/** That of its surest finding. */
export const confidenceIn = ({ findings }: Entry): Confidence =>
  CONFIDENCES.find((level) => findings.some(({ finding }) => confidenceOf(finding) === level)) ?? 'traced';

export const isOnlyQuestion = (entry: Entry): boolean => confidenceIn(entry) === 'possible';

export function entryId(lead: PlacedFinding): string {
  const { file, quote, secret, description } = waiverSubject(lead);
  return digest([file, squeeze(secret ?? quote ?? ''), description]).slice(0, 8);
}

/** One entry for each defect, worst first. */
export function buildEntries(outcomes: readonly Outcome[], placed: readonly PlacedFinding[]): Entry[] {
  const fromScan = ({ reviewer }: PlacedFinding) => reviewer === SECRET_SCAN;
  const advisers = new Set(outcomes.filter(({ advisory }) => advisory).map(({ reviewer }) => reviewer));
  const isAdvice = ({ reviewer }: PlacedFinding) => advisers.has(reviewer);
  const groups = [
    ...placed.filter(fromScan).map((each) => [each]),
    ...mergeFindings(placed.filter((each) => !fromScan(each) && !isAdvice(each))),
    // Kept apart, or advice could raise the severity of an entry that counts, or join two of them.
    ...mergeFindings(placed.filter(isAdvice)),
  ];
  const entries = groups.flatMap((group): Entry[] => {
    const findings = group.toSorted(
      (a, b) =>
        severityRank(a.finding.severity) - severityRank(b.finding.severity) ||
        Number(!a.place.code) - Number(!b.place.code),
    );
    const [lead] = findings;
    if (!lead) return [];
    const id = findings.find(({ finding }) => finding.id)?.finding.id ?? entryId(lead);
    return [{ id, severity: lead.finding.severity, ...lead.place, findings, advisory: isAdvice(lead) || undefined }];
  });
  entries.sort(
    (a, b) =>
      Number(!!a.advisory) - Number(!!b.advisory) ||
      Number(isOnlyQuestion(a)) - Number(isOnlyQuestion(b)) ||
      severityRank(a.severity) - severityRank(b.severity) ||
      reviewersOf(b).length - reviewersOf(a).length ||
      compareText(a.file, b.file) ||
      (a.line ?? 0) - (b.line ?? 0) ||
      compareText(a.id, b.id),
  );
  // An id that the ledger already uses goes to its own finding first, and never to another by the same reviewer.
  const kept = new Set(placed.map(({ reviewer, finding }) => `${reviewer} ${finding.id}`));
  const isAnothers = ({ id, findings }: Entry) =>
    findings.some(({ reviewer, finding }) => !finding.id && kept.has(`${reviewer} ${id}`));
  const taken = new Set<string>();
  const isKept = ({ findings }: Entry) => findings.some(({ finding }) => finding.id);
  for (const entry of [...entries.filter(isKept), ...entries.filter((each) => !isKept(each))]) {
    while (taken.has(entry.id) || isAnothers(entry)) entry.id = digest(entry.id).slice(0, 8);
    taken.add(entry.id);
  }
  return entries;
}

export interface Waivers {
  accepted: readonly Waiver[];
  proposed: readonly Waiver[];
  today: string;
}

/** A waiver must reach the entry's most severe findings: one for a minor remark beside them is not enough. */
export const isCoveredBy = (waiver: Waiver, { findings, severity }: Entry): boolean =>
  findings.some((placed) => placed.finding.severity === severity && covers(waiver, placed));

/** A file may have thousands of secrets with a waiver each, so those are looked up by their mask. */
function waiverFinder(waivers: readonly Waiver[]): (entry: Entry) => Waiver[] {
  const bySecret = groupBy(waivers, ({ secret = '' }) => secret);
  return (entry) => {
    const candidates = bySecret.get((isSecret(entry) && entry.findings[0]?.finding.quote) || '') ?? [];
    return candidates.filter((waiver) => isCoveredBy(waiver, entry));
  };
}

export function applyWaivers(entries: readonly Entry[], { accepted, proposed, today }: Waivers): Entry[] {
  const [acceptedFor, proposedFor] = [waiverFinder(accepted), waiverFinder(proposed)];
  return entries.map((entry) => {
    const candidates = [
      ...acceptedFor(entry).map((waiver) => ({
        ...waiver,
        state: hasExpired(waiver, today) ? ('expired' as const) : ('active' as const),
      })),
      ...proposedFor(entry).map((waiver) => ({ ...waiver, state: 'proposed' as const })),
    ];
    const waiver = candidates.find(({ state }) => state === 'active') ?? candidates.at(-1);
    return waiver ? { ...entry, waiver } : entry;
  });
}

/** The entries of findings that are taken at their word, with no commit to check them against. */
export function entriesAsGiven(
  outcomes: readonly Outcome[],
  codeOf?: (finding: Finding) => string | undefined,
): Entry[] {
  const placed = outcomes.flatMap((outcome) =>
    findingsOf(outcome).map((finding) => ({
      reviewer: outcome.reviewer,
      finding,
      place: { file: finding.file, line: finding.line, code: codeOf?.(finding) },
    })),
  );
  return buildEntries(outcomes, placed);
}
