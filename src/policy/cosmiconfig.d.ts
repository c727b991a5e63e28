import type { CosmiconfigResult, OptionsSync } from 'cosmiconfig';

// The package leaves this class out of its types, which is why its version is pinned.
declare module 'cosmiconfig/dist/ExplorerSync.js' {
  export class ExplorerSync {
    constructor(options: Omit<OptionsSync, 'mergeImportArrays' | 'mergeSearchPlaces'> & { moduleName: string });
    search(from: string): CosmiconfigResult;
  }
}
