// Outside data (public vectors, real benchmark files) is read from a folder beside the checkout.
import { existsSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { describe } from 'vitest'

const folder = fileURLToPath(new URL('../../../shared/data/', import.meta.url))

export const sharedPath = (path) => folder + path
export const sharedJson = (path) => JSON.parse(readFileSync(sharedPath(path), 'utf8'))

/** A suite that needs that folder, and says so when it is skipped. */
export function describeShared(name, suite) {
  if (existsSync(folder)) describe(name, suite)
  else describe(name, (it) => it('needs outside data', ({ skip }) => skip('../shared/data is absent')))
}
