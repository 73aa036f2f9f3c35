import type { Hono } from 'hono'
import type { Registry } from '../registry/registry.ts'

export function mountConsole(_app: Hono, _registry: Registry, _isPublic: boolean): void {}
