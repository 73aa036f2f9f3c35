// After a change of schema: npx drizzle-kit generate && DIALECT=postgres npx drizzle-kit generate
import { defineConfig } from 'drizzle-kit'

const folder = process.env.DIALECT === 'postgres' ? 'postgres' : 'sqlite'

export default defineConfig({
  dialect: folder === 'postgres' ? 'postgresql' : 'sqlite',
  schema: `./src/store/${folder}/schema.ts`,
  out: `./migrations/${folder}`,
})
