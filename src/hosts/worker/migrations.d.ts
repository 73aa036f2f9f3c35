// drizzle-kit writes this module, which imports each migration as text.
declare module '*/sqlite/migrations.js' {
  const migrations: Parameters<typeof import('drizzle-orm/durable-sqlite/migrator').migrate>[1]
  export default migrations
}
