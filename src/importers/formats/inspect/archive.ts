// An Inspect .eval file is a zip. Only its header and its sample summaries are inflated.
import { buffer } from 'node:stream/consumers'
import { crc32, inflateRawSync } from 'node:zlib'
import yauzl, { type Entry, type ZipFile } from 'yauzl'
import { ZSTDDecoder } from 'zstddec'
import { LdpError } from '../../../protocol/errors.ts'
import { refuse, refuseAsEmpty } from '../../errors.ts'
import { parsePythonJson } from '../../files/json.ts'
import { IMPORT_LIMITS, mebibytes } from '../../limits.ts'
import { isObject } from '../reader.ts'

const MEMBER_LIMITS = new Map([
  ['header.json', IMPORT_LIMITS.headerBytes],
  ['_journal/start.json', IMPORT_LIMITS.headerBytes],
  ['summaries.json', IMPORT_LIMITS.summariesBytes],
])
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

async function readMember(zip: ZipFile, entry: Entry): Promise<unknown> {
  const size = Math.max(entry.uncompressedSize, entry.compressedSize)
  const limit = MEMBER_LIMITS.get(entry.fileName) as number
  if (size > limit) refuse(`${entry.fileName} inflates to ${mebibytes(size)}, past the limit of ${mebibytes(limit)}`)
  const bytes = await inflate(await buffer(await zip.openReadStreamPromise(entry, { decodeFileData: false })), entry)
  if (crc32(bytes) !== entry.crc32) refuse(`the archive is damaged: ${entry.fileName} fails its checksum`)
  return parsePythonJson(bytes.toString(), entry.fileName)
}

async function readLog(zip: ZipFile): Promise<unknown> {
  if (zip.entryCount > IMPORT_LIMITS.archiveMembers) {
    refuse(`the archive has more than the limit of ${IMPORT_LIMITS.archiveMembers} members`)
  }
  // Inspect appends a new copy of a member that changes, so the last one holds.
  const entries = new Map<string, Entry>()
  for await (const entry of zip.eachEntry()) if (MEMBER_LIMITS.has(entry.fileName)) entries.set(entry.fileName, entry)
  const header = entries.get('header.json') ?? entries.get('_journal/start.json')
  if (!header)
    refuseAsEmpty('it is a zip, but not an Inspect log. Save a workbook as CSV, and unpack any other archive')
  const log = await readMember(zip, header)
  const summaries = entries.get('summaries.json')
  return isObject(log) && summaries ? { ...log, samples: await readMember(zip, summaries) } : log
}

/** The archive as the one object that a .json log would be. */
export async function readArchive(path: string): Promise<unknown> {
  let zip: ZipFile | undefined
  try {
    zip = await yauzl.openPromise(path, { autoClose: false })
    return await readLog(zip)
  } catch (error) {
    if (error instanceof LdpError) throw error
    return refuse(`the archive is damaged or cut short: ${(error as Error).message}`)
  } finally {
    zip?.close()
  }
}
