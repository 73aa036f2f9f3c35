// Follows a guide as its reader would: a block with a title is saved as that file, and the other `sh` blocks run in one shell.
import { execFile } from 'node:child_process'
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { commandLine } from '../support/cli.ts'
import { projectWithPackage } from '../support/installed.ts'

const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url))

export const guideNamed = (name) => readFileSync(inRepository(`docs/guides/${name}.md`), 'utf8')

export const blocksOf = (guide) =>
  [...guide.matchAll(/^```(\w+)(?: title="(.+?)")?\n(.*?)^```$/gms)].map(([, language, title, code]) => ({
    language,
    title,
    code,
  }))

/** A folder like a clone of the repository, and a way to run a script there with `vouchlog` on the PATH. */
export function readersFolder() {
  const cwd = projectWithPackage()
  cpSync(inRepository('examples'), join(cwd, 'examples'), { recursive: true })
  symlinkSync(inRepository('node_modules/.bin/tsx'), join(cwd, 'node_modules/.bin/tsx'))
  const PATH = [join(cwd, 'node_modules/.bin'), process.env.PATH].join(delimiter)
  const run = (script, env) =>
    promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], {
      cwd,
      env: { PATH, HOME: process.env.HOME, ...env },
    })
  return { cwd, run }
}

/** `through` gives the address of a proxy for the registry's. */
export async function follow(name, through = (url) => url) {
  const cli = commandLine()
  const registry = await cli.serve()
  const { cwd, run } = readersFolder()
  let script = ''
  const guide = guideNamed(name)
  for (const { language, title, code } of blocksOf(guide)) {
    if (title) writeFileSync(join(cwd, title), code)
    else if (language === 'sh') script += code
  }
  const { stdout, stderr } = await run(script, {
    VOUCHLOG_HOME: cli.home,
    VOUCHLOG_URL: await through(registry.url),
    VOUCHLOG_API_KEY: registry.admin.apiKey,
  })
  return { ...registry, guide, stdout, stderr, read: (file) => readFileSync(join(cwd, file), 'utf8') }
}
