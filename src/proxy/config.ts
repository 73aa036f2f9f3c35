// The proxy's file: what it may say, and the checks that it must pass before the proxy listens.
import { z } from 'zod'
import { loadContracts } from '../client/contracts.ts'
import { type Environment, HEADER_VALUE, parseConfig, requireUrl, secretIn } from '../config/file.ts'
import { fail, quote, within } from '../protocol/errors.ts'
import { DecisionQuery } from '../protocol/rankings.ts'
import { Amount, Id, Score } from '../protocol/values.ts'
import { PROTOCOL_NAMES } from './protocols/protocol.ts'

/** With one of these no call could be sent, and each would be reported as the delegate's outage. */
const FRAMING = ['content-length', 'transfer-encoding', 'keep-alive', 'upgrade', 'expect']

const HeaderName = z
  .string()
  .toLowerCase()
  .regex(/^[\w-]+$/, 'must be the name of an HTTP header')
  .refine((name) => !FRAMING.includes(name), 'is set by the proxy itself')
const Seconds = z.number().positive().max(86_400)
const Mebibytes = z.number().positive()

/** The address and the variable are checked apart, since a schema's refusal would print a key pasted into either. */
const service = { api_key_env: z.string().optional() }

const Prices = z.strictObject({
  input: Amount,
  output: Amount,
  cached_input: Amount.optional(),
  cache_write: Amount.optional(),
  cache_write_1h: Amount.optional(),
})
export type Prices = z.infer<typeof Prices>

const Delegate = z.strictObject({
  ...service,
  base_url: z.string(),
  model: Id.optional(),
  api_key_header: HeaderName.optional(),
  headers: z.record(HeaderName, z.string().regex(HEADER_VALUE, 'must be printable ASCII')).optional(),
  protocols: z.array(z.enum(PROTOCOL_NAMES)).min(1).optional(),
  usd_per_million: Prices.optional(),
  stream_usage: z.boolean().default(true),
})

const Judge = z.strictObject({
  ...service,
  url: z.string(),
  name: Id.default('judge'),
  share: Score.default(1),
  timeout_seconds: Seconds.default(60),
})

const Skill = DecisionQuery.omit({ skill: true, task_id: true }).extend({
  contract: z.record(z.string(), z.unknown()).optional(),
  judge: Judge.optional(),
  accept: Score.optional(),
  timeout_seconds: Seconds.optional(),
})

const Limits = z.strictObject({
  timeout_seconds: Seconds.default(300),
  body_mb: Mebibytes.max(256).default(32),
  open_calls: z.int().positive().default(10_000),
  open_body_mb: Mebibytes.default(512),
  open_judgements: z.int().positive().default(256),
  outage_seconds: z.number().min(0).max(86_400).default(86_400),
  waiting_reports: z.int().positive().default(100_000),
  shutdown_seconds: z.number().min(0).max(3600).default(20),
})
export type Limits = z.infer<typeof Limits>

const File = z.strictObject({
  delegates: z.record(Id, Delegate),
  // In YAML, a name with nothing after it holds null.
  skills: z.record(Id, Skill.nullable()).nullish(),
  routers: z.array(Id).min(1).optional(),
  limits: z.preprocess((limits) => limits ?? {}, Limits),
})

export type DelegateConfig = z.infer<typeof Delegate> & { id: string; model: string; apiKey?: string }
export type JudgeConfig = z.infer<typeof Judge> & { apiKey?: string }

export interface SkillConfig {
  /** The configured delegates that may be candidates. */
  delegates: string[]
  query: Omit<DecisionQuery, 'skill' | 'task_id' | 'delegates'>
  contract?: object
  judge?: JudgeConfig
  accept?: number
  /** Whether an answer must be scored before it is served. */
  needsVerdict: boolean
  timeoutMs: number
}

export interface Config {
  delegates: Map<string, DelegateConfig>
  skills: Map<string, SkillConfig>
  /** For a skill that the file does not name. */
  defaultSkill: SkillConfig
  /** The only parties that may call, if the file lists any. */
  routers?: string[]
  limits: Limits
}

export const MEBIBYTE = 1024 * 1024
export const skillConfig = (config: Config, skill: string): SkillConfig =>
  config.skills.get(skill) ?? config.defaultSkill

function delegateOf(id: string, written: z.infer<typeof Delegate>, env: Environment): DelegateConfig {
  requireUrl(`delegates.${id}.base_url`, written.base_url)
  if (/\/(chat\/completions|responses|messages)\/*$/.test(new URL(written.base_url).pathname)) {
    fail('INVALID_FILE', `delegates.${id}.base_url: must end before the route, as https://api.openai.com/v1 does`)
  }
  return {
    ...written,
    id,
    model: written.model ?? id,
    apiKey: secretIn(env, `delegates.${id}.api_key_env`, written.api_key_env),
  }
}

/** Whether the contract checks outputs. A registered one is read only when it is used, so it is assumed to. */
async function hasCheck(place: string, { contract, contract_id }: z.infer<typeof Skill>): Promise<boolean> {
  if (!contract) return contract_id !== undefined
  if (contract_id !== undefined) fail('INVALID_FILE', `${place}: give contract or contract_id, not both`)
  const { readContract, canCheckOutput } = await loadContracts()
  return canCheckOutput(within(`${place}.contract`, () => readContract(contract)))
}

async function skillOf(
  place: string,
  written: z.infer<typeof Skill>,
  file: z.infer<typeof File>,
  env: Environment,
): Promise<SkillConfig> {
  const configured = Object.keys(file.delegates)
  const { contract, judge, accept, timeout_seconds, delegates: listed = configured, exclude = [], ...query } = written
  const stranger = [...listed, ...exclude].find((id) => !configured.includes(id))
  if (stranger !== undefined) fail('INVALID_FILE', `${place}: ${quote(stranger)} is not among the file's delegates`)
  const delegates = listed.filter((id) => !exclude.includes(id))
  if (delegates.length === 0) fail('INVALID_FILE', `${place}: no delegate is left to call`)
  if (judge) requireUrl(`${place}.judge.url`, judge.url)

  const isCascade = query.strategy === 'cascade'
  if (!isCascade && (query.budget_usd ?? query.miss_rate) !== undefined)
    fail('INVALID_FILE', `${place}: budget_usd and miss_rate go with strategy: cascade`)
  const needsVerdict = isCascade || accept !== undefined
  const what = isCascade ? 'a cascade' : 'accept'
  if (!(await hasCheck(place, written)) && needsVerdict && !judge)
    fail('INVALID_FILE', `${place}: ${what} needs a check: add a judge, or a contract that checks the output`)
  if (needsVerdict && judge && judge.share < 1)
    fail('INVALID_FILE', `${place}.judge.share: ${what} needs every answer judged, so leave share out`)
  return {
    delegates,
    query,
    contract,
    judge: judge && { ...judge, apiKey: secretIn(env, `${place}.judge.api_key_env`, judge.api_key_env) },
    accept,
    needsVerdict,
    timeoutMs: (timeout_seconds ?? file.limits.timeout_seconds) * 1000,
  }
}

/** `text` is YAML or JSON. The providers' keys are read from `env`. */
export async function readConfig(text: string, env: Environment): Promise<Config> {
  const file = parseConfig(File, text)
  const delegates = new Map(Object.entries(file.delegates).map(([id, one]) => [id, delegateOf(id, one, env)]))
  if (delegates.size === 0 || delegates.size > 200) fail('INVALID_FILE', 'delegates: must name from 1 to 200 delegates')
  const skills = new Map<string, SkillConfig>()
  for (const [name, one] of Object.entries(file.skills ?? {}))
    skills.set(name, await skillOf(`skills.${name}`, one ?? {}, file, env))
  return {
    delegates,
    skills,
    defaultSkill: await skillOf('skills', {}, file, env),
    routers: file.routers,
    limits: file.limits,
  }
}
