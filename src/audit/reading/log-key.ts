// The log's verifier key: the one thing that an auditor trusts.
import { toBase64url } from '#platform'
import { checkSignature } from '../../credentials/jws.ts'
import { parseVerifierKey, verifierKey } from '../../log/note.ts'

/** The one spelling of a verifier key, as entry 0 has it. */
export function normalLogKey(text: string): string {
  const { name, publicKey } = parseVerifierKey(text)
  return verifierKey(name, publicKey)
}

/** The key that signs checkpoints also signs receipts, and the status lists that name no issuer. */
export async function isSignedByLog(jws: string, logKey: string): Promise<boolean> {
  return checkSignature(jws, { kty: 'OKP', crv: 'Ed25519', x: toBase64url(parseVerifierKey(logKey).publicKey) })
}
