import { existsSync } from 'node:fs'
import { Option } from 'commander'

export const logKeyOption = (purpose: string): Option =>
  new Option('--log-key <key>', `${purpose}: the log's verifier key, or a file that holds it`)

/** A key is `name+id+base64`, which no sensible file is called. */
export async function readLogKey(given: string | undefined): Promise<string | undefined> {
  if (given === undefined || (given.includes('+') && !existsSync(given))) return given
  return (await import('../../input.ts')).readText(given)
}

/** Each of `given` is a verifier key, or a file with one on each line. */
export async function readKeys(given: string[]): Promise<string[]> {
  const texts = await Promise.all(given.map(readLogKey))
  return texts.flatMap((text = '') => text.split(/\s+/))
}
