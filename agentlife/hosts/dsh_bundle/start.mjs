// The bundle's entry. It has Python prepare what `agentlife install` would, and then mounts that same plugin.
// Row config: { python?, waitMs? }, where python is tried before those on PATH.
import { createHash } from 'node:crypto'
import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { findPython, runScript } from './python.mjs'

const SOURCE = fileURLToPath(new URL('../../..', import.meta.url))
const SCRIPT = fileURLToPath(new URL('environment.py', import.meta.url))
const ROW_ID = 'agentlife-from-bundle'

export const name = 'agentlife-bundle'
export const inject = ['commands', 'dshHomePath', 'loader']

export function apply(ctx, config) {
  const folder = ctx.dshHomePath('agentlife-bundle')
  const log = join(folder, 'setup.log')
  const digest = sourceDigest()
  const installedRow = () => [...ctx.loader.entries()].find(({ options }) => options.id === 'agentlife')?.options
  let state = 'ready'
  let mounted = false
  let stopped = false

  function mount() {
    const ready = readReady(folder)
    if (!ready || stopped || installedRow()) return
    // As a row, since DSH looks for a browser half only in rows. The loader's own list is never saved.
    const row = { id: ROW_ID, name: pathToFileURL(ready.entry).href, config: { ...config, python: ready.python } }
    mounted = true
    ctx.loader.create(row).catch(report)
  }

  async function unmount() {
    if (!mounted) return
    mounted = false
    if (ctx.loader.store[ROW_ID]) await ctx.loader.remove(ROW_ID)
  }

  async function setUp() {
    const python = await findPython(config?.python, folder)
    if (!python) state = 'no_python'
    else state = (await runScript(python, [SCRIPT, SOURCE, folder, digest], folder, log)) ? 'ready' : 'failed'
    mount() // After an upgrade that failed, this is the earlier version.
    if (state !== 'ready') report(describe())
  }

  function describe() {
    if (installedRow()) return say('installed_too')
    if (state === 'failed' && mounted) return say('not_upgraded', { log })
    if (state === 'ready' && !mounted) return say('restart')
    return say(state, { log, command: readReady(folder)?.command })
  }

  ctx.effect(() => () => {
    stopped = true
    return unmount()
  })
  // DSH may take up the row of `agentlife install` while it runs.
  ctx.on('internal/plugin', () => void (mounted && installedRow() && unmount().catch(report)), { global: true })
  ctx.commands.register({
    name: 'agentlife',
    description: say('description'),
    handler: () => ({ kind: 'success', text: describe() }),
  })

  // The row of `agentlife install` goes first. If it names the private environment, that is still upgraded.
  if (installedRow() && !String(installedRow().config?.python).startsWith(folder)) return
  if (readReady(folder)?.digest === digest) {
    mount()
  } else {
    state = 'setting_up'
    setUp().catch((error) => {
      state = 'failed'
      report(error)
    })
  }
}

const report = (problem) => console.error(`agentlife: ${problem}`)

/** What `prepare.py` wrote, unless something that it needs has gone since. */
function readReady(folder) {
  try {
    const ready = JSON.parse(readFileSync(join(folder, 'ready.json'), 'utf8'))
    return ready.needs.every((path) => existsSync(path)) ? ready : undefined
  } catch {
    return undefined
  }
}

/** Tells one upgrade from the next, which a version number does not for a git URL. */
function sourceDigest() {
  const names = readdirSync(join(SOURCE, 'agentlife'), { recursive: true }).map((name) => join('agentlife', name))
  const hash = createHash('sha256')
  for (const name of ['pyproject.toml', ...names.sort()]) {
    const path = join(SOURCE, name)
    if (!name.includes('__pycache__') && statSync(path).isFile()) hash.update(name).update(readFileSync(path))
  }
  return hash.digest('hex')
}

/** A message of `[bundle]` in `lang/<code>/dsh.toml`. There may be no Python to read it. */
function say(key, values) {
  const code = Intl.DateTimeFormat().resolvedOptions().locale.startsWith('zh') ? 'zh' : 'en'
  const [, table] = readFileSync(join(SOURCE, 'agentlife', 'lang', code, 'dsh.toml'), 'utf8').split('[bundle]')
  const [, quoted] = table.match(new RegExp(`^${key} = (".*")`, 'm'))
  return JSON.parse(quoted).replace(/\{(\w+)\}/g, (_, name) => values[name])
}
