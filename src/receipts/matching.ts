import type { HashedSpan, Span } from './change.ts';
import { type CheckedReceipt, isSigned } from './signers.ts';
import { type ChangeHashes, type StatedChange, statedChanges } from './statement.ts';

/** A receipt's word on one change. It holds only if each state of the branch in `after` has a receipt too. */
export interface Claim extends StatedChange {
  receipt: CheckedReceipt;
  after: ChangeHashes[];
}

export function groupBy<T>(items: readonly T[], keysOf: (item: T) => string | string[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    for (const key of [keysOf(item)].flat()) {
      if (groups.has(key)) groups.get(key)?.push(item);
      else groups.set(key, [item]);
    }
  }
  return groups;
}

/** Receipts, by the changes that they are about. */
export class Claims {
  /** Newest first. */
  readonly all: Claim[];
  private readonly byEdits: Map<string, Claim[]>;
  private readonly byFiles: Map<string, Claim[]>;

  constructor(receipts: readonly CheckedReceipt[]) {
    this.all = receipts
      .toSorted((a, b) => Date.parse(b.statement.time) - Date.parse(a.statement.time))
      .flatMap((receipt) => statedChanges(receipt.statement).map((change) => ({ ...change, receipt })));
    this.byEdits = groupBy(this.all, ({ edits }) => edits);
    this.byFiles = groupBy(this.all, ({ files }) => files);
  }

  /**
   * The claims on this very change. Where others have edited its files since, it is moved back to the base that was
   * reviewed, and has to give the tree that was reviewed. The same lines in a place that only looks alike do not.
   */
  async on(span: HashedSpan, move: (span: Span, onto: string) => Promise<string | undefined>): Promise<Claim[]> {
    const found: Claim[] = [];
    for (const claim of this.byEdits.get(span.edits) ?? []) {
      const { signer, statement } = claim.receipt;
      if (claim.files === span.files || (signer && (await move(span, claim.base)) === statement.tree))
        found.push(claim);
    }
    return found;
  }

  /** Acceptable receipts that between them cover a change, the last push first. */
  cover(claims: readonly Claim[], accepts: (receipt: CheckedReceipt) => boolean): CheckedReceipt[] | undefined {
    const covered = new Map<string, CheckedReceipt[] | undefined>();
    const coverEarlier = ({ files }: ChangeHashes) => {
      if (!covered.has(files)) {
        // Noted first, so that receipts which rest on each other cover nothing.
        covered.set(files, undefined);
        covered.set(files, coverByAny(this.byFiles.get(files) ?? []));
      }
      return covered.get(files);
    };
    function coverByAny(candidates: readonly Claim[]): CheckedReceipt[] | undefined {
      for (const { receipt, after } of candidates.toSorted((a, b) => a.after.length - b.after.length)) {
        if (!accepts(receipt)) continue;
        const earlier = after.map(coverEarlier);
        if (earlier.every((each) => each !== undefined)) return [...new Set([receipt, ...earlier.flat()])];
      }
      return undefined;
    }
    return coverByAny(claims);
  }

  /** Why `cover` found nothing. */
  whyNotCovered(claims: readonly Claim[], faultOf: (receipt: CheckedReceipt) => string | undefined): string {
    const whole = claims.filter(({ after }) => after.length === 0);
    const nearest = whole.length > 0 ? whole : claims;
    const receipts = this.cover(nearest, isSigned) ?? nearest.map(({ receipt }) => receipt);
    return receipts.map(faultOf).find(Boolean) ?? 'a push of its branch has no valid receipt';
  }
}
