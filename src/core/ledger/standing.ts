import type { Finding } from '../findings/finding.ts';
import { type Fault, hasFault, isRewriteOf, isTakenBack, repeats } from './fault.ts';
import { editsOf, type Revision, type Work, workId } from './work.ts';

const MAX_EDITS = 2000;

/** A reviewer's word that a finding is mended. It holds for the tips that have the mend. */
export interface Resolution {
  /** The tip at which it was given, then the later ones that were seen to have the mend. */
  tips: string[];
  base: string;
  workId: string;
  /** The edits that the mend brought, and those that it took away. */
  gained: string[];
  lost: string[];
  removedTheCode: boolean;
}

/** A finding as the ledger keeps it. */
export interface KeptFinding {
  /** That of its entry in the report, so the findings of several reviewers may share one. */
  id: string;
  reviewer: string;
  /** Set if that reviewer is from the policy of a folder. */
  folder?: string;
  /** With its file and line as they are at `tip`. A rejection may come with none. */
  finding?: Finding;
  code?: string;
  summary: string;
  /** The reviewer's verdict, where that rested on this finding. */
  verdict?: 'REJECT' | 'CONCERNS';
  /** It blocked a push, or would have but for a waiver. Otherwise it only warned. */
  blocks: boolean;
  waivable: boolean;
  raisedAt: string;
  fault: Fault;
  /** The last tip that it was held against. */
  tip: string;
  /** What its reviewer has seen and upheld it for. Asking about these again would be a new throw of the dice. */
  upheld: { workId: string; state: string }[];
  /** The edits of the last of them, against which a mend is measured. */
  edits: string[];
  resolutions: Resolution[];
  /** A choice that closed it for every tip. */
  closedBy?: 'override' | 'trust' | 'refuted' | 'withdrawn';
}

/** A tip, the commit at which it left the default branch, and that branch's own tip. */
export interface Position {
  work: Work;
  tip: Revision;
  base: Revision;
  trunk?: Revision;
}

/** `on-trunk` means that the default branch has the fault already, so blocking this tip would protect nothing. */
export type Standing = 'applies' | 'on-trunk' | 'resolved' | 'unrelated';

/** How a kept finding bears on a tip. */
export function standingOf({ fault, resolutions, ...kept }: KeptFinding, position: Position): Standing {
  const { work, tip, base, trunk } = position;
  const isAmong = (revision: Revision) => fault.commits.some(({ oid }) => revision.contains(oid));
  const isInWork = isAmong(tip) || isRewriteOf(fault, work);
  if (!isInWork && !hasFault(fault, tip, { strictly: true })) return 'unrelated';
  if (resolutions.some((resolution) => hasMend(resolution, { fault, ...kept }, position))) return 'resolved';

  const wasMendedOnTrunk = isAmong(base) && !hasFault(fault, base) && !repeats(fault, work.files);
  if (!hasFault(fault, tip) && (wasMendedOnTrunk || isTakenBack(fault, work))) return 'unrelated';

  if (!trunk || !hasFault(fault, trunk, { strictly: true })) return 'applies';
  // The faulty lines may still be there beside a mend, such as a guard.
  const trunkHasMend = resolutions.some(({ tips }) => tips.some(trunk.contains));
  if (trunkHasMend && isInWork) return 'applies';
  return resolutions.length > 0 ? 'resolved' : 'on-trunk';
}

export function hasMend(
  resolution: Resolution,
  { fault, upheld }: Pick<KeptFinding, 'fault' | 'upheld'>,
  { work, tip, base }: Position,
): boolean {
  const { tips, gained, lost, removedTheCode } = resolution;
  if (removedTheCode && (hasFault(fault, tip) || repeats(fault, work.files))) return false;
  if (tips.some(base.contains)) return true;

  const id = workId(work);
  if (id !== resolution.workId && upheld.some((each) => each.workId === id)) return false;
  // With no edit to go by, the mend came with the base or with the reviewer's change of mind.
  if (gained.length + lost.length === 0) return tip.contains(resolution.base);

  const edits = editsOf(work);
  const has = (edit: string) => edits.has(edit);
  const isReverted = !gained.some(has) && lost.every(has);
  return tips.some(tip.contains) ? !isReverted : gained.every(has) && !lost.some(has);
}

export const keptEdits = (work: Work): string[] => [...editsOf(work)].slice(0, MAX_EDITS);

export function resolutionAt({ fault, edits: before }: KeptFinding, { work, tip }: Position): Resolution {
  const [then, now] = [new Set(before), editsOf(work)];
  return {
    tips: [work.tip],
    base: work.base,
    workId: workId(work),
    gained: [...now].filter((edit) => !then.has(edit)).slice(0, MAX_EDITS),
    lost: before.filter((edit) => !now.has(edit)),
    removedTheCode: !hasFault(fault, tip) && !repeats(fault, work.files),
  };
}

/** Later commits may reword a mend. Keeping up with them lets a rebase of all of them be recognised. */
export function carriedTo(resolution: Resolution, { work }: Position): Resolution {
  const edits = editsOf(work);
  return {
    ...resolution,
    tips: [...new Set([...resolution.tips, work.tip])],
    gained: resolution.gained.filter((edit) => edits.has(edit)),
  };
}
