// Members of a zip archive, never inflated past a limit.
import { buffer } from 'node:stream/consumers'
import { crc32, inflateRawSync } from 'node:zlib'
import yauzl, { type Entry, type ZipFile } from 'yauzl'
import { ZSTDDecoder } from 'zstddec'
import { refuse, refuseAsDamaged } from '../errors.ts'
import { IMPORT_LIMITS, mebibytes } from '../limits.ts'

export interface Archive {
  names: string[]
  read: (name: string, limit: number) => Promise<Buffer>
  size: (name: string) => number
}

const [STORED, DEFLATE, ZSTANDARD] = [0, 8, 93]

/** Neither decoder writes more than the size that the archive declares, which the caller has bounded. */
async function inflate(packed: Buffer, { fileName, compressionMethod, uncompressedSize }: Entry): Promise<Buffer> {
  const limit = `inflates past its limit, the ${uncompressedSize} bytes that the archive declares for it`
  if (compressionMethod === STORED) return packed
  if (compressionMethod === DEFLATE) {
    try {
      return inflateRawSync(packed, { maxOutputLength: uncompressedSize || 1 })
    } catch (error) {
      if (!(error instanceof RangeError)) throw error
      refuse(`${fileName} ${limit}`)
    }
  }
  if (compressionMethod !== ZSTANDARD) {
    refuse(`${fileName} is compressed by zip method ${compressionMethod}, not deflate or Zstandard`)
  }
  const decoder = new ZSTDDecoder()
  await decoder.init()
  // This decoder does not throw: after any failure it returns nothing.
  const { buffer, byteOffset, length } = decoder.decode(packed, uncompressedSize || 1)
  if (length !== uncompressedSize) refuse(`${fileName} is damaged, or ${limit}`)
  return Buffer.from(buffer, byteOffset, length)
}

const sizeOf = (entry: Entry): number => Math.max(entry.uncompressedSize, entry.compressedSize)

async function readMember(zip: ZipFile, entry: Entry, limit: number): Promise<Buffer> {
  const size = sizeOf(entry)
  if (size > limit) refuse(`${entry.fileName} inflates to ${mebibytes(size)}, past the limit of ${mebibytes(limit)}`)
  const bytes = await inflate(await buffer(await zip.openReadStreamPromise(entry, { decodeFileData: false })), entry)
  if (crc32(bytes) !== entry.crc32) refuse(`the archive is damaged: ${entry.fileName} fails its checksum`)
  return bytes
}

/** Opens the members whose names are `wanted`. Inspect appends a new copy of one that changes, so the last holds. */
export async function withArchive<T>(path: string, wanted: RegExp, use: (archive: Archive) => Promise<T>): Promise<T> {
  let zip: ZipFile | undefined
  try {
    zip = await yauzl.openPromise(path, { autoClose: false })
    if (zip.entryCount > IMPORT_LIMITS.archiveMembers) {
      refuse(`the archive has more than the limit of ${IMPORT_LIMITS.archiveMembers} members`)
    }
    const entries = new Map<string, Entry>()
    for await (const entry of zip.eachEntry()) if (wanted.test(entry.fileName)) entries.set(entry.fileName, entry)
    return await use({
      names: [...entries.keys()],
      read: (name, limit) => readMember(zip as ZipFile, entries.get(name) as Entry, limit),
      size: (name) => sizeOf(entries.get(name) as Entry),
    })
  } catch (error) {
    return refuseAsDamaged('the archive', error)
  } finally {
    zip?.close()
  }
}
