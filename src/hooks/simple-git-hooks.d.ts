declare module 'simple-git-hooks/simple-git-hooks.js' {
  export const PREPEND_SCRIPT: string;
}
