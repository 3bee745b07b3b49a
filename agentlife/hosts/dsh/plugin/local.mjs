// The plugin's own files, which must work while Python does not. `dsh_install/layout.py` describes them.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const FOLDER = dirname(fileURLToPath(import.meta.url))
const KEPT_FAULTS = 10

function read(name, otherwise) {
  try {
    return JSON.parse(readFileSync(join(FOLDER, name), 'utf8'))
  } catch {
    return otherwise
  }
}

/** JavaScript can cut an emoji in half, and half of one is not valid text in Python's JSON. */
export const toJson = (value) =>
  JSON.stringify(value, (_key, item) => (typeof item === 'string' ? item.toWellFormed() : item))

/** Windows refuses while a virus scanner or a reader holds either file, usually briefly. */
function rename(from, to, pauseMs = 5) {
  try {
    renameSync(from, to)
  } catch (error) {
    if (!['EPERM', 'EACCES', 'EBUSY'].includes(error.code) || pauseMs > 200) throw error
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs)
    rename(from, to, pauseMs * 2)
  }
}

/** Says whether it worked, and never throws: a full disk must not fail a turn. */
function write(name, value) {
  const path = join(FOLDER, 'local', name)
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    writeFileSync(`${path}.${process.pid}`, toJson(value), { mode: 0o600 })
    rename(`${path}.${process.pid}`, path)
    return true
  } catch (error) {
    console.error(`agentlife: ${error.message}`)
    return false
  }
}

let lastWords = { commands: {} }
export const words = () => (lastWords = read('words.json', lastWords))

export function noteFault(kind, cause = '') {
  const all = [read('local/failures.json', [])].flat()
  const others = all.filter((fault) => fault?.kind !== kind || fault.cause !== cause)
  if (others.length === all.length) console.error(`agentlife: worker ${kind} ${cause}`)
  write('failures.json', [...others, { time: new Date(), kind, cause }].slice(-KEPT_FAULTS))
}

/** Wraps a listener, since a throw fails the user's turn and an unhandled rejection ends DSH. */
export const guarded =
  (listener) =>
  (...values) => {
    try {
      listener(...values)
    } catch (error) {
      noteFault('failed', error.message)
    }
  }

let queued = 0

/** Leaves an event on disk until a worker has taken it. Names sort in the order of events. */
export function enqueue(event) {
  const name = `${Date.now()}-${String(++queued).padStart(9, '0')}-${process.pid}.json`
  if (!write(join('queue', name), { ...event, home: process.env.AGENTLIFE_HOME ?? '' })) {
    noteFault('failed', `cannot write to ${FOLDER}`)
  }
}
