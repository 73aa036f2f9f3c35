// A single claim, with the same checks on its issuer as an import.
import type { Client } from '../../client/client.ts'
import type { Signer } from '../../credentials/keys.ts'
import type { Entered } from '../../protocol/routes/evidence.ts'
import type { Input, Reply } from '../../protocol/routes/index.ts'
import { signClaim } from './own-key.ts'
import { checkIssuer, issuerFor } from './registration.ts'

/** The credential to submit, or undefined if the registry is to sign the claim. */
export async function credentialFor(
  client: Client,
  claim: Input<'attest'>,
  signer?: Signer,
): Promise<string | undefined> {
  const issuer = issuerFor(await client.whoami(), claim.issuer)
  checkIssuer(await client.getPrincipal({ id: issuer }), signer)
  if (!signer) return undefined
  const model_version = claim.model_version ?? (await client.getCard({ id: claim.delegate_id })).model_version
  return signClaim(signer, { ...claim, model_version })
}

export async function attestOne(client: Client, claim: Input<'attest'>, jws?: string): Promise<Reply<'attest'>> {
  if (!jws) return client.attest(claim)
  const { quality_score, sample_size } = claim as Required<typeof claim>
  return { ...((await client.submit({ jws })) as Entered), jws, quality_score, sample_size }
}
