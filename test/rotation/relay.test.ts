import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { cliPath, commandLine } from '../support/cli.ts'

test("relays on the server's machine go on delivering after a leak", async () => {
  const cli = commandLine()
  const got = []
  const receiver = createServer(async (request, response) => {
    got.push(`${request.url} ${(await json(request)).text.split(' ')[0]}`)
    response.end()
  }).listen(0, '127.0.0.1')
  await once(receiver, 'listening')
  onTestFinished(() => receiver.close().closeAllConnections())
  const fileFor = (name) => {
    const url = `http://127.0.0.1:${receiver.address().port}/${name}`
    writeFileSync(join(cli.home, name), JSON.stringify({ webhooks: [{ url, format: 'slack' }] }))
    return join(cli.home, name)
  }
  const server = await cli.serve(['--relay', fileFor('beside')])
  await server.issuer('lab')
  const env = { VOUCHLOG_HOME: cli.home }
  const apart = spawn(process.execPath, [cliPath(), 'relay', '--config', fileFor('apart')], { env })
  onTestFinished(() => apart.kill('SIGKILL'))
  await once(apart.stdout, 'data')
  await cli.json(['keys', 'rotate-secret', '--leaked-since', new Date().toISOString()])
  const expected = ['/apart [key.compromised]', '/beside [key.compromised]']
  await vi.waitFor(() => expect(got.toSorted()).toEqual(expected), { timeout: 15_000 })
})
