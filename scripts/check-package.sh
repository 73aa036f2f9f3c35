#!/usr/bin/env bash
# Installs the last commit in empty folders, from `npm pack` and from a git URL, and uses each as a user would.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
server=
trap 'if [ -n "$server" ]; then kill "$server" 2>/dev/null || true; fi; rm -rf "$work"' EXIT
unset "${!VOUCHLOG_@}"

step() { printf '[%3ds] %s\n' "$SECONDS" "$*"; }
fail() { printf 'check-package: %s\n' "$*" >&2; exit 1; }
quietly() { "$@" >"$work/output" 2>&1 || { cat "$work/output" >&2; fail "this failed: $*"; }; }

install_in() {
  mkdir "$work/$1" && cd "$work/$1"
  echo '{ "private": true, "type": "module" }' >package.json
  step "$1: install"
  quietly npm install --no-audit --no-fund --prefer-offline "$2"
  node -e "new (require('better-sqlite3'))(':memory:')" 2>/dev/null ||
    fail "npm did not run better-sqlite3's install script. On npm 11 and later: npm approve-scripts better-sqlite3. Then, on any: npm rebuild better-sqlite3 --ignore-scripts=false"
}

use() {
  export VOUCHLOG_HOME="$PWD/home"
  local vouchlog=node_modules/.bin/vouchlog
  step "demo"
  quietly "$vouchlog" demo

  step "serve, and both libraries"
  "$vouchlog" serve --port 0 >serve.log 2>&1 &
  server=$!
  for _ in $(seq 300); do
    if [ -f home/server.json ] || ! kill -0 "$server" 2>/dev/null; then break; fi
    sleep 0.1
  done
  [ -f home/server.json ] || fail "the server did not start: $(cat serve.log)"
  cp "$root/test/integrations/consumer.ts" .
  for resolution in "nodenext --moduleResolution nodenext" "esnext --moduleResolution bundler"; do
    # shellcheck disable=SC2086
    quietly "$root/node_modules/.bin/tsc" consumer.ts --strict --skipLibCheck false --target es2023 --module $resolution
  done
  quietly node --input-type=module -e "
    import { readFileSync as read } from 'node:fs'
    import { useBoth } from './consumer.js'
    await useBoth(JSON.parse(read('home/server.json')).url, read('home/keys/admin.key', 'utf8').trim())"
  quietly "$vouchlog" audit
  kill "$server" && wait "$server"
  server=
}

# Where better-sqlite3 has to be compiled, once is enough: its installer takes this checkout's build from a folder.
keep_addon() {
  local name
  name=$(node -p "'better-sqlite3-v' + require('better-sqlite3/package.json').version + '-node-v' + process.versions.modules + '-' + process.platform + '-' + process.arch")
  tar -czf "$work/$name.tar.gz" -C "$root/node_modules/better-sqlite3" build/Release/better_sqlite3.node
  export npm_config_better_sqlite3_local_prebuilds="$work"
}

step "pack"
git clone --quiet "$root" "$work/clone"
ln -s "$root/node_modules" "$work/clone/node_modules"
cd "$work/clone"
quietly npm pack --pack-destination "$work"

keep_addon
install_in tarball "$work"/vouchlog-*.tgz
use
install_in git "git+file://$work/clone"
use
step "both installs work"
