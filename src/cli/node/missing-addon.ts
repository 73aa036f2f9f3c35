import { ldpError } from '../../protocol/errors.ts'

/** better-sqlite3 gets its binary from an install script, which npm can be set to skip, and for one version of Node. */
export function explainMissingAddon(error: unknown): unknown {
  if (!(error instanceof Error && /Could not locate the bindings file|NODE_MODULE_VERSION/.test(error.message)))
    return error
  return ldpError(
    'UNAVAILABLE',
    'better-sqlite3 is not built for this Node: its install script was skipped, or Node has changed. ' +
      'In the project, run `npm rebuild better-sqlite3 --ignore-scripts=false` (on npm 11, `npm approve-scripts better-sqlite3` first). ' +
      'For a global install, add -g (and on npm 11, --allow-scripts=better-sqlite3)',
  )
}
