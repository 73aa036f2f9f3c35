import { createHash } from 'node:crypto'
import fc from 'fast-check'
import { describe, expect, it, vi } from 'vitest'
import { Frontier } from '../../src/log/frontier.ts'
import { leafHash, nodeHash, verifyConsistency, verifyInclusion } from '../../src/log/merkle.ts'
import { Prover } from '../../src/log/proofs.ts'
import { refusal } from '../credentials/support.ts'
import { describeShared, sharedJson } from '../support/shared.ts'
import { entryAt, hex, memoryLog, referenceRoot } from './support.ts'

const SIZE = 66_100
const log = memoryLog(SIZE)
const sizes = fc.oneof(
  fc.integer({ min: 1, max: SIZE }),
  fc.integer({ min: 65_500, max: SIZE }),
  fc.constantFrom(1, 2, 255, 256, 257, 512, 65_535, 65_536, 65_537, 65_792),
)
const leafAt = (index) => leafHash(entryAt(index))
const rootAt = (size) => referenceRoot(0, size)

async function restoredAt(size) {
  const partials = [0, 1, 2].map((level) => log.readTile(level, Math.floor(size / 256 ** (level + 1))))
  return Frontier.restore(
    size,
    (await Promise.all(partials)).map(({ hashes }) => hashes),
  )
}

it.each([0, 1, 65_535, 65_536, 70_000])('hashes a leaf of %d bytes', (length) => {
  const entry = Buffer.alloc(length, 'a')
  const expected = createHash('sha256').update('\0').update(entry).digest('hex')
  expect([hex(leafHash(entry)), hex(leafHash(entry.toString()))]).toEqual([expected, expected])
})

describe('Frontier', () => {
  it('has the defined root, and hands over each full tile with its own', () => {
    expect(hex(log.frontier.root())).toBe(hex(rootAt(SIZE)))
    expect(log.tiles.size).toBe(258 + 1)
    for (const { level, index, hashes, root } of log.tiles.values()) {
      const span = 256 ** level
      const start = index * span * 256
      expect(hex(root)).toBe(hex(referenceRoot(start, start + span * 256)))
      expect(hex(hashes.subarray(-32))).toBe(hex(referenceRoot(start + span * 255, start + span * 256)))
    }
  })

  it('carries on from its partial tiles at any size', async () => {
    const property = fc.asyncProperty(sizes, fc.nat(600), async (size, more) => {
      const frontier = await restoredAt(size)
      expect(hex(frontier.root())).toBe(hex(rootAt(size)))
      while (frontier.size < Math.min(SIZE, size + more)) {
        for (const { level, index, hashes, nodes } of frontier.append(leafAt(frontier.size))) {
          const tile = log.tiles.get(`${level}/${index}`)
          expect([hashes, nodes].map(hex)).toEqual([tile.hashes, tile.nodes].map(hex))
        }
      }
      expect(hex(frontier.root())).toBe(hex(rootAt(frontier.size)))
    })
    await fc.assert(property, { seed: 1, numRuns: 100 })
  })

  it('is untouched by a clone that goes another way, as after a failed commit', async () => {
    const property = fc.asyncProperty(sizes, fc.nat(600), fc.nat(300), async (size, abandoned, kept) => {
      const frontier = await restoredAt(size)
      const clone = frontier.clone()
      for (let i = 0; i < abandoned; i++) clone.append(leafHash(`abandoned ${i}`))
      const view = (of) => [of.root(), of.partial(0), of.partial(1), of.partial(2)].map(hex)
      const before = view(clone)
      while (frontier.size < Math.min(SIZE, size + kept)) frontier.append(leafAt(frontier.size))
      expect(view(frontier)).toEqual(view(await restoredAt(frontier.size)))
      expect(view(clone)).toEqual(before)
    })
    await fc.assert(property, { seed: 1, numRuns: 100 })
  })

  it('refuses to restore from a short or missing tile', () => {
    expect(() => Frontier.restore(3, [new Uint8Array(64)])).toThrow(refusal('LOG_INCONSISTENT', 'tile/0/000.p/3'))
    expect(() => Frontier.restore(256, [])).toThrow(refusal('LOG_INCONSISTENT', 'tile/1/000.p/1'))
  })
})

describe('Prover', () => {
  async function expectProofs(prover, index, size) {
    const [root, oldRoot] = [rootAt(size), rootAt(index + 1)]
    const inclusion = { index, size, root, leaf: leafAt(index), proof: await prover.inclusion(index, size) }
    const proof = await prover.consistency(index + 1, size)
    const consistency = { oldSize: index + 1, newSize: size, oldRoot, newRoot: root, proof }
    expect([
      hex(await prover.root(size)),
      verifyInclusion(inclusion),
      verifyConsistency(consistency),
      verifyInclusion({ ...inclusion, leaf: leafAt(index + 1) }),
      verifyConsistency({ ...consistency, oldRoot: leafAt(-1) }),
    ]).toEqual([hex(root), true, true, false, false])
  }

  it('proves any entry and any prefix at any size', async () => {
    const property = fc.asyncProperty(sizes, sizes, (a, b) =>
      expectProofs(log.prover, Math.min(a, b) - 1, Math.max(a, b)),
    )
    await fc.assert(property, { seed: 1, numRuns: 500 })
    for (let size = 1; size <= 33; size++) {
      for (let index = 0; index < size; index++) await expectProofs(log.prover, index, size)
    }
  })

  it('proves the same from tiles that were stored without their nodes', async () => {
    const bare = new Prover(async (level, index) => ({
      hashes: (await log.readTile(level, index)).hashes,
      nodes: null,
    }))
    const property = fc.asyncProperty(sizes, sizes, (a, b) => expectProofs(bare, Math.min(a, b) - 1, Math.max(a, b)))
    await fc.assert(property, { seed: 1, numRuns: 50 })
  })

  it('follows a growing log, with proofs of several sizes under way at once', async () => {
    const { append, prover } = memoryLog()
    const proofs = []
    for (let size = 1; size <= 600; size++) {
      append(entryAt(size - 1))
      proofs.push(expectProofs(prover, size - 1, size), expectProofs(prover, size >> 2, (size >> 1) + 1))
      if (size % 5 === 0) await Promise.all(proofs.splice(0))
    }
  })

  it('reads each tile once for a page of proofs', async () => {
    const readTile = vi.fn(log.readTile)
    const prover = new Prover(readTile)
    await Promise.all(Array.from({ length: 100 }, (_, index) => prover.inclusion(index, SIZE)))
    expect(readTile.mock.calls.map(String).sort()).toEqual(['0,0,256', '0,258,52', '1,0,256', '1,1,2'])
  })

  it('remembers nothing of a failed or short read', async () => {
    const readTile = vi
      .fn(log.readTile)
      .mockRejectedValueOnce(new Error('disk'))
      .mockResolvedValueOnce({ hashes: leafAt(0) })
    const prover = new Prover(readTile)
    await expect(prover.inclusion(0, 5)).rejects.toThrow('disk')
    await expect(prover.inclusion(0, 5)).rejects.toThrow(refusal('LOG_INCONSISTENT', /cut short/))
    await expectProofs(prover, 0, 5)
  })

  it('refuses what lies outside the log', async () => {
    const { prover } = log
    const asks = [prover.inclusion(5, 5), prover.inclusion(0.5, 5), prover.consistency(0, 5), prover.consistency(6, 5)]
    const results = await Promise.allSettled([...asks, prover.root(-1)])
    expect(results.map(({ reason }) => reason?.code)).toEqual(Array(5).fill('INVALID_REQUEST'))
  })

  it('works past 2^32 entries, in a log that repeats one entry', async () => {
    const perfect = [leafAt(0)]
    for (let height = 0; height < 53; height++) perfect.push(nodeHash(perfect[height], perfect[height]))
    const tile = (level) => Buffer.alloc(256 * 32, perfect[8 * level])
    const rootOf = (size) =>
      perfect
        .filter((_, height) => (BigInt(size) >> BigInt(height)) & 1n)
        .reduce((right, left) => nodeHash(left, right))
    const prover = new Prover(async (level) => ({ hashes: tile(level) }))
    const huge = fc.oneof(fc.integer({ min: 2 ** 32 - 2, max: 2 ** 53 - 2 }), fc.constantFrom(2 ** 32 - 1, 2 ** 40))
    const property = fc.asyncProperty(huge, huge, async (a, b) => {
      const [index, size] = [Math.min(a, b), Math.max(a, b) + 1]
      const root = rootOf(size)
      const frontier = Frontier.restore(size - 1, [0, 1, 2, 3, 4, 5, 6].map(tile))
      frontier.append(leafAt(0))
      expect([hex(frontier.root()), hex(await prover.root(size))]).toEqual([hex(root), hex(root)])
      const proof = await prover.inclusion(index, size)
      expect(verifyInclusion({ index, size, root, leaf: leafAt(0), proof })).toBe(true)
      const trees = { oldSize: index, newSize: size, oldRoot: rootOf(index), newRoot: root }
      expect(verifyConsistency({ ...trees, proof: await prover.consistency(index, size) })).toBe(true)
    })
    await fc.assert(property, { seed: 1, numRuns: 40 })
  })
})

describeShared('published Merkle vectors', () => {
  const bytes = (text) => Buffer.from(text ?? '', 'base64')

  it('reproduces the roots', () => {
    const { leavesHex, rootsHexBySize } = sharedJson('vectors/merkle-roots.json')
    const { frontier, append } = memoryLog()
    for (const root of rootsHexBySize) {
      expect(hex(frontier.root())).toBe(root)
      append(Buffer.from(leavesHex[frontier.size] ?? '', 'hex'))
    }
  })

  it('agrees on every inclusion probe', () => {
    for (const probe of sharedJson('vectors/merkle-proofs.json').inclusion) {
      const place = { index: Number(probe.leafIdx), size: Number(probe.treeSize) }
      const hashes = { leaf: bytes(probe.leafHash), root: bytes(probe.root), proof: (probe.proof ?? []).map(bytes) }
      expect(verifyInclusion({ ...place, ...hashes }), probe.name).toBe(!probe.wantErr)
    }
  })

  it('agrees on every consistency probe', () => {
    for (const probe of sharedJson('vectors/merkle-proofs.json').consistency) {
      const trees = { oldSize: Number(probe.size1), newSize: Number(probe.size2) }
      const hashes = { oldRoot: bytes(probe.root1), newRoot: bytes(probe.root2), proof: (probe.proof ?? []).map(bytes) }
      expect(verifyConsistency({ ...trees, ...hashes }), probe.name).toBe(!probe.wantErr)
    }
  })
})
