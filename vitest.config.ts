import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

/** Other hosts, the browser, simulations, fuzzing, crashes and other long tests. `npm test` leaves these to `npm run test:slow`. */
const SLOW = [
  'hosts/*',
  'console/*browser',
  'simulation/simulation',
  'simulation/over-http',
  'api/fuzz',
  'proxy/fuzz',
  'relay/fuzz',
  'scores/otlp-fuzz',
  'durability/crash',
  'durability/relay-crash',
  'a2a/calling',
  'guides/*',
  'integrations/register',
  'audit/dishonest',
  'audit/backup',
  'audit/guide',
  'audit/live',
  'audit/replay',
  'relay/follow',
  'routing/marks',
  'witness/split-view',
  'rule1/upgrade',
  'cli/import',
].map((name) => `test/${name}.test.ts`)

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.ts',
    projects: [
      { extends: true, test: { name: 'main', include: ['test/**/*.test.ts'], exclude: SLOW } },
      { extends: true, test: { name: 'slow', include: SLOW } },
    ],
    // Files share a worker's modules, which spares each the time to load and compile the server.
    isolate: false,
    execArgv: [
      '--enable-source-maps',
      '--import',
      fileURLToPath(new URL('test/support/load-source.js', import.meta.url)),
    ],
    server: { deps: { external: [/\/src\/.*\.ts$/] } },
    // Tests reach only loopback, and Node takes 60 ms to load extra authorities in each command that they run.
    env: { NODE_EXTRA_CA_CERTS: '' },
    restoreMocks: true,
    unstubEnvs: true,
    maxWorkers: Math.max(2, availableParallelism() - 1),
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
})
