// The Worker as wrangler would deploy it, on a real workerd. Nothing here needs vitest or the network.
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { Miniflare } from 'miniflare'

const root = fileURLToPath(new URL('../..', import.meta.url))
const OFFLINE = {
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
}

/** Bundles through wrangler.toml into `folder`. */
export async function buildWorker(folder) {
  const wrangler = join(root, 'node_modules/wrangler/bin/wrangler.js')
  await promisify(execFile)(process.execPath, [wrangler, 'deploy', '--dry-run', '--outdir', folder], {
    cwd: root,
    env: { ...process.env, ...OFFLINE, WRANGLER_LOG_PATH: join(folder, 'logs') },
  })
  return { folder }
}

export async function wranglerOptions() {
  const { unstable_getMiniflareWorkerOptions } = await import('wrangler')
  return unstable_getMiniflareWorkerOptions(join(root, 'wrangler.toml')).workerOptions
}

/** Runs a build with wrangler.toml's bindings and `secrets`. Its objects live in the folder `data`. */
export async function startWorker(build, { data, secrets }) {
  const { compatibilityDate, compatibilityFlags, durableObjects, modulesRules, bindings } = await wranglerOptions()
  const output = []
  const miniflare = new Miniflare({
    name: 'vouchlog',
    host: '127.0.0.1',
    port: 0,
    cf: false,
    modules: true,
    modulesRoot: build.folder,
    scriptPath: join(build.folder, 'index.js'),
    modulesRules,
    compatibilityDate,
    compatibilityFlags,
    durableObjects,
    durableObjectsPersist: data,
    bindings: { ...bindings, ...secrets },
    handleRuntimeStdio(...streams) {
      for (const stream of streams) stream.on('data', (chunk) => output.push(chunk))
    },
  })
  const { origin } = await miniflare.ready
  return { url: origin, output: () => output.join(''), close: () => miniflare.dispose() }
}
