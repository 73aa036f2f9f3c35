// A W3C Data Integrity proof (eddsa-jcs-2022), for verifiers that look for one inside a credential.
import { concatBytes } from '@noble/hashes/utils.js'
import { base58 } from '@scure/base'
import canonicalize from 'canonicalize'
import { sha256 } from '#platform'
import { kidOf, type Signer } from './keys.ts'

const hash = (value: object): Uint8Array => sha256(canonicalize(value) as string)

export function withProof(signer: Signer, document: { '@context': string[]; [member: string]: unknown }): object {
  const options = {
    '@context': document['@context'],
    type: 'DataIntegrityProof',
    cryptosuite: 'eddsa-jcs-2022',
    verificationMethod: kidOf(signer.did),
    proofPurpose: 'assertionMethod',
  }
  const signature = signer.sign(concatBytes(hash(options), hash(document)))
  return { ...document, proof: { ...options, proofValue: `z${base58.encode(signature)}` } }
}
