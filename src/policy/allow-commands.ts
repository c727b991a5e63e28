import type { LoadedPolicy } from './compile.ts';

/** Applies `--allow-command`. An unknown id is only a notice, so that a pack which drops a command stops no repository. */
export function allowCommands(loaded: LoadedPolicy, names: readonly string[]): LoadedPolicy {
  const { policy, notices } = loaded;
  const ids = names.map((name) => name.toLowerCase());
  const reviewers = policy.reviewers.map((each) =>
    each.command && ids.includes(each.id) ? { ...each, command: { ...each.command, allowed: true } } : each,
  );
  const unknown = ids.filter((id) => !reviewers.some((each) => each.command && each.id === id));
  return {
    ...loaded,
    policy: { ...policy, reviewers },
    notices: [...notices, ...unknown.map((id) => `--allow-command names "${id}", which is no command reviewer here.`)],
  };
}
