// Reporting how tasks went, and voiding a reporter's observations.

import { type Command, Option } from 'commander'
import type { Client } from '../../../client/client.ts'
import type { ImportOptions } from '../../../importers/index.ts'
import type { OpenFile } from '../../../importers/observations/file.ts'
import type { EachObservation } from '../../../importers/observations/read.ts'
import type { Sent } from '../../../importers/observations/send.ts'
import { IMPORT_FLAGS } from '../../../importers/options/flags.ts'
import { fail } from '../../../protocol/errors.ts'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import { addCommand, asEndTime, asNumber, asTime, fieldsOf, type JsonOption, type WriteOptions } from '../../command.ts'
import { connect } from '../../connect.ts'
import { dryRunOption, showPreview } from '../../dry-run.ts'
import { note, plural, print, progress, show } from '../../output.ts'
import { Revisions } from './revisions.ts'

type Options = JsonOption & Partial<ImportOptions> & { ungraded?: boolean } & Record<string, unknown>
type Scored = Reply<'score'>

const SCORE_OPTIONS = ['taskId', 'score', 'success', 'failure', 'name']
const ONE_TASK = [
  new Option('--task, --task-id <id>', 'your id for the task; reporting it again corrects the first report'),
  new Option('--score <score>', 'how well it went, from 0 to 1').argParser(asNumber),
  new Option('--name <name>', "what a late score measures; a task's score is the mean of its names"),
  new Option('--success', 'it succeeded'),
  new Option('--failure', 'it failed').conflicts('success'),
  new Option('--error <message>', 'it failed with this error, which is a score of 0'),
  new Option('--retryable', 'the error was an outage or overload, which tells of availability and not of quality'),
  new Option('--latency-ms <ms>', 'how long it took').argParser(asNumber),
  new Option('--cost-usd <usd>', 'what it cost').argParser(asNumber),
  new Option('--tokens-used <n>', 'how many tokens it took').argParser(asNumber),
  new Option('--decision-id <id>', 'the decision that chose the delegate'),
  new Option('--attempt <n>', '2 or more if other delegates had already failed the task').argParser(asNumber),
  new Option('--parent-task-id <id>', 'the task that this one was part of'),
  new Option('--contract-id <id>', 'the contract that it ran under'),
]
const FILE_FLAGS = IMPORT_FLAGS.filter(({ key }) =>
  /^(?:scale|dateOrder|decimal|encoding|sheet|wide|skipErrors|(?!count|benchmark)\w+Column)$/.test(key),
)

async function observeOne(stated: Options, options: Options): Promise<Sent> {
  const { failure, retryable, error, ...rest } = stated
  if (rest.taskId === undefined || options.delegateId === undefined) {
    fail('INVALID_REQUEST', 'name a file, or give --delegate, --skill, --task and an outcome such as --score')
  }
  if (retryable && error === undefined) fail('INVALID_REQUEST', '--retryable goes with --error')
  const { observationReader } = await import('../../../importers/observations/read.ts')
  const { outage } = await import('../../../importers/observations/table.ts')
  const { settingsOf } = await import('../../../importers/options/settings.ts')
  const observation = observationReader(
    settingsOf(options),
    true,
  )({
    ...fieldsOf<object>(rest),
    ...(failure ? { success: false } : {}),
    error: retryable ? outage(String(error)) : error,
  })
  const { reword } = await import('../../../importers/errors.ts')
  const { counts: _, ...sent } = await (await connect())
    .observe({ observations: [observation] })
    .catch((refusal) => reword(refusal, (cause, item) => item?.reason ?? cause))
  return sent
}

async function scoreOne(stated: Options): Promise<Scored> {
  const { taskId, name, success, failure, score = success ? 1 : failure ? 0 : undefined } = stated
  const { reword } = await import('../../../importers/errors.ts')
  return (await connect())
    .score({ task_id: taskId, name, score } as Input<'score'>)
    .catch((refusal) => reword(refusal, (cause, item) => item?.reason ?? cause))
}

/** A file is read twice: once to check it and count its rows, and once to send them. */
interface Passes {
  /** Added to a refusal. */
  advice?: string
  check(onProgress: (checked: number) => void): Promise<number>
  send(onProgress: (sent: number) => void): Promise<Sent | Scored>
}

async function passesOver(client: Client, context: OpenFile, ungraded?: boolean): Promise<Passes> {
  const [{ observationsIn }, { checkObservations, sendObservations }, { scoresIn, checkScores, sendScores }] =
    await Promise.all([
      import('../../../importers/observations/read.ts'),
      import('../../../importers/observations/send.ts'),
      import('../../../importers/observations/scores.ts'),
    ])
  const scores = ungraded ? undefined : scoresIn(context)
  if (scores) {
    const advice = ' The file was read as late scores, since it names no delegate or skill.'
    return { advice, check: (tell) => checkScores(scores, tell), send: (tell) => sendScores(client, scores, tell) }
  }
  const each = observationsIn(context, ungraded)
  const revisions = new Revisions()
  const noted: EachObservation = (visit) =>
    each((observation, place) => {
      revisions.note(observation)
      return visit(observation, place)
    })
  const numbered: EachObservation = (visit) =>
    each((observation, place) => visit(revisions.numbered(observation), place))
  return {
    check: (tell) => checkObservations(client, noted, tell),
    send: (tell) => sendObservations(client, numbered, tell),
  }
}

async function observeFile(file: string, options: Options): Promise<Sent | Scored> {
  const client = await connect()
  const [{ nameOf, rereadable }, { openFile }, { reword }] = await Promise.all([
    import('../../input.ts'),
    import('../../../importers/observations/file.ts'),
    import('../../../importers/errors.ts'),
  ])
  const path = await rereadable(file)
  const [checking, sending] = [progress('Checking'), progress('Sending')]
  let ending = '. Nothing was sent.'
  try {
    const context = await openFile(path, options, (text) => note(`${nameOf(file)}: ${text}`))
    const { advice = '', check, send } = await passesOver(client, context, options.ungraded)
    ending += advice
    const total = await check(checking.update)
    ending = advice && `.${advice}`
    return await send((sent) => sending.update(sent, total))
  } catch (error) {
    return reword(error, (cause) => `${nameOf(file)}: ${cause}${ending}`)
  } finally {
    sending.done()
  }
}

/** A task and its outcome, with nothing that tells of a call, are a late score. */
function isLateScore(stated: Options, { delegateId, skill }: Options): boolean {
  const names = Object.keys(stated)
  const isScore = (delegateId ?? skill) === undefined && names.every((name) => SCORE_OPTIONS.includes(name))
  if (isScore) return 'taskId' in stated && names.length > 1
  return 'name' in stated && fail('INVALID_REQUEST', '--name is for a late score, which takes only --task and --score')
}

async function observe(file: string | undefined, options: Options): Promise<void> {
  const given = ONE_TASK.filter((option) => option.attributeName() in options)
  if (file !== undefined && given[0])
    fail('INVALID_REQUEST', `${given[0].long} is for one task: leave it out, or the file`)
  const stated = Object.fromEntries(given.map((option) => [option.attributeName(), options[option.attributeName()]]))
  const source = file ?? (given.length === 0 && !process.stdin.isTTY ? '-' : undefined)
  const sendOne = (): Promise<Sent | Scored> =>
    isLateScore(stated, options) ? scoreOne(stated) : observeOne(stated, options)
  const reply = await (source === undefined ? sendOne() : observeFile(source, options))
  show(options, reply, () => {
    const [noun, replaced] = 'replaced' in reply ? ['observation', reply.replaced] : ['score', 0]
    const corrections = replaced > 0 ? ` (${replaced.toLocaleString('en')} in place of an earlier report)` : ''
    const repeats = reply.duplicates > 0 ? `; ${reply.duplicates.toLocaleString('en')} already in the log` : ''
    print(`Logged ${plural(reply.accepted, noun)}${corrections}${repeats}.`)
    note(...reply.notes)
  })
}

async function voidObservations(id: string, { dryRun, ...options }: WriteOptions): Promise<void> {
  const input = { ...fieldsOf<Input<'voidObservations'>>(options), id }
  if (dryRun) return showPreview('voidObservations', input, options)
  const voiding = await (await connect()).voidObservations(input)
  show(options, voiding, () =>
    print(`Voided ${plural(voiding.voided, 'observation')} by ${id} (entry ${voiding.log_index}).`),
  )
}

export function addObserveCommands(program: Command): void {
  const command = addCommand(
    program,
    'observe [file]',
    'report how tasks went, or score them later: one, or a CSV, xlsx, Parquet or JSON file',
    [
      'vouchlog observe --delegate fixer --skill code-repair --task t-981 --score 0.9 --latency-ms 4200',
      'vouchlog observe outcomes.csv --skill code-repair',
      'vouchlog observe --task t-981 --name review --score 0.5',
      'vouchlog observe scores.csv',
      'cat outcomes.jsonl | vouchlog observe -',
    ],
  )
    .option('--delegate, --delegate-id <id>', 'the delegate, where a file does not say')
    .option('--skill <skill>', 'the skill, where a file does not say')
    .option('--model-version <version>', "the model version, where a file does not say (default: the card's)")
    .option('--observed-at, --date <time>', "when it happened, in place of a file's dates (default: now)")
    .option(
      '--ungraded',
      "log a file's rows that have no score, success or error, as calls that nothing has graded yet",
    )
    .action(observe)
  command.optionsGroup('One task:')
  for (const option of ONE_TASK) command.addOption(option)
  command.optionsGroup('A table:')
  for (const { flags, description } of FILE_FLAGS) command.option(flags, description)

  addCommand(
    program,
    'void <reporter>',
    'void the observations that a reporter logged in a period; this cannot be undone',
    ['vouchlog void router-eu --since 2026-12-20 --until 2026-12-24 --reason "its grader was broken"'],
  )
    .requiredOption('--since <time>', 'the start of the period', asTime)
    .option('--until <time>', 'its end (default: now)', asEndTime)
    .option('--reason <text>', 'why, for the history')
    .addOption(dryRunOption())
    .action(voidObservations)
}
