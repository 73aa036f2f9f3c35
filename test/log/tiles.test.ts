import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { signerFromSeed } from '../../src/credentials/keys.ts'
import { openCheckpoint, signCheckpoint } from '../../src/log/checkpoint.ts'
import { parseVerifierKey, verifierKey } from '../../src/log/note.ts'
import { decodeBundle, encodeBundle, parseTilePath, tilePath, tileWidth } from '../../src/log/tiles.ts'
import { damaged, fuzz, refusal } from '../credentials/support.ts'
import { describeShared, sharedJson } from '../support/shared.ts'
import { hex, memoryLog } from './support.ts'

describe('tile paths', () => {
  it.each([
    ['tile/0/005', 0, 5, 256],
    ['tile/63/x001/000.p/255', 63, 1000, 255],
    ['tile/entries/x001/x234/067.p/1', 'entries', 1_234_067, 1],
    ['tile/0/x009/x007/x199/x254/x740/991', 0, Number.MAX_SAFE_INTEGER, 256],
  ])('writes and reads %s', (path, level, index, width) => {
    expect(tilePath({ level, index, width })).toBe(path)
    expect(parseTilePath(path)).toEqual({ level, index, width })
  })

  it.each([
    '/tile/0/000',
    'tile/00/000',
    'tile/64/000',
    'tile/0/5',
    'tile/0/x000/005',
    'tile/0/001/005',
    'tile/0/000.p/0',
    'tile/0/000.p/01',
    'tile/0/000.p/256',
    'tile/0/000\n',
    'tile/0/../000',
    'tile/0/x009/x007/x199/x254/x740/992',
  ])('refuses %j', (path) => {
    expect(parseTilePath(path)).toBeUndefined()
  })

  it('gives a tile one path', () => {
    const property = fc.property(damaged('tile/1/x001/234.p/56'), (path) => {
      const address = parseTilePath(path)
      if (address) expect(tilePath(address)).toBe(path)
    })
    fc.assert(property, { seed: 1, numRuns: 2000 })
  })

  it('knows the widths in a log of 70,000', () => {
    const widths = (level, ...indexes) => indexes.map((index) => tileWidth(level, index, 70_000))
    expect(widths(0, 272, 273, 274)).toEqual([256, 112, 0])
    expect(widths('entries', 272, 273, 274)).toEqual([256, 112, 0])
    expect([widths(1, 0, 1), widths(2, 0), widths(3, 0), widths(63, 0)]).toEqual([[256, 17], [1], [0], [0]])
  })
})

describe('entry bundles', () => {
  const entries = [Buffer.from('one'), Buffer.alloc(0), Buffer.alloc(65_535, 7)]
  const bundle = encodeBundle(entries)

  it('hold entries from empty to the largest', () => {
    expect(decodeBundle(Buffer.concat([Buffer.of(9), bundle]).subarray(1)).map(hex)).toEqual(entries.map(hex))
    expect(() => encodeBundle([Buffer.alloc(65_536)])).toThrow(refusal('TOO_LARGE', /65535/))
  })

  it.each([1, 4, 6, 8, bundle.length - 1])('are refused when cut at byte %d', (length) => {
    expect(() => decodeBundle(bundle.subarray(0, length))).toThrow(refusal('INVALID_FILE', /cut short/))
  })

  it('are refused when zeroed', () => {
    expect(() => decodeBundle(new Uint8Array(4096))).toThrow(refusal('INVALID_FILE', /more than 256/))
  })

  it('raise only LdpErrors', () => {
    fuzz(fc.uint8Array({ max: 2 }), decodeBundle, (read, bytes) => expect(encodeBundle(read)).toEqual(bytes))
  })
})

describeShared("Tessera's test log", () => {
  it('is rebuilt byte for byte', () => {
    const { vkey, testSeedHex, entriesUtf8, checkpointsBySize, filesBase64 } = sharedJson('vectors/tiled-log.json')
    const signer = signerFromSeed(Buffer.from(testSeedHex, 'hex'))
    const origin = parseVerifierKey(vkey).name
    expect(verifierKey(origin, signer.publicKey)).toBe(vkey)
    const entries = entriesUtf8.map((entry) => Buffer.from(entry))
    const { frontier, append } = memoryLog()
    const files = {}
    for (let size = 0; size <= entries.length; size++) {
      if (size > 0) {
        append(entries[size - 1])
        const bodies = { 0: frontier.partial(0), entries: encodeBundle(entries.slice(0, size)) }
        for (const level of [0, 'entries']) {
          files[tilePath({ level, index: 0, width: size })] = Buffer.from(bodies[level]).toString('base64')
        }
      }
      expect(signCheckpoint({ origin, size, root: frontier.root() }, signer)).toBe(checkpointsBySize[size])
      expect(hex(openCheckpoint(checkpointsBySize[size], vkey).root)).toBe(hex(frontier.root()))
    }
    expect(files).toEqual(filesBase64)
  })
})
