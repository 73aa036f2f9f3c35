// Zod's JSON Schema output, in the form that other languages' tools and models read best.
import { z } from 'zod'

export type JsonSchema = z.core.JSONSchema.JSONSchema

function simplify({ jsonSchema: schema }: { jsonSchema: JsonSchema }): void {
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum
  if (schema.format === 'date-time') delete schema.pattern
  // Python's and Go's validators cannot compile Unicode property escapes.
  if (schema.pattern?.includes('\\p{')) delete schema.pattern
}

/** Schemas that have a name in `names` go in `$defs`, once each. */
export function toJsonSchema(schema: z.ZodType, names = new Map<z.core.$ZodType, string>()): JsonSchema {
  const metadata = z.registry<z.core.GlobalMeta>()
  metadata.get = (part) =>
    names.has(part) ? { ...z.globalRegistry.get(part), id: names.get(part) } : z.globalRegistry.get(part)
  const { $schema: _dialect, ...converted } = z.toJSONSchema(schema, {
    // As inputs, objects stay open unless they are strict, so that a reply can gain a field.
    io: 'input',
    unrepresentable: 'any',
    metadata,
    override: simplify,
  })
  return converted
}
