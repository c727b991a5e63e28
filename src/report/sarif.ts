import { blockingEntries } from '../core/findings/gate.ts';
import { type Entry, isLifted, isSecret, reviewersOf } from '../core/findings/punch-list.ts';
import { squeeze, waiverSubject } from '../core/findings/waivers.ts';
import type { Run } from '../core/run.ts';
import { digest } from '../core/text/digest.ts';
import { entryMessage } from './github.ts';
import { printable } from './layout.ts';
import { missingLines, missingOf } from './missing.ts';
import { auditNote, blockerLines, nobodyReadNote, passageNote, summaryLine } from './phrases.ts';

const LEVELS = { CRITICAL: 'error', HIGH: 'warning', MEDIUM: 'note' };

/** In a SARIF message, brackets make a link and braces a placeholder. */
const message = (text: string) => ({
  text: printable(text)
    .replace(/[\\[\]]/g, '\\$&')
    .replace(/[{}]/g, '$&$&'),
});

// A rule is part of an alert's identity, so it cannot name the reviewer: another may report the same defect next time.
const RULES = [
  { id: 'review/finding', shortDescription: { text: 'A finding of the stakeholder review' } },
  { id: 'review/secret', shortDescription: { text: 'A possible secret' } },
];

// Going through a Buffer mends a lone surrogate, on which encodeURIComponent would throw.
const toUri = (path: string) =>
  Buffer.from(path)
    .toString()
    .split('/')
    .filter((part) => !/^\.{0,2}$/.test(part))
    .map(encodeURIComponent)
    .join('/') || '.';

/** Of the file and the first line of the code, so that they outlast moved lines, new wording and a longer quote. */
function fingerprints(entries: readonly Entry[]): Map<Entry, string> {
  const seen = new Map<string, number>();
  // Like lines are numbered down the file, as severities may differ from run to run.
  const downward = entries.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0));
  return new Map(
    downward.map((entry) => {
      const subject = entry.findings[0] && waiverSubject(entry.findings[0]);
      const text = subject?.secret ?? subject?.quote?.split('\n')[0] ?? '';
      const hash = digest([entry.file, squeeze(text)]).slice(0, 32);
      seen.set(hash, (seen.get(hash) ?? 0) + 1);
      return [entry, `${hash}:${seen.get(hash)}`];
    }),
  );
}

export function runSarif(run: Run, version: string) {
  const prints = fingerprints(run.entries);
  const blocking = blockingEntries(run.decision, run.entries);
  const results = run.entries.map((entry) => ({
    ruleId: isSecret(entry) ? 'review/secret' : 'review/finding',
    level: LEVELS[entry.severity],
    message: message(entryMessage(entry)),
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: toUri(entry.file), uriBaseId: '%SRCROOT%' },
          region: { startLine: entry.line ?? 1 },
        },
      },
    ],
    partialFingerprints: { 'reviewedCode/v1': prints.get(entry) },
    suppressions:
      isLifted(entry) && !blocking.includes(entry)
        ? [
            {
              kind: 'external',
              status: 'accepted',
              justification: entry.waiver?.state === 'active' ? entry.waiver.reason : entry.confirmation?.reason,
            },
          ]
        : undefined,
    properties: { id: entry.id, severity: entry.severity, reviewers: reviewersOf(entry) },
  }));
  const notifications = (level: string, texts: string[]) => texts.map((text) => ({ level, message: message(text) }));
  const notes = [run.skipped, nobodyReadNote(run), passageNote(run), ...run.notices].filter(
    (text) => text !== undefined,
  );
  const errors = [...missingLines(run), ...blockerLines(run), auditNote(run)].filter((text) => text !== undefined);
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'stakeholder-review', version, rules: RULES } },
        // An empty list of results must not read as a clean bill when nobody looked.
        invocations: [
          {
            executionSuccessful: missingOf(run).length === 0 && !run.auditFailure,
            toolExecutionNotifications: [...notifications('error', errors), ...notifications('note', notes)],
          },
        ],
        results,
        properties: { slug: run.slug, review_status: run.decision.status, summary: summaryLine(run) },
      },
    ],
  };
}
