// A file's identity and its text.
import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { basename } from 'node:path'
import { quote } from '../protocol/errors.ts'
import { flag } from './flags.ts'
import type { ImportOptions } from './options.ts'
import { refuse } from './reading.ts'

export interface Source {
  path: string
  name: string
  sha256: string
  size: number
  isZip: boolean
  encoding: string
  /** The start of the text, by which the format is recognised. */
  head: string
  text: () => AsyncIterable<string>
}

const CHUNK_BYTES = 256 * 1024

/** Hashes the file, and keeps its first chunk and the first one that is not UTF-8. */
async function survey(path: string): Promise<{ sha256: string; size: number; first: Buffer; foreign?: Buffer }> {
  const hash = createHash('sha256')
  const utf8 = new TextDecoder('utf-8', { fatal: true })
  let size = 0
  let first: Buffer | undefined
  let foreign: Buffer | undefined
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
    hash.update(chunk)
    size += chunk.length
    first ??= chunk
    try {
      if (!foreign) utf8.decode(chunk, { stream: true })
    } catch {
      foreign = chunk
    }
  }
  return { sha256: hash.digest('hex'), size, first: first ?? Buffer.alloc(0), foreign }
}

export async function openSource(
  path: string,
  options: Pick<ImportOptions, 'encoding' | 'onProgress'>,
): Promise<Source> {
  const [{ sha256, size, first, foreign }, { default: iconv }] = await Promise.all([survey(path), import('iconv-lite')])
  const isZip = first.toString('latin1', 0, 4) === 'PK\x03\x04'
  const encoding = options.encoding ?? ((foreign && !isZip && (await import('chardet')).detect(foreign)) || 'utf-8')
  if (!iconv.encodingExists(encoding)) {
    refuse(`the encoding ${quote(encoding)} is unknown: give ${flag('encoding')} a name such as utf-8 or windows-1252`)
  }
  const newDecoder = (): ReturnType<typeof iconv.getDecoder> => iconv.getDecoder(encoding)

  async function* text(): AsyncIterable<string> {
    const decoder = newDecoder()
    let bytesRead = 0
    // A run may still be appending: read only the bytes that were hashed.
    for await (const chunk of createReadStream(path, { end: Math.max(size - 1, 0) })) {
      yield decoder.write(chunk)
      bytesRead += chunk.length
      options.onProgress?.({ path, bytesRead, totalBytes: size })
    }
    yield decoder.end() ?? ''
  }
  return { path, name: basename(path), sha256, size, isZip, encoding, head: newDecoder().write(first), text }
}
