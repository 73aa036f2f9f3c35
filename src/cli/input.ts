// Files that commands are given. `-` is standard input.
import { createReadStream, createWriteStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { reword } from '../importers/errors.ts'
import { openSource } from '../importers/files/source.ts'
import { IMPORT_LIMITS, mebibytes } from '../importers/limits.ts'
import { fail } from '../protocol/errors.ts'
import { scratchFolder } from './node/scratch.ts'

export const nameOf = (path: string): string => (path === '-' ? 'standard input' : path)

/** A path that can be read more than once. What comes through a pipe is put in a file first. */
export async function rereadable(path: string): Promise<string> {
  if (path !== '-') {
    const found = await stat(path).catch(() => fail('INVALID_FILE', `${path}: there is no such file`))
    if (found.isFile()) return path
    if (found.isDirectory()) fail('INVALID_FILE', `${path} is a folder: name a file`)
  }
  const copy = join(scratchFolder(), 'input')
  await pipeline(path === '-' ? process.stdin : createReadStream(path), createWriteStream(copy))
  return copy
}

/** For YAML, where the first line's indentation counts. */
export async function readUntrimmed(path: string): Promise<string> {
  const source = await openSource(await rereadable(path), {})
  if (source.size > IMPORT_LIMITS.jsonBytes) {
    fail('TOO_LARGE', `${nameOf(path)} is over the limit of ${mebibytes(IMPORT_LIMITS.jsonBytes)}: split it`)
  }
  return text(source.text())
}

export const readText = async (path: string): Promise<string> => (await readUntrimmed(path)).trim()

/** Starts any error's message with `place`, as `within` does for synchronous work. */
export const naming = <T>(place: string, work: Promise<T>): Promise<T> =>
  work.catch((error) => reword(error, (cause) => `${place}: ${cause}`))
