// The `witnesses` section of the relay's file.
import { z } from 'zod'
import { requireUrl } from '../../config/file.ts'
import { parseWitnessKey } from '../../log/cosignature.ts'
import { policyOfWitnesses } from '../../log/witness-policy.ts'
import { within } from '../../protocol/errors.ts'
import { MAX_WITNESSES } from '../../protocol/routes/log.ts'
import type { Job } from '../job.ts'
import { cosigningJob } from './job.ts'
import { RemoteWitness } from './remote-witness.ts'

export const WitnessesSection = z
  .array(z.strictObject({ url: z.string(), key: z.string() }))
  .max(MAX_WITNESSES)
  .default([])

export function witnessJobs(section: z.infer<typeof WitnessesSection>): Job[] {
  if (section.length === 0) return []
  const witnesses = section.map(({ url, key }, place) => {
    requireUrl(`witnesses[${place}].url`, url)
    const parsed = within(`witnesses[${place}].key`, () => parseWitnessKey(key))
    return new RemoteWitness(url, parsed)
  })
  // A key that is listed twice is refused here as it would be by a verifier.
  within('witnesses', () => policyOfWitnesses(section.map(({ key }) => key)))
  return [cosigningJob(witnesses)]
}
