import { expect, it } from 'vitest'
import { follow } from './follow.ts'

it('a registry follows a lab through a revocation, a rotation and a reply', { timeout: 180_000 }, async () => {
  const { admin, stdout, read } = await follow('two-registries')
  const { attestations } = await admin.listAttestations()
  expect(attestations).toMatchObject([
    { delegate_id: 'acme/patchwright', status: 'counts', mirrored_from: { signed_delegate_id: 'patchwright' } },
    { delegate_id: 'bugsweeper', status: 'revoked' },
    { delegate_id: 'bugsweeper', status: 'counts', replies: [{ text: expect.stringContaining('no network') }] },
  ])
  expect(attestations[2].did).not.toBe(attestations[1].did)
  expect(stdout).toContain('no delegate here has the id "quickfix"')
  expect(stdout).toContain('NOT valid (CREDENTIAL_REVOKED)')
  expect(stdout).toMatch(/has moved its log key to .*stops accepting the relay's API key/s)
  expect((await admin.listSources()).sources).toMatchObject([
    { log_key: read('lab-log.key').trim(), job: { error: null } },
  ])
})
