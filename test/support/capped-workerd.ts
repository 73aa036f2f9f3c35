// workerd with a limit on its heap, which Miniflare cannot set. Past the limit, the process dies.
import { readdirSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { freePort, startListening } from './programs.ts'
import { wranglerOptions } from './workerd.ts'

// The registry's object, which also answers /rows-read with the figure that Cloudflare bills and limits.
const METERED = `
import { RegistryObject as Plain } from './index.js'
export { default, CheckpointObject } from './index.js'
let rows = 0
export class RegistryObject extends Plain {
  constructor({ storage }, env) {
    const exec = (...args) => {
      const cursor = storage.sql.exec(...args)
      const counted = (found) => ((rows += cursor.rowsRead), found)
      return { toArray: () => counted(cursor.toArray()), raw: () => ({ toArray: () => counted(cursor.raw().toArray()) }) }
    }
    super({ storage: { kv: storage.kv, sql: { exec }, transactionSync: (work) => storage.transactionSync(work) } }, env)
  }
  fetch(request) {
    return request.url.endsWith('/rows-read') ? Response.json(rows) : super.fetch(request)
  }
}`

export async function startCappedWorker({ folder }, { data, secrets, heapMegabytes }) {
  const { compatibilityDate, compatibilityFlags, durableObjects, bindings } = await wranglerOptions()
  const port = await freePort()
  const objects = Object.entries(durableObjects)
  const module = (name) => `(name = "${name}", ${name.endsWith('.sql') ? 'text' : 'esModule'} = embed "${name}")`
  writeFileSync(join(folder, 'metered.js'), METERED)
  writeFileSync(
    join(folder, 'config.capnp'),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      v8Flags = ["--max-old-space-size=${heapMegabytes}"],
      sockets = [(name = "http", address = "127.0.0.1:${port}", http = (), service = "main")],
      services = [
        (name = "data", disk = (path = "${data}", writable = true)),
        (name = "main", worker = (
          modules = [${['metered.js', 'index.js', ...readdirSync(folder).filter((name) => name.endsWith('.sql'))].map(module)}],
          compatibilityDate = "${compatibilityDate}",
          compatibilityFlags = ${JSON.stringify(compatibilityFlags)},
          durableObjectStorage = (localDisk = "data"),
          durableObjectNamespaces = [${objects.map(([name, { className }]) => `(className = "${className}", uniqueKey = "${name}", enableSql = true)`)}],
          bindings = [
            ${objects.map(([name, { className }]) => `(name = "${name}", durableObjectNamespace = "${className}")`)},
            ${Object.entries({ ...bindings, ...secrets }).map(([name, text]) => `(name = "${name}", text = "${text}")`)}
          ]
        ))
      ]
    );`,
  )
  const workerd = createRequire(import.meta.url)('workerd').default
  const stop = await startListening(workerd, ['serve', 'config.capnp'], { cwd: folder }, port)
  onTestFinished(() => stop('SIGKILL'))
  const url = `http://127.0.0.1:${port}`
  return { url, stop: () => stop('SIGKILL'), rowsRead: async () => (await fetch(`${url}/rows-read`)).json() }
}
