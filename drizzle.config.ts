// After a change of schema: npx drizzle-kit generate && DIALECT=postgres npx drizzle-kit generate
import { defineConfig } from 'drizzle-kit'

const folders = (name: string): { schema: string; out: string } => ({
  schema: `./src/store/${name}/schema.ts`,
  out: `./migrations/${name}`,
})

export default defineConfig(
  process.env.DIALECT === 'postgres'
    ? { dialect: 'postgresql', ...folders('postgres') }
    : // This driver also writes migrations.js, through which the Worker bundles the same files.
      { dialect: 'sqlite', driver: 'durable-sqlite', ...folders('sqlite') },
)
