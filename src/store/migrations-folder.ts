import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'

/** Found through the package's own name, so that it is the same from the source and from a bundle. */
export function migrationsFolder(dialect: 'sqlite' | 'postgres'): string {
  return join(dirname(createRequire(import.meta.url).resolve('vouchlog/package.json')), 'migrations', dialect)
}
