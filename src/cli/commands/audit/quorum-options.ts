// The options with which `audit`, `export` and `verify` require witnesses.
import type { Command } from 'commander'
import type { QuorumRequest } from '../../../client/witnessing.ts'
import type { WitnessPolicy } from '../../../log/witness-policy.ts'
import { fail, within } from '../../../protocol/errors.ts'
import { asSeconds, collect } from '../../command.ts'
import { note } from '../../output.ts'
import { readKeys } from './log-key.ts'

export interface QuorumOptions {
  witness?: string[]
  quorum?: string
  witnessPolicy?: string
  witnessMaxAge?: number
  witnessWait?: number
}

const WAIT_SECONDS = 30

/** The unit is optional here, since these options are named in seconds. */
const asPlainSeconds = (text: string): number => (/^\d{1,10}$/.test(text) ? Number(text) : asSeconds(text))

export const addQuorumOptions = (command: Command): Command =>
  command
    .option('--witness <key>', "require this witness's cosignature: its key, or a file of keys (repeatable)", collect)
    .option('--quorum <count>', 'how many of those witnesses are enough (default: all)')
    .option('--witness-policy <file>', 'require the witnesses of a C2SP tlog-policy file instead')
    .option('--witness-max-age <seconds>', 'count no older cosignature (default: 3600 in a live audit)', asPlainSeconds)
    .option('--witness-wait <seconds>', `how long to wait for cosignatures (default: ${WAIT_SECONDS})`, asPlainSeconds)

async function readPolicy({ witness = [], quorum, witnessPolicy: path }: QuorumOptions): Promise<WitnessPolicy> {
  const { parseWitnessPolicy, policyOfWitnesses } = await import('../../../log/witness-policy.ts')
  if (path === undefined) return policyOfWitnesses(await readKeys(witness), quorum)
  if (witness.length > 0 || quorum !== undefined) {
    fail('INVALID_REQUEST', '--witness-policy names the witnesses and the quorum: leave out --witness and --quorum')
  }
  const { nameOf, readText } = await import('../../input.ts')
  const text = await readText(path)
  return within(nameOf(path), () => parseWitnessPolicy(text))
}

export async function readQuorum(options: QuorumOptions): Promise<QuorumRequest | undefined> {
  const { witness, witnessPolicy, quorum, witnessMaxAge, witnessWait } = options
  if (witness === undefined && witnessPolicy === undefined) {
    if ((quorum ?? witnessMaxAge ?? witnessWait) === undefined) return undefined
    fail('INVALID_REQUEST', 'name the witnesses to require, with --witness or --witness-policy')
  }
  const seconds = witnessWait ?? WAIT_SECONDS
  return {
    policy: await readPolicy(options),
    maxAgeMs: witnessMaxAge === undefined ? undefined : witnessMaxAge * 1000,
    waitMs: seconds * 1000,
    onWait: () => note(`Waiting up to ${seconds} s for the witnesses to cosign.`),
  }
}
