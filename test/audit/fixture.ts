// What the committed log was made with. Its secret is the hash of a public sentence, and guards nothing.
import { createHash } from 'node:crypto'
import { fileURLToPath } from 'node:url'

export const FIXTURE = fileURLToPath(new URL('../fixtures/log', import.meta.url))

export const FIXTURE_SETTINGS = {
  secret: createHash('sha256').update('the Vouchlog test fixture').digest('hex'),
  publicUrl: 'https://fixture.example',
  snapshotEvery: 20,
}
