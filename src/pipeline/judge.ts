import type { PlacedFinding } from '../core/findings/finding.ts';
import { blockers, type Decision, decide } from '../core/findings/gate.ts';
import { pathReadings, place } from '../core/findings/grounding.ts';
import { findingsOf, type Outcome, SECRET_SCAN } from '../core/findings/outcome.ts';
import { applyWaivers, auditPunchList, buildPunchList, type Entry, type Waivers } from '../core/findings/punch-list.ts';
import { today } from '../core/findings/waivers.ts';
import { lockedReviewers } from '../core/selection/selection.ts';
import { readFiles } from '../git/objects.ts';
import { maskSecrets } from '../secrets/find.ts';
import { maskAll, secretFinding } from '../secrets/mask.ts';
import { decodeText } from '../system/encoding.ts';
import { addedWaivers } from './added-waivers.ts';
import { confirm } from './confirm.ts';
import { type Evaluation, whySkipped } from './evaluate.ts';
import type { Panel } from './panel.ts';
import type { Session } from './session.ts';

export interface Judgement {
  entries: Entry[];
  decision: Decision;
  auditFailure?: string;
}

/** Reviews to a punch list and a decision. `picked` is everyone who must be accounted for. */
export async function judge(
  session: Session,
  evaluation: Evaluation,
  outcomes: Outcome[],
  picked: string[],
  panel?: Panel,
): Promise<Judgement> {
  const list = buildPunchList(outcomes, await placeFindings(session, evaluation, outcomes));
  const auditFailure = auditPunchList(list, outcomes, picked);
  if (auditFailure) return { entries: [], decision: { status: 'REJECTED', triggers: [] }, auditFailure };

  const gate = (entries: Entry[]) => ({
    entries,
    decision: decide(session.policy.gate, {
      outcomes,
      entries,
      lockedReviewers: lockedReviewers(evaluation.selection),
      isUnclaimed: isUnclaimed(session, evaluation),
    }),
  });
  const first = gate(list.entries.length > 0 ? applyWaivers(list.entries, await waiversFor(session, evaluation)) : []);
  if (!session.policy.confirm || !panel) return first;
  const contested = blockers(first.decision).flatMap(({ about, waivable, entries }) =>
    about !== 'secret' && waivable ? entries : [],
  );
  return gate(
    await Promise.all(
      first.entries.map((entry) => (contested.includes(entry.id) ? confirm(session, evaluation, panel, entry) : entry)),
    ),
  );
}

const isUnclaimed = (session: Session, evaluation: Evaluation): boolean =>
  !whySkipped(session, evaluation) &&
  evaluation.reviewable.length > 0 &&
  evaluation.selection.choices.every(({ steps }) => steps.length === 0);

async function placeFindings(
  { repository }: Session,
  { change }: Evaluation,
  outcomes: Outcome[],
): Promise<PlacedFinding[]> {
  const findings = outcomes.flatMap((outcome) =>
    findingsOf(outcome).map((finding) => ({ reviewer: outcome.reviewer, finding })),
  );
  const named = findings.flatMap(({ finding }) => pathReadings(finding.file));
  const renamed = change.files.filter(({ oldPath }) => named.includes(oldPath)).map(({ path }) => path);
  const blobs = await readFiles(repository.git, change.range.tip, [...named, ...renamed]);
  const texts = new Map([...blobs].map(([path, blob]) => [path, maskAll(decodeText(blob), change.masked)]));
  const ground = {
    changed: new Map(change.files.map((file) => [file.path, file])),
    read: (path: string) => texts.get(path),
  };
  const placed = findings.map(({ reviewer, finding }): PlacedFinding => {
    const found = place(finding, ground);
    // A secret that a later commit removed is rightly not in the pushed one.
    return {
      reviewer,
      finding,
      place: reviewer === SECRET_SCAN && found.doubt ? { file: finding.file, line: finding.line } : found,
    };
  });
  // The code shown may lie outside the diff, where the scan has not been.
  const places = await maskSecrets(placed.map((each) => each.place));
  return placed.map((each, index) => ({ ...each, place: places[index] ?? each.place }));
}

async function waiversFor(session: Session, { change }: Evaluation): Promise<Waivers> {
  const { waivers, options } = session;
  const reason = options.secretOverride && `overridden for this push: ${options.secretOverride}`;
  const forOnce = reason
    ? change.secrets.map(secretFinding).map(({ file, quote }) => ({ file, secret: quote, reason }))
    : [];
  if (!options.policyFrom) return { accepted: [...waivers, ...forOnce], proposed: [], today: today() };
  const added = await addedWaivers(session, change);
  return options.acceptWaivers
    ? { accepted: [...waivers, ...added], proposed: [], today: today() }
    : { accepted: waivers, proposed: added, today: today() };
}
