/** A config in which exactly these reviewers, defined on the spot, read every change. */
export const panelOf = (ids, more = '') =>
  `extends: [review:base]\nreviewers:\n${ids.map((id) => `  ${id}: {focus: Be ${id}.}\n`).join('')}rules: [{id: all, include: [${ids}]}]\n${more}`;

/** A source file of `count` different lines, with `edits` by line number. */
export const source = (count, edits = {}) =>
  Array.from(
    { length: count },
    (_, index) => `${edits[index + 1] ?? `const item${index + 1} = load(${index + 1});`}\n`,
  ).join('');

export const causes = ({ missing }) => Object.fromEntries(missing.map(({ reviewer, cause }) => [reviewer, cause]));
