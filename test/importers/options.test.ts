import { readFileSync } from 'node:fs'
import { Command } from 'commander'
import { expect, it } from 'vitest'
import { IMPORT_FLAGS } from '../../src/importers/options/flags.ts'
import { folderOf, read, refusal } from './support.ts'

it('takes the options of a command that is built from IMPORT_FLAGS', async () => {
  const command = new Command().option('--dry-run')
  for (const { flags, description } of IMPORT_FLAGS) command.option(flags, description)
  expect(command.options.slice(1).map((option) => option.attributeName())).toEqual(IMPORT_FLAGS.map(({ key }) => key))
  command.parse('--dry-run --skill s --scale 100 --sample-size 8 --model-version v2 --agents a*'.split(' '), {
    from: 'user',
  })
  const { claims } = await read(folderOf({ 'a.csv': 'model,score\nalpha,75\nbeta,50' }), command.opts())
  expect(claims).toMatchObject([
    { delegate_id: 'alpha', skill: 's', quality_score: 0.75, sample_size: 8, model_version: 'v2' },
  ])
})

it('names the flag of a bad option', async () => {
  await expect(read('examples', { sampleSize: '0' })).rejects.toThrow(/^--sample-size: must be at least 1/)
})

it('documents every flag', () => {
  const page = readFileSync('docs/importing.md', 'utf8')
  for (const { flags } of IMPORT_FLAGS) expect(page).toContain(`\`${flags}\``)
})

it('refuses a missing path, an empty folder, and a folder with one unclear file', async () => {
  expect(await refusal(read('examples/absent.csv'))).toContain('absent.csv: there is no such file')
  expect(await refusal(read(folderOf({})))).toContain('there is no .csv')
  const folder = folderOf({ 'a.csv': 'agent,task,score\na,t,1', 'b.csv': 'agent,task,score\nb,t,85' })
  expect(await refusal(read(folder))).toContain('b.csv: line 2')
})
