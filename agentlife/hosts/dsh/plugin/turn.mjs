// One turn's requests. Each is sent as early as it can be, so that the worker answers while DSH does its own work.
import { noteFault } from './local.mjs'
import { caller } from './messages.mjs'

const LIMIT_MS = 60_000

export class Turn {
  /** The id of the human's message that follows the latest block. */
  awaited
  #worker
  #session
  #leftMs
  #failed = false
  #beginning
  #prepared
  #fixes = []

  constructor(worker, session, waitMs) {
    this.#worker = worker
    this.#session = session
    this.#leftMs = waitMs
    worker.start()
    this.#beginning = this.#ask('begin')
  }

  /** The persona and the tools, once in a turn. */
  beginning() {
    const asked = this.#beginning
    this.#beginning = undefined
    return this.#wait(asked)
  }

  prepare(text) {
    this.#prepared = { text, asked: this.#ask('prompt', { text }) }
  }

  /** What was prepared counts on earlier blocks, so a compaction voids it. */
  discard() {
    this.#prepared = undefined
  }

  block(text) {
    if (this.#prepared?.text !== text) this.prepare(text) // Another plugin may have changed the message.
    const { asked } = this.#prepared
    this.discard()
    return this.#wait(asked)
  }

  /** Asks at once whether a tool call's error is known, so that the answer is there for the next step. */
  failed(output) {
    this.#fixes.push(this.#ask('failure', { text: output }))
  }

  /** The blocks for the errors since the last step. */
  async fixes() {
    const blocks = []
    for (const asked of this.#fixes.splice(0)) blocks.push(await this.#wait(asked))
    return blocks.filter(Boolean)
  }

  #ask(method, params) {
    if (this.#failed) return
    return this.#worker.call(method, { ...caller(this.#session), ...params }, LIMIT_MS).then(
      (result) => ({ result }),
      (error) => ({ error }),
    )
  }

  /** Gives nothing when the worker fails. All waits of one turn share its time. */
  async #wait(asked) {
    if (!asked || this.#failed) return
    const began = performance.now()
    let timer
    const late = new Promise((done) => (timer = setTimeout(done, Math.max(this.#leftMs, 1), { error: { late: true } })))
    const { result, error } = await Promise.race([asked, late])
    clearTimeout(timer)
    this.#leftMs -= performance.now() - began
    if (error) this.#failed = true
    if (error?.late) noteFault('late')
    if (error?.answered) noteFault('failed', error.message)
    return result
  }
}
