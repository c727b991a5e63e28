import type { Repository } from '../git/repository.ts';
import { type HashedSpan, hashSpans, type Span } from './change.ts';
import { Claims } from './matching.ts';
import { faultOf, isVouched, type Requirements, type Unvouched, type Vouched, verdictsIn } from './requirements.ts';
import { type CheckedReceipt, checkReceipts } from './signers.ts';
import { type ChangeHashes, mayBeAbout, type Receipt, UNREADABLE } from './statement.ts';
import type { ReceiptFile, ReceiptStore } from './store.ts';

/** Anyone who may push can add files with a change's name, and each may cost a check of its signature. */
const MAX_OPENED = 400;

/** What the receipts say of each picked reviewer, or why none counts. */
export type Found = { verdicts: (Vouched | Unvouched)[] } | { miss: string };

export const NONE = 'there is none for this change';

/** Looks among the fetched receipts for those that may stand in for a review of `span`. */
export async function findVerdicts(
  repository: Repository,
  store: ReceiptStore,
  span: Span,
  signers: string,
  required: Requirements,
): Promise<Found> {
  const [files, hashed] = await Promise.all([store.list(), hashSpans(repository.git, repository.emptyTree, [span])]);
  const [change] = hashed as [HashedSpan];
  if (!files.some(({ path }) => mayBeAbout(path, change))) return { miss: NONE };
  const claims = new Claims(await checkReceipts(repository, await openAbout(store, files, change), signers));
  const [onChange = []] = await claims.on(store.git, [change]);
  if (onChange.length === 0) {
    const near = claims.all.find(({ edits }) => edits === change.edits);
    const otherCode = 'it is for the same lines in other code, or on a base that this clone lacks';
    return { miss: near ? (near.receipt.fault ?? otherCode) : UNREADABLE };
  }

  const fault = (receipt: CheckedReceipt) => faultOf(receipt, required);
  const count = (verdicts: (Vouched | Unvouched)[]) => verdicts.filter(isVouched).length;
  const [verdicts] = onChange
    .map((claim) => claims.cover([claim], (receipt) => !fault(receipt)))
    .flatMap((receipts) => (receipts ? [verdictsIn(receipts, required)] : []))
    .sort((a, b) => count(b) - count(a));
  return verdicts ? { verdicts } : { miss: claims.whyNotCovered(onChange, fault) };
}

/** The receipts for a change, and for each earlier state of its branch that they rest on. */
async function openAbout(store: ReceiptStore, files: readonly ReceiptFile[], change: ChangeHashes): Promise<Receipt[]> {
  const opened = new Set<ReceiptFile>();
  const receipts: Receipt[] = [];
  for (let wanted = [change]; wanted.length > 0; ) {
    const next = files
      .filter((file) => !opened.has(file) && wanted.some((each) => mayBeAbout(file.path, each)))
      .slice(0, MAX_OPENED - opened.size);
    for (const file of next) opened.add(file);
    const read = await store.read(next);
    receipts.push(...read);
    wanted = read.flatMap(({ statement }) => statement.branch?.after ?? []);
  }
  return receipts;
}
