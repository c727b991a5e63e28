import { isAbsolute } from 'node:path';
import type { LoadedPolicy, PolicyOptions } from './compile.ts';
import { Inputs } from './inputs.ts';
import { remembered } from './remembered.ts';

export const isPackPath = (spec: string): boolean => spec.startsWith('.') || isAbsolute(spec);

/** The working tree's policy. Only a plain load, as for a push, is remembered. */
export async function loadPolicy(options: PolicyOptions): Promise<LoadedPolicy> {
  const { root, store, env, requiredPacks = [], ...others } = options;
  const isPlain = store && requiredPacks.length === 0 && !Object.values(others).some(Boolean);
  async function load() {
    const { compilePolicy } = await import('./compile.ts');
    const { policy, waivers, ownFiles, notices, folders, inputs } = await compilePolicy(options);
    return { loaded: { policy, waivers, ownFiles, notices, folders }, log: inputs.log };
  }
  if (!isPlain) return (await load()).loaded;
  const loaded = await remembered({ store, path: root }, new Inputs(root, env), load);
  return { ...loaded, folders: loaded.folders && { ...loaded.folders, store } };
}
