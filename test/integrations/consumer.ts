// A user's program. It runs in workerd, and scripts/check-package.sh type-checks and runs it against the installed package.
import { createClient, LdpError, type Ranking, verifyHistory } from 'vouchlog/client'
import { verifyOffline } from 'vouchlog/verify'

function check(holds: boolean, what: string): void {
  if (!holds) throw new Error(`expected that ${what}`)
}

export async function useBoth(url: string, apiKey: string): Promise<string | undefined> {
  const client = createClient({ url, apiKey })
  await client.enrol({ id: 'lab', role: 'issuer', accreditation: { claim_types: ['issuer_attested'], skills: '*' } })
  await client.putCard({ delegate_id: 'fixer', model_version: 'v1', capabilities: [{ name: 'code' }] })
  const { jws, log_index } = await client.attest({
    issuer: 'lab',
    delegate_id: 'fixer',
    skill: 'code',
    claim_type: 'issuer_attested',
    quality_score: 0.8,
    sample_size: 100,
  })
  const logKey = await client.logKey()
  verifyHistory(await client.delegateHistory({ id: 'fixer' }), logKey)

  const options = { proof: await client.getProof({ index: log_index }), logKey, now: Date.now() }
  const verdict = await verifyOffline(jws, options)
  check(verdict.valid, `the credential verifies (${verdict.error?.message})`)
  // @ts-expect-error: the types of a verdict are real
  check(verdict.vaild === undefined, 'a verdict has no such member')
  // @ts-expect-error: so are those of a request
  const refusal: unknown = await client.rank({ skil: 'code' }).catch((error) => error)
  check(refusal instanceof LdpError, 'a refusal is an LdpError')

  const ranking: Ranking = await client.rank({ skill: 'code' })
  return ranking.delegates[0]?.delegate_id
}
