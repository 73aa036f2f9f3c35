import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { readResults } from '../../src/importers/index.ts'
import { scratchFolder } from '../support/registry.ts'

/** Writes each file (text, bytes or JSON) into a new folder. */
export function folderOf(files) {
  const folder = scratchFolder()
  for (const [name, content] of Object.entries(files)) {
    const raw = typeof content === 'string' || content instanceof Uint8Array
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), raw ? content : JSON.stringify(content, null, 1))
  }
  return folder
}

export const read = (path, options = {}) => readResults([path], { skill: 'repair', ...options })

export const reader = (name) => (content, options) => read(join(folderOf({ [name]: content }), name), options)

export const figures = ({ claims }) =>
  claims.map((claim) => [claim.delegate_id, claim.benchmark, claim.quality_score, claim.sample_size])

export async function refusal(reading) {
  const error = await reading.then(figures, (thrown) => thrown)
  expect(error).toMatchObject({ name: 'LdpError', code: 'INVALID_FILE' })
  return error.message
}

export const fixture = (name) => join('test/fixtures/imports', name)
