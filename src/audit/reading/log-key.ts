// The log's verifier key: the one thing that an auditor trusts.
import { toBase64url } from '#platform'
import { checkSignature } from '../../credentials/jws.ts'
import { parseVerifierKey } from '../../log/note.ts'

/** The key that signs checkpoints also signs receipts, and the status lists that name no issuer. */
export async function isSignedByLog(jws: string, logKeys: string[], check = checkSignature): Promise<boolean> {
  for (const logKey of logKeys) {
    if (await check(jws, { kty: 'OKP', crv: 'Ed25519', x: toBase64url(parseVerifierKey(logKey).publicKey) }))
      return true
  }
  return false
}
