import type { VNode } from 'preact'
import { Page } from '../parts/layout.tsx'
import { Directory } from '../sections/directory.tsx'

export const PartiesPage = (): VNode => (
  <Page title="Parties" about="Everyone in this registry whom you may see, in order of enrolment.">
    <Directory more={['Trust domain', ({ trust_domain }) => trust_domain, 'name muted']} />
  </Page>
)
