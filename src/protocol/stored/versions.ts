// Recognises what only a later release could have logged. This release must stop at such an entry, since going on would
// give wrong answers or call a sound log forged.

import { fail, LdpError, quote } from '../errors.ts'
import { ENTRY_VERSION, Entry } from './entries.ts'
import { DEFAULT_POLICY } from './policy.ts'

const SHAPES = new Map<string, object>(Entry.options.map(({ shape }) => [shape.kind.value, shape]))

function failUnknown(what: string): never {
  fail('UPGRADE_REQUIRED', `the log has ${what}, which this version of Vouchlog does not know: upgrade Vouchlog`)
}

export const isUpgradeRequired = (error: unknown): error is LdpError =>
  error instanceof LdpError && error.code === 'UPGRADE_REQUIRED'

export function requireKnownRule(rule: unknown): void {
  if (Number.isInteger(rule) && (rule as number) > DEFAULT_POLICY.rule) failUnknown(`ranking rule ${rule}`)
}

/** Takes any JSON. What no release could have written is left for the entry's schema to refuse. */
export function requireKnownEntry(entry: unknown): void {
  const { v, kind, policy } = (entry ?? {}) as { v?: unknown; kind?: unknown; policy?: { rule?: unknown } }
  if (Number.isInteger(v) && (v as number) > ENTRY_VERSION) failUnknown(`an entry of version ${v}`)
  if (typeof kind !== 'string') return
  const shape = SHAPES.get(kind) ?? failUnknown(`an entry of kind ${quote(kind)}`)
  if ('policy' in shape) requireKnownRule(policy?.rule)
}
