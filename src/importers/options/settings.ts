// The options of an import.
import { z } from 'zod'
import { parse } from '../../protocol/parse.ts'
import { Id, SampleSize } from '../../protocol/values.ts'
import { flag, IMPORT_FLAGS, type OptionName } from './flags.ts'

const Name = z.string().trim().min(1)
const Names = z.union([z.array(Name), Name.transform((text) => text.split(',').map((name) => name.trim()))])
const Numeric = z.union([z.number(), z.string()]).transform(Number)

// Numbers and lists may come as the text that was typed, so a command can pass its options straight in.
const Settings = z.object({
  skill: Id,
  benchmark: Id.optional(),
  delegateId: Id.optional(),
  modelVersion: Id.optional(),
  agents: Names.optional(),
  tasks: Names.optional(),
  metric: Name.optional(),
  scale: z
    .union(
      [z.enum(['count', 'max']), Numeric.pipe(z.number().min(1))],
      'must be the top score, such as 100, or "count" or "max"',
    )
    .optional(),
  sampleSize: Numeric.pipe(SampleSize).optional(),
  date: Name.optional(),
  dateOrder: z.enum(['dmy', 'mdy', 'ymd']).optional(),
  allowIncomplete: z.boolean().optional(),
  skipErrors: z.boolean().optional(),
  sheet: Name.optional(),
  wide: z.enum(['agents', 'tasks', 'benchmarks']).optional(),
  agentColumn: Name.optional(),
  taskColumn: Name.optional(),
  benchmarkColumn: Name.optional(),
  scoreColumn: Name.optional(),
  countColumn: Name.optional(),
  versionColumn: Name.optional(),
  dateColumn: Name.optional(),
  costColumn: Name.optional(),
  latencyColumn: Name.optional(),
  decimal: z.enum(['point', 'comma']).optional(),
  encoding: Name.optional(),
} satisfies Record<OptionName, z.ZodType>)
export type Settings = z.output<typeof Settings>

interface ImportProgress {
  path: string
  /** Of this file. */
  bytesRead: number
  totalBytes: number
}
export type ImportOptions = z.input<typeof Settings> & { onProgress?: (progress: ImportProgress) => void }

/** Checks the options that were given. The command sees to those that are required. */
export function settingsOf(options: Partial<ImportOptions>): Settings {
  const checked = IMPORT_FLAGS.filter(({ key }) => key in options).map(({ key }) => {
    const name = flag(key)
    return [key, parse(z.object({ [name]: Settings.shape[key] }), { [name]: options[key] }, 'options')[name]]
  })
  return Object.fromEntries(checked)
}
