// Apart from the rest, so that a push can tell whether receipts concern it without loading them.

export const SIGNERS_FILE = '.reviewrc.signers';

/** Among the notes, because git hosts accept those from anyone who may push. */
export const RECEIPT_REFS = 'refs/notes/review/';
