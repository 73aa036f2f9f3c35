import { expect } from 'vitest'
import { pages } from '../../src/client/index.ts'
import { commandLine } from '../support/cli.ts'

export async function wholeLog(admin) {
  const entries = []
  for await (const page of pages(admin.history, { limit: 1000, proofs: false })) entries.push(...page.entries)
  return entries
}

export async function expectAuditToPass(url, apiKey, cli = commandLine()) {
  const { code, stderr } = await cli.run(['audit'], { env: { VOUCHLOG_URL: url, VOUCHLOG_API_KEY: apiKey } })
  expect(code, stderr).toBe(0)
}

/** A small seeded generator, so that a failing run can be repeated. */
export function seeded(seed) {
  let state = seed
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return state / 2 ** 32
  }
}
