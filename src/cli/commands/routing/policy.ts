import type { Command } from 'commander'
import { fail } from '../../../protocol/errors.ts'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import { isDecimal } from '../../../protocol/text/decimal.ts'
import { addBareCommand, addCommand, type JsonOption, type WriteOptions } from '../../command.ts'
import { connect } from '../../connect.ts'
import { dryRunOption, showPreview } from '../../dry-run.ts'
import { optionalTable, show, table } from '../../output.ts'

/** Each is `name=value`, a JSON object, or a file that holds one, such as the output of `policy --json`. */
export async function readPolicyChanges(given: string[]): Promise<Record<string, unknown>> {
  const { parseJson } = await import('../../../protocol/parse.ts')
  const changes = {}
  for (const item of given) {
    const [, name, value = ''] = /^(\w+)=(.*)$/.exec(item) ?? []
    if (name) {
      // What is not a number is left for the policy's schema to name.
      Object.assign(changes, { [name]: isDecimal(value.trim()) ? Number(value) : value })
      continue
    }
    if (/^[a-z]+_[a-z_]+$/.test(item)) fail('INVALID_REQUEST', `give the parameter a value: ${item}=VALUE`)
    const text = item.startsWith('{') ? item : await (await import('../../input.ts')).readText(item)
    if (!text.startsWith('{')) fail('INVALID_FILE', `${item} must hold a JSON object, such as {"half_life_days": 30}`)
    const document = parseJson(text, item) as { policy?: object }
    Object.assign(changes, document.policy ?? document)
  }
  return changes
}

async function showPolicy(inForce: Reply<'getPolicy'>, options: JsonOption): Promise<void> {
  const { DEFAULT_POLICY, Policy } = await import('../../../protocol/stored/policy.ts')
  const { scales = [], ...parameters } = inForce.policy
  const names = Object.keys(parameters) as (keyof typeof parameters)[]
  const rows = names.map((name) => [name, parameters[name], DEFAULT_POLICY[name], Policy.shape[name]?.description])
  show(options, inForce, () => [
    `The policy in force, since entry ${inForce.log_index}:`,
    '',
    table(['PARAMETER', 'VALUE', 'DEFAULT', 'MEANING'], rows),
    optionalTable(['SKILL', 'PINNED SCALE'], scales.map(Object.values)),
  ])
}

async function change(changes: Input<'setPolicy'>, options: WriteOptions): Promise<void> {
  if (options.dryRun) return showPreview('setPolicy', changes, options)
  await showPolicy(await (await connect()).setPolicy(changes), options)
}

/** Without a benchmark, the rule chooses the skill's scale again. */
async function pinScale(skill: string, benchmark: string | undefined, options: WriteOptions): Promise<void> {
  const client = await connect()
  const others = (await client.getPolicy()).policy.scales.filter((pinned) => pinned.skill !== skill)
  const scales = benchmark === undefined ? others : [...others, { skill, benchmark }]
  await change({ scales }, options)
}

export function addPolicyCommands(program: Command): void {
  const policy = addBareCommand(program, 'policy', 'show or change the ranking policy', [
    'vouchlog policy',
    'vouchlog policy set half_life_days=30',
  ])
  addCommand(policy, 'show', 'show the policy in force (the default)', ['vouchlog policy'], { isDefault: true }).action(
    async (options: JsonOption) => showPolicy(await (await connect()).getPolicy(), options),
  )
  addCommand(policy, 'set <changes...>', 'change parameters, as NAME=VALUE or in a JSON file; the others stay', [
    'vouchlog simulate --policy half_life_days=30    # try it first',
    'vouchlog policy set half_life_days=30 exploration_budget=0.01',
  ])
    .addOption(dryRunOption())
    .action(async (given: string[], options: WriteOptions) => change(await readPolicyChanges(given), options))
  addCommand(policy, 'pin <skill> <benchmark>', "give a skill's scores on this benchmark's scale", [
    'vouchlog policy pin code-repair swe-bench-verified',
  ])
    .addOption(dryRunOption())
    .action(pinScale)
  addCommand(policy, 'unpin <skill>', "let the rule choose a skill's scale again", [
    'vouchlog policy unpin code-repair',
  ])
    .addOption(dryRunOption())
    .action((skill: string, options: WriteOptions) => pinScale(skill, undefined, options))
}
