// Reads parts of callers' and providers' JSON. A part of the wrong type reads as empty.
import { isObject } from '../../protocol/is-object.ts'

/** Outside JSON, of which only a few members are read. */
// biome-ignore lint/suspicious/noExplicitAny: a schema would have to list every provider's variations
export type Json = any

export const listOf = (value: Json): Json[] => (Array.isArray(value) ? value : [])
export const textOf = (value: Json): string => (typeof value === 'string' ? value : '')
export const countOf = (value: Json): number => (Number.isSafeInteger(value) && value > 0 ? value : 0)
export const idsOf = (values: Json[]): string[] => values.map(textOf).filter(Boolean)

export function objectIn(text: string): Json {
  try {
    const value = JSON.parse(text)
    return isObject(value) ? value : undefined
  } catch {
    return undefined
  }
}
