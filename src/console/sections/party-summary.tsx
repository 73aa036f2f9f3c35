import type { ComponentChildren, VNode } from 'preact'
import type { Principal } from '../../protocol/routes/parties.ts'
import { Facts } from '../parts/layout.tsx'
import { NamePill } from '../parts/pills.tsx'

export const ownerOf = ({ id, owner }: Principal): string => (owner === id ? 'Itself' : owner)

export const PartySummary = ({ of, children }: { of: Principal; children?: ComponentChildren }): VNode => (
  <div class="summary">
    <Facts
      of={{
        Status: (
          <>
            <NamePill of={of.status} /> {of.status === 'removed' && 'The import that registered it was undone'}
          </>
        ),
        Model: of.model_version,
        Owner: ownerOf(of),
        'Trust domain': of.trust_domain,
        Endpoint: of.endpoint,
      }}
    />
    {children}
  </div>
)
