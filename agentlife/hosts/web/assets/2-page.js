// The address's hash names a view, which Python renders. Forms say what they do:
//   data-action   is sent to that route        data-auto    as soon as a field changes
//   data-live     its fields are the query     data-guard   asks before its draft is thrown away

const POLL_MS = 300
const page = document.querySelector('#page')
const offline = document.querySelector('#offline')
const toast = document.querySelector('#toast')
const OFFLINE = offline.textContent
let version, latest, typing, toastTimer

function whereabouts() {
  const [, view, query] = /^#?([^?]*)(.*)/.exec(location.hash)
  return { view: view || 'home', query: Object.fromEntries(new URLSearchParams(query)) }
}

/** DSH relays one path only, so every call goes to the page's own address. */
async function call(route, query, form) {
  const own = Object.fromEntries(new URLSearchParams(location.search))
  const address = `${location.pathname}?${new URLSearchParams({ ...query, ...own, route })}`
  const sent = form && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(form) }
  const response = await fetch(address, sent).catch(() => null)
  if (response?.ok) return response
  const refusal = await response?.json().catch(() => null)
  throw new Error(refusal?.error ?? OFFLINE)
}

function showTrouble(error) {
  offline.hidden = !error
  offline.textContent = error?.message ?? ''
}

async function show() {
  const mine = (latest = Symbol())
  const { view, query } = whereabouts()
  try {
    const fresh = document.createElement('template')
    fresh.innerHTML = await (await call(view, query)).text()
    if (mine !== latest) return
    morphChildren(page, fresh.content)
    const frame = page.firstElementChild
    version = frame.dataset.version
    document.documentElement.lang = frame.lang
    document.title = frame.dataset.title
    showTrouble(null)
  } catch (error) {
    version = null
    showTrouble(error)
  }
}

async function poll() {
  try {
    if (!document.hidden) {
      const now = await (await call('version', { private: whereabouts().query.private ?? '' })).json()
      if (now !== version) await show()
    }
  } catch (error) {
    version = null
    showTrouble(error)
  }
  setTimeout(poll, version === null ? 2000 : POLL_MS)
}

function say(note, { undo, isError, lasting } = {}) {
  const [text, button] = toast.children
  text.textContent = note
  toast.className = note ? (isError ? 'shown error' : 'shown') : ''
  button.hidden = !undo
  button.onclick = () => act(undo.route, undo)
  clearTimeout(toastTimer)
  if (note) toastTimer = setTimeout(() => say(''), undo || isError || lasting ? 15000 : 4000)
}

async function act(route, fields, form) {
  if (form?.ariaBusy) return
  if (form) form.ariaBusy = 'true'
  let done
  try {
    done = await (await call(route, {}, fields)).json()
  } catch (error) {
    form?.toggleAttribute('data-failed', true)
    return say(error.message, { isError: true })
  } finally {
    if (form) form.ariaBusy = null
  }
  form?.removeAttribute('data-dirty')
  const next = done.go ?? form?.dataset.then
  if (next && next !== location.hash) location.hash = next
  else await show()
  say(done.note ?? '', done)
}

const hasDraft = () => page.querySelector(`${DRAFT}[data-guard]`)

addEventListener('submit', (event) => {
  event.preventDefault()
  const form = event.target
  const fields = Object.fromEntries(new FormData(form, event.submitter))
  const { action, folder } = { ...form.dataset, ...event.submitter?.dataset }
  if (folder !== undefined) {
    location.search = new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(location.search)), ...fields })
  } else if (action) {
    act(action, fields, form)
  }
})

function typed({ target: { form }, isComposing }) {
  if (!form?.matches('[data-live]')) return form?.toggleAttribute('data-dirty', true)
  if (isComposing) return
  const filled = [...new FormData(form)].filter(([, value]) => value)
  history.replaceState(null, '', `#${whereabouts().view}?${new URLSearchParams(filled)}`)
  latest = null // An answer that is still on its way is for the older text.
  clearTimeout(typing)
  typing = setTimeout(show, 80)
}
addEventListener('input', typed)
addEventListener('compositionend', typed)
addEventListener('change', ({ target: { form } }) => form?.matches('[data-auto]') && form.requestSubmit())

addEventListener('click', (event) => {
  const link = event.target.closest('a[href^="#"]')
  if (link?.matches('.skip')) {
    event.preventDefault()
    page.querySelector('main').focus()
  } else if (link && hasDraft() && !link.matches('[data-discards]') && !confirm(page.firstElementChild.dataset.leave)) {
    event.preventDefault()
  }
})
addEventListener('beforeunload', (event) => hasDraft() && event.preventDefault())

addEventListener('hashchange', async ({ oldURL, newURL }) => {
  for (const form of page.querySelectorAll(DRAFT)) form.removeAttribute('data-dirty')
  const before = page.querySelector('main')
  await show()
  const main = page.querySelector('main')
  const [from, to] = [oldURL, newURL].map((address) => /[?&]page=(\d+)/.exec(address)?.[1])
  if (main !== before || from !== to) {
    scrollTo(0, 0)
    main.focus({ preventScroll: true })
  }
  page.querySelector('[data-focus]')?.focus()
})

addEventListener('keydown', (event) => {
  const field = event.target.closest('input, textarea, select')
  if (event.key === '/' && !field) {
    event.preventDefault()
    const search = page.querySelector('[type=search]')
    if (search) search.focus()
    else page.querySelector('nav a[href="#memory"]').click()
  } else if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) {
    field?.form?.requestSubmit()
  }
})

await show()
poll()
