import type { HookLocation } from '../location.ts';
import { findLefthook } from './lefthook.ts';
import type { Manager } from './manager.ts';
import { findSimpleGitHooks } from './simple-git-hooks.ts';

/** Where husky is set up, git runs no other manager's hooks. */
export const findManager = ({ root, huskyFolder }: HookLocation): Manager | undefined =>
  huskyFolder ? undefined : (findLefthook(root) ?? findSimpleGitHooks(root));
