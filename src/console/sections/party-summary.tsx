import type { ComponentChildren, VNode } from 'preact'
import type { Principal } from '../../protocol/routes/parties.ts'
import { dateTime } from '../format.ts'
import { Facts } from '../parts/layout.tsx'
import { NamePill, Pill } from '../parts/pills.tsx'

export const ownerOf = ({ id, owner }: Principal): string => (owner === id ? 'Itself' : owner)

/** A party stays active when its key ends, but can no longer call the registry. */
export const PartyStatusPills = ({ of: { status, api_key_expires_at: end } }: { of: Principal }): VNode => (
  <>
    <NamePill of={status} />
    {end && Date.parse(end) <= Date.now() && <Pill tone="warn">API key expired</Pill>}
  </>
)

export const PartySummary = ({ of, children }: { of: Principal; children?: ComponentChildren }): VNode => (
  <div class="summary">
    <Facts
      of={{
        Status: (
          <>
            <PartyStatusPills of={of} /> {of.status === 'removed' && 'The import that registered it was undone'}
          </>
        ),
        Model: of.model_version,
        Owner: ownerOf(of),
        'Trust domain': of.trust_domain,
        'API key valid until': of.api_key_expires_at && dateTime(of.api_key_expires_at),
        Endpoint: of.endpoint,
      }}
    />
    {children}
  </div>
)
