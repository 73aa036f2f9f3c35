// Servers that tests start for themselves: on loopback, in a temporary folder, and never as root.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chownSync, existsSync, mkdtempSync, writeFileSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

/** Debian puts servers in /usr/sbin, which only root has on its PATH. */
export const findProgram = (name) =>
  [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'].map((folder) => join(folder, name)).find(existsSync)

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await new Promise((closed) => server.close(closed))
  return port
}

/** A new folder, and the options that run a program in it. PostgreSQL and PgBouncer refuse to run as root. */
export function serverFolder(name) {
  const folder = mkdtempSync(join(tmpdir(), `vouchlog-${name}-`))
  const id = (flag) => Number(execFileSync('id', [flag, 'postgres']))
  const user = process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined
  if (user) chownSync(folder, user.uid, user.gid)
  function write(file, text) {
    const path = join(folder, file)
    writeFileSync(path, text, { mode: 0o600 })
    if (user) chownSync(path, user.uid, user.gid)
    return path
  }
  return { folder, write, inFolder: { ...user, cwd: folder } }
}

function isListening(port) {
  const socket = connect(port, '127.0.0.1')
  return once(socket, 'connect').then(
    () => Boolean(socket.destroy()),
    () => false,
  )
}

/** Resolves once the program listens on `port`, with the function that stops it. */
export async function startListening(name, args, options, port) {
  const child = spawn(findProgram(name) ?? name, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] })
  let output = ''
  child.stderr.on('data', (chunk) => {
    output += chunk
  })
  await once(child, 'spawn')
  const closed = once(child, 'close')
  while (!(await isListening(port))) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`${name} did not start: ${output}`)
    await sleep(10)
  }
  return async (signal = 'SIGTERM') => {
    child.kill(signal)
    await closed
  }
}
