import type { Routes } from './route.ts'

export const consoleRoutes = {} as const satisfies Routes
