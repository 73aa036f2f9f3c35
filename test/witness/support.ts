import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { signerFromSeed } from '../../src/credentials/keys.ts'
import { startWitness } from '../../src/hosts/witness/server.ts'
import { Logger } from '../../src/http/logger.ts'
import { signCheckpoint } from '../../src/log/checkpoint.ts'
import { emptyRoot, leafHash, nodeHash } from '../../src/log/merkle.ts'
import { verifierKey } from '../../src/log/note.ts'
import { readRelayConfig } from '../../src/relay/config.ts'
import { scratchFolder, startRegistry } from '../support/registry.ts'

export async function runWitness(logKeys, options = {}) {
  const lines = []
  const logger = new Logger('debug', (line) => lines.push(JSON.parse(line)) > 0)
  const settings = { data: scratchFolder(), logKeys, host: '127.0.0.1', port: 0, logger, ...options }
  const witness = await startWitness(settings)
  let closing: Promise<void> | undefined
  const close = () => (closing ??= witness.close())
  onTestFinished(close)
  async function post(body) {
    const response = await fetch(`${witness.url}/add-checkpoint`, { method: 'POST', body })
    return { status: response.status, text: await response.text(), type: response.headers.get('content-type') }
  }
  return { ...witness, close, lines, post }
}

/** One round of a relay that has just started. It returns the round's warnings. */
export function cosignOnce(registry, ...witnesses) {
  const file = { witnesses: witnesses.map(({ url, key }) => ({ url, key })) }
  const [job] = readRelayConfig(JSON.stringify(file), {}).jobs
  return job.run({ registry: registry.admin, signal: new AbortController().signal })
}

/** A second registry with the first one's keys and entries. What each logs from now on is a different history. */
export async function forkOf(registry) {
  await registry.stop()
  const [data, keys] = ['data', 'keys'].map((name) => join(scratchFolder(), name))
  cpSync(registry.settings.data, data, { recursive: true })
  cpSync(registry.settings.keys, keys, { recursive: true })
  await registry.restart()
  return startRegistry({ data, keys })
}

const split = (size) => 2 ** Math.ceil(Math.log2(size) - 1)

function rootOf(leaves) {
  if (leaves.length <= 1) return leaves[0] ?? emptyRoot()
  const k = split(leaves.length)
  return nodeHash(rootOf(leaves.slice(0, k)), rootOf(leaves.slice(k)))
}

/** RFC 6962, section 2.1.2. */
function subproof(m, leaves, isWhole) {
  if (m === leaves.length) return isWhole ? [] : [rootOf(leaves)]
  const k = split(leaves.length)
  const [left, right] = [leaves.slice(0, k), leaves.slice(k)]
  return m <= k ? [...subproof(m, left, isWhole), rootOf(right)] : [...subproof(m - k, right, false), rootOf(left)]
}

/** A log of any size. Logs of two `history` values share their first three entries. */
export function smallLog({ history = 'a', seed = 1, origin = 'log.example' } = {}) {
  const signer = signerFromSeed(new Uint8Array(32).fill(seed))
  const leaves = (size) => Array.from({ length: size }, (_, n) => leafHash(n < 3 ? `${n}` : `${history}${n}`))
  const note = (size) => signCheckpoint({ origin, size, root: rootOf(leaves(size)) }, signer)
  const proof = (old, size) =>
    old > 0 && old < size ? subproof(old, leaves(size), true).map((hash) => Buffer.from(hash).toString('base64')) : []
  const request = (old, size) => [`old ${old}`, ...proof(old, size), '', note(size)].join('\n')
  return { key: verifierKey(origin, signer.publicKey), signer, note, proof, request }
}
