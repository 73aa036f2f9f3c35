// The built command, in processes of its own, with a home of its own.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { inject, onTestFinished } from 'vitest'
import { scratchFolder, users } from './registry.ts'

export const cliPath = () => join(inject('dist'), 'cli.js')

export function commandLine(home = scratchFolder()) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('VOUCHLOG_'))
  const environment = (env) => ({ ...Object.fromEntries(inherited), VOUCHLOG_HOME: home, ...env })

  function run(args, { env, input = '', cwd } = {}) {
    return new Promise((resolve) => {
      const child = execFile(
        process.execPath,
        [cliPath(), ...args],
        { env: environment(env), cwd, maxBuffer: 1 << 28 },
        (_, stdout, stderr) => resolve({ code: child.exitCode, stdout, stderr }),
      )
      child.stdin.on('error', () => {}).end(input)
    })
  }

  async function json(args, options) {
    const { code, stdout, stderr } = await run([...args, '--json'], options)
    if (code !== 0) throw new Error(`vouchlog ${args.join(' ')} failed: ${stderr}`)
    return JSON.parse(stdout)
  }

  async function serve(args = [], env = {}) {
    const child = spawn(process.execPath, [cliPath(), 'serve', '--port', '0', ...args], { env: environment(env) })
    const exited = once(child, 'exit')
    const stop = (signal = 'SIGTERM') => {
      child.kill(signal)
      return exited
    }
    onTestFinished(() => stop('SIGKILL'))
    let output = ''
    const url = await new Promise((resolve, reject) => {
      const hear = (chunk) => {
        output += chunk
        const listening = /listening on (http:[^\s"]+)/.exec(output)
        if (listening) resolve(listening[1])
      }
      child.stdout.on('data', hear)
      child.stderr.on('data', hear)
      child.on('close', () => reject(new Error(output)))
    })
    const adminKey = env.VOUCHLOG_ADMIN_KEY ?? readFileSync(join(home, 'keys/admin.key'), 'utf8').trim()
    return { ...users(() => url, adminKey), url, child, stop, output: () => output }
  }

  return { home, run, json, serve }
}
