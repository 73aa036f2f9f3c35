import { lineageRoutes } from './lineage.ts'
import type { Routes } from './route.ts'

export const contractRoutes = { ...lineageRoutes } as const satisfies Routes
