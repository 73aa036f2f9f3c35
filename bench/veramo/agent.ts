// Veramo in process, with its keys in memory and no storage: its quickest set-up.
import { createAgent } from '@veramo/core'
import { CredentialProviderJWT } from '@veramo/credential-jwt'
import { CredentialPlugin } from '@veramo/credential-w3c'
import { DIDManager, MemoryDIDStore } from '@veramo/did-manager'
import { getDidKeyResolver, KeyDIDProvider } from '@veramo/did-provider-key'
import { DIDResolverPlugin } from '@veramo/did-resolver'
import { KeyManager, MemoryKeyStore, MemoryPrivateKeyStore } from '@veramo/key-manager'
import { KeyManagementSystem } from '@veramo/kms-local'

const agent = createAgent({
  plugins: [
    new KeyManager({
      store: new MemoryKeyStore(),
      kms: { local: new KeyManagementSystem(new MemoryPrivateKeyStore()) },
    }),
    new DIDManager({
      store: new MemoryDIDStore(),
      defaultProvider: 'did:key',
      providers: { 'did:key': new KeyDIDProvider({ defaultKms: 'local' }) },
    }),
    new DIDResolverPlugin(getDidKeyResolver()),
    new CredentialPlugin([new CredentialProviderJWT()]),
  ],
})
const { did } = await agent.didManagerCreate()

export function issue(credentialSubject: object): Promise<object> {
  return agent.createVerifiableCredential({ credential: { issuer: did, credentialSubject }, proofFormat: 'jwt' })
}

export async function verify(credential: object): Promise<void> {
  if (!(await agent.verifyCredential({ credential })).verified) throw new Error('Veramo refused its own credential')
}
