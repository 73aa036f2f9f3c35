import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { readMigrationFiles } from 'drizzle-orm/migrator'
import { fail } from '../protocol/errors.ts'

/** Found through the package's own name, so that it is the same from the source and from a bundle. */
export function migrationsFolder(dialect: 'sqlite' | 'postgres'): string {
  return join(dirname(createRequire(import.meta.url).resolve('vouchlog/package.json')), 'migrations', dialect)
}

export function requireAllMigrations(dialect: 'sqlite' | 'postgres', applied: number, database: string): void {
  if (applied >= readMigrationFiles({ migrationsFolder: migrationsFolder(dialect) }).length) return
  fail('CONFLICT', `${database} was written by an earlier release, and reading it here would take a migration`)
}
