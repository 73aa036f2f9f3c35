import type { VNode } from 'preact'
import { Page } from '../parts/layout.tsx'

export const TaskPage = ({ id }: { id: string }): VNode => <Page title={id} />
