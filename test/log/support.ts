import { createHash } from 'node:crypto'
import { Frontier } from '../../src/log/frontier.ts'
import { leafHash } from '../../src/log/merkle.ts'
import { Prover } from '../../src/log/proofs.ts'

export const hex = (bytes) => Buffer.from(bytes).toString('hex')
export const entryAt = (index) => `entry ${index}`

/** A log in memory: a frontier, the tiles that it has completed, and a prover over both. */
export function memoryLog(size = 0) {
  const frontier = new Frontier()
  const tiles = new Map()
  const append = (entry) => {
    for (const tile of frontier.append(leafHash(entry))) tiles.set(`${tile.level}/${tile.index}`, tile)
  }
  const readTile = async (level, index) => tiles.get(`${level}/${index}`) ?? { hashes: frontier.partial(level) }
  while (frontier.size < size) append(entryAt(frontier.size))
  return { frontier, tiles, append, readTile, prover: new Prover(readTile) }
}

const known = new Map()

/** The root over `entryAt(start)` up to `end`, straight from the definition in RFC 9162. */
export function referenceRoot(start, end) {
  const hash = (...parts) => createHash('sha256').update(Buffer.concat(parts)).digest()
  if (end === start) return hash()
  if (end - start === 1) return hash(Buffer.of(0), Buffer.from(entryAt(start)))
  const key = `${start}-${end}`
  const middle = start + 2 ** (31 - Math.clz32(end - start - 1))
  if (!known.has(key)) known.set(key, hash(Buffer.of(1), referenceRoot(start, middle), referenceRoot(middle, end)))
  return known.get(key)
}
