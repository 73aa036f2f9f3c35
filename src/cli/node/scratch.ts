import { mkdtempSync, rmSync } from 'node:fs'
import { constants, tmpdir } from 'node:os'
import { join } from 'node:path'

let root: string | undefined

function makeRoot(): string {
  const folder = mkdtempSync(join(tmpdir(), 'vouchlog-'))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      // A command that listens for the signal itself stops in its own way.
      if (process.listenerCount(signal) === 1) process.exit(128 + constants.signals[signal])
    })
  }
  return folder
}

/** A private folder that goes when the process does, even by Ctrl-C or a closed pipe. */
export function scratchFolder(): string {
  root ??= makeRoot()
  return mkdtempSync(join(root, 'use-'))
}
