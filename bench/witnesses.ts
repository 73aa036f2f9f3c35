// Witnesses: cosigning, and checking a quorum. Neither depends on the log's size beyond the length of a proof.
import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { signerFromSeed } from '../src/credentials/keys.ts'
import { writePrivately } from '../src/hosts/node/files.ts'
import { startWitness } from '../src/hosts/witness/server.ts'
import { Logger } from '../src/http/logger.ts'
import { formatAddCheckpoint } from '../src/log/add-checkpoint.ts'
import { signCheckpoint } from '../src/log/checkpoint.ts'
import { cosign, parseWitnessKey, witnessKey } from '../src/log/cosignature.ts'
import { Frontier } from '../src/log/frontier.ts'
import { leafHash } from '../src/log/merkle.ts'
import { readNote, verifierKey } from '../src/log/note.ts'
import { Prover } from '../src/log/proofs.ts'
import { checkQuorum } from '../src/log/quorum.ts'
import { policyOfWitnesses } from '../src/log/witness-policy.ts'
import { inTurn, reportAmount, reportRate } from './report.ts'
import { newFolder } from './stage.ts'

const origin = 'bench.example'
const signer = signerFromSeed(randomBytes(32))
const logKey = verifierKey(origin, signer.publicKey)

async function cosigning(entriesPerRound: number): Promise<void> {
  const data = newFolder()
  const logger = new Logger('off', () => true)
  const witness = await startWitness({ data, logKeys: [logKey], host: '127.0.0.1', port: 0, logger })
  const frontier = new Frontier()
  const tiles = new Map<string, Uint8Array>()
  const prover = new Prover(async (level, index) => ({
    hashes: tiles.get(`${level}/${index}`) ?? frontier.partial(level),
  }))
  const bodies: string[] = []
  while (bodies.length < 200) {
    const oldSize = frontier.size
    for (let n = 0; n < entriesPerRound; n++) {
      for (const { level, index, hashes } of frontier.append(leafHash(`${oldSize + n}`)))
        tiles.set(`${level}/${index}`, hashes)
    }
    const { size } = frontier
    const checkpoint = signCheckpoint({ origin, size, root: frontier.root() }, signer)
    const proof = oldSize > 0 ? await prover.consistency(oldSize, size) : []
    bodies.push(formatAddCheckpoint({ oldSize, proof, checkpoint }))
  }
  const rateOf = async (work: (body: string) => Promise<void>): Promise<number> => {
    const start = performance.now()
    for (const body of bodies) await work(body)
    return (bodies.length * 1000) / (performance.now() - start)
  }
  const writes = await rateOf((body) => writePrivately(join(data, 'baseline'), body))
  const cosigned = await rateOf(async (body) => {
    const response = await fetch(`${witness.url}/add-checkpoint`, { method: 'POST', body })
    const text = await response.text()
    if (!response.ok) throw new Error(text)
  })
  await witness.close()
  const work = `Cosigning in turn, up to ${frontier.size.toLocaleString('en')} entries`
  reportRate(work, cosigned, { name: 'replacing a file durably', perSecond: writes })
}

async function checking(count: number): Promise<void> {
  const now = Date.now()
  const note = signCheckpoint({ origin, size: 1e9, root: randomBytes(32) }, signer)
  const cosigners = Array.from({ length: count }, (_, n) => {
    const own = signerFromSeed(randomBytes(32))
    const vkey = witnessKey(`w${n}`, own.publicKey)
    return { vkey, line: cosign(readNote(note).text, parseWitnessKey(vkey), own, now) }
  })
  const cosigned = note + cosigners.map(({ line }) => line).join('')
  const policy = policyOfWitnesses(cosigners.map(({ vkey }) => vkey))
  const perSecond = await inTurn(() => checkQuorum(cosigned, logKey, { policy, now }))
  reportAmount(`Checking a quorum of ${count}`, 1000 / perSecond, 'ms')
}

export async function witnesses(): Promise<void> {
  for (const entriesPerRound of [1, 5000]) await cosigning(entriesPerRound)
  for (const count of [3, 32]) await checking(count)
}
