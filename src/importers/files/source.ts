// A file's identity and its text.
import { createHash } from 'node:crypto'
import { createReadStream, readFileSync, statSync } from 'node:fs'
import { basename } from 'node:path'
import { pipeline } from 'node:stream'
import iconv from 'iconv-lite'
import { quote } from '../../protocol/errors.ts'
import { refuse } from '../errors.ts'
import { flag } from '../options/flags.ts'
import type { ImportOptions } from '../options/settings.ts'

export interface Source {
  path: string
  name: string
  sha256: string
  size: number
  isZip: boolean
  isParquet: boolean
  encoding: string
  /** The start of the text, by which the format is recognised. */
  head: string
  text: () => AsyncIterable<string>
}

const CHUNK_BYTES = 256 * 1024

/** Hashes the file, and keeps its first chunk and the first one that is not UTF-8. */
async function scan(path: string): Promise<{ sha256: string; size: number; first: Buffer; notUtf8?: Buffer }> {
  const hash = createHash('sha256')
  const utf8 = new TextDecoder('utf-8', { fatal: true })
  let size = 0
  let first: Buffer | undefined
  let notUtf8: Buffer | undefined
  // A run may have thousands of small files, and opening a stream costs more than reading one.
  const isSmall = statSync(path).size <= CHUNK_BYTES
  for await (const chunk of isSmall ? [readFileSync(path)] : createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
    hash.update(chunk)
    size += chunk.length
    first ??= chunk
    try {
      if (!notUtf8) utf8.decode(chunk, { stream: true })
    } catch {
      notUtf8 = chunk
    }
  }
  return { sha256: hash.digest('hex'), size, first: first ?? Buffer.alloc(0), notUtf8 }
}

export async function openSource(
  path: string,
  options: Pick<ImportOptions, 'encoding' | 'onProgress'>,
): Promise<Source> {
  const { sha256, size, first, notUtf8 } = await scan(path)
  const isZip = first.toString('latin1', 0, 4) === 'PK\x03\x04'
  const isParquet = first.toString('latin1', 0, 4) === 'PAR1' && (notUtf8 !== undefined || first.includes(0))
  // chardet takes UTF-8 with few accents for Latin-1, so it is asked only about bytes that are not UTF-8.
  const encoding =
    options.encoding ?? ((notUtf8 && !isZip && !isParquet && (await import('chardet')).detect(notUtf8)) || 'utf-8')
  if (!iconv.encodingExists(encoding)) {
    refuse(`the encoding ${quote(encoding)} is unknown: give ${flag('encoding')} a name such as utf-8 or windows-1252`)
  }

  const head = iconv.decode(first, encoding)
  async function* text(): AsyncIterable<string> {
    if (first.length === size) {
      yield head
      return options.onProgress?.({ path, bytesRead: size, totalBytes: size })
    }
    // A run may still be appending: read only the bytes that were hashed.
    const file = createReadStream(path, { end: size - 1 })
    for await (const chunk of pipeline(file, iconv.decodeStream(encoding), () => {})) {
      yield chunk as string
      options.onProgress?.({ path, bytesRead: file.bytesRead, totalBytes: size })
    }
  }
  return { path, name: basename(path), sha256, size, isZip, isParquet, encoding, head, text }
}
