/** Most severe first. */
export const SEVERITIES = ['CRITICAL', 'HIGH', 'MEDIUM'] as const;
export type Severity = (typeof SEVERITIES)[number];

export const severityRank = (severity: Severity): number => SEVERITIES.indexOf(severity);

export const highestSeverity = (findings: readonly { severity: Severity }[]): Severity | undefined =>
  SEVERITIES.find((severity) => findings.some((finding) => finding.severity === severity));

/** As the reviewer gave it. Its words and severity are never altered. */
export interface Finding {
  severity: Severity;
  file: string;
  line: number | null;
  description: string;
  recommendation: string;
  rule?: string;
  quote?: string;
  /** Set once the ledger has it, so that its id stays the same when its code is edited or moved. */
  id?: string;
  /** It only warned in an earlier push. It is listed, and does not count at the gate. */
  earlier?: boolean;
}

export const counts = ({ earlier }: Finding): boolean => !earlier;

export type Doubt = 'no-such-file' | 'no-such-quote' | 'no-such-line' | 'outside-change' | 'removed-code';

/** Where a finding really is, once checked against the pushed commit. */
export interface Place {
  file: string;
  line: number | null;
  /** The whole lines that the finding points at. */
  code?: string;
  doubt?: Doubt;
}

export interface PlacedFinding {
  reviewer: string;
  finding: Finding;
  place: Place;
}
