import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { commandLine } from '../support/cli.ts'
import { scratchFolder, startRegistry } from '../support/registry.ts'

/** Words, with quotes around one that holds spaces. */
const words = (line) => [...line.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word)

/** The command, in a folder of its own. */
export function terminal(env = {}) {
  const cwd = scratchFolder()
  const cli = commandLine()
  const settings = (more = {}) => ({ cwd, ...more, env: { ...env, ...more.env } })
  const run = (line, more) => cli.run(words(line), settings(more))
  return {
    cwd,
    home: cli.home,
    run,
    json: (line, more) => cli.json(words(line), settings(more)),
    write: (name, text) => writeFileSync(join(cwd, name), text),
    async text(line, more) {
      const { code, stdout, stderr } = await run(line, more)
      expect(code, stderr).toBe(0)
      return stdout
    },
    async refusal(line, more) {
      const { code, stderr } = await run(line, more)
      expect(code).toBe(1)
      return stderr
    },
  }
}

/** A real registry, and the command as its admin. */
export async function session(options) {
  const registry = await startRegistry(options)
  return { ...registry, ...terminal({ VOUCHLOG_URL: registry.url(), VOUCHLOG_API_KEY: registry.admin.apiKey }) }
}

export const withKey = (key) => ({ env: { VOUCHLOG_API_KEY: key } })
