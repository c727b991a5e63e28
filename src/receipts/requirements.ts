import type { CheckedReceipt } from './signers.ts';
import type { Model, StatedVerdict } from './statement.ts';

// Weakest first. Other names have no known order, so they have to be equal.
const MODELS = ['haiku', 'sonnet', 'opus'];
const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];

/** What a review here and now would be. A receipt stands in for it only if it was no less. */
export interface Requirements {
  policy: string;
  /** Of every reviewer that is a model, picked or not. */
  models: Map<string, Model>;
  /** Who would give a second opinion. */
  refuter: Model;
  /** The hashes of the waivers that hold. */
  waivers: string[];
  alsoRead?: string;
  /** The reviewers whose verdicts are needed. */
  picked: {
    id: string;
    instructions: string;
    /** It was picked for the change as a whole, so it has to have read every push of it. */
    readsAll: boolean;
  }[];
}

const reaches = (order: string[], given: string, wanted: string) =>
  given === wanted || (order.includes(wanted) && order.indexOf(given) > order.indexOf(wanted));

const isAsStrong = (given: Model, wanted: Model): boolean =>
  reaches(MODELS, given.model, wanted.model) && reaches(EFFORTS, given.effort, wanted.effort);

const weakerModel = (who: string, given: Model, wanted: Model): string =>
  `${who} ran on ${given.model} at ${given.effort} effort, not on ${wanted.model} at ${wanted.effort}`;

/** Why a receipt for the right change saves nothing, if that is so. */
export function faultOf({ fault, statement }: CheckedReceipt, required: Requirements): string | undefined {
  const { override, shortfall, policy, reviewers, refutedBy, waivers, alsoRead } = statement;
  if (fault) return fault;
  if (override !== undefined) return 'the gate was overridden';
  if (shortfall !== undefined) return shortfall;
  if (policy !== required.policy) return 'it was reviewed under another policy';
  for (const given of reviewers) {
    const wanted = required.models.get(given.id);
    if (wanted && !isAsStrong(given, wanted)) return weakerModel(given.id, given, wanted);
  }
  if (refutedBy && !isAsStrong(refutedBy, required.refuter))
    return weakerModel('the second opinion', refutedBy, required.refuter);
  if (!waivers.every((waiver) => required.waivers.includes(waiver)))
    return 'it rests on a waiver that does not hold here';
  if (required.alsoRead && alsoRead !== required.alsoRead) return 'it left out files that have to be read here';
  return undefined;
}

export interface Vouched extends Pick<StatedVerdict, 'id' | 'verdict' | 'counts'> {
  signer: string;
}

/** The picked reviewers' verdicts in receipts that cover a change, the last push first. */
export function verdictsIn(receipts: readonly CheckedReceipt[], { picked }: Requirements): Vouched[] {
  const found = picked.flatMap(({ id, instructions, readsAll }): Vouched[] => {
    const pushes = receipts.map(({ statement, signer = '' }) => ({
      signer,
      hadCode: statement.hadCode,
      said: statement.reviewers.find((each) => each.id === id),
    }));
    const isFit = pushes.every(({ said, hadCode }) =>
      said ? said.instructions === instructions : !(readsAll && hadCode),
    );
    const { said, signer } =
      pushes.find((push) => push.said && push.said.verdict !== 'SKIP') ?? pushes.find((push) => push.said) ?? {};
    if (!isFit || !said || signer === undefined) return [];
    return [{ id, signer, counts: said.counts, verdict: said.lifted ? 'APPROVE' : said.verdict }];
  });
  // A receipt carries no findings, so the gate could not add them to those of a reviewer who is still to be asked.
  const isClean = ({ counts }: Vouched) => Object.values(counts).every((count) => count === 0);
  return found.length === picked.length ? found : found.filter(isClean);
}
