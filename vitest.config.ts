import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.ts',
    include: ['test/**/*.test.ts'],
    // Files share a worker's modules, which spares each the time to load and compile the server.
    isolate: false,
    execArgv: [
      '--enable-source-maps',
      '--import',
      fileURLToPath(new URL('test/support/load-source.js', import.meta.url)),
    ],
    server: { deps: { external: [/\/src\/.*\.ts$/] } },
    restoreMocks: true,
    unstubEnvs: true,
    maxWorkers: Math.max(2, availableParallelism() - 1),
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
})
