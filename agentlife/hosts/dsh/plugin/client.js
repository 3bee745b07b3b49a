// The browser half: a status bar, a home button and a settings section. It shows what the worker words.
window.__ModuleLoader__.load({
  id: 'dsh-agentlife', // The name in package.json.
  factory(require) {
    const { createElement: h, Fragment, useEffect, useState } = require('react')
    const REFRESH_MS = 5000
    const STYLE = `
      .agentlife-bar { display: flex; flex-wrap: wrap; align-items: center; justify-content: center; gap: 2px 14px;
        max-width: var(--dsh-composer-card-max-width); margin: 0 auto; padding: 2px 16px; user-select: none;
        font-size: 12px; line-height: 20px; color: var(--dsw-alias-label-tertiary) }
      .agentlife-gauge { display: inline-flex; align-items: center; gap: 6px }
      .agentlife-gauge i { width: 36px; height: 4px; border-radius: 2px;
        background: linear-gradient(90deg, #d98a4e var(--value), #8884 var(--value)) }
      .agentlife-button { border: 0; background: none; color: inherit; font: inherit; cursor: pointer;
        padding: 2px 8px; border-radius: 8px }
      .agentlife-button:hover { background: var(--dsw-alias-interactive-bg-hover) }
      .agentlife-home { font-size: 13px; color: var(--dsw-alias-label-secondary) }
      .agentlife-problem { color: var(--dsw-alias-state-error-primary); max-width: 100%; overflow: hidden;
        text-overflow: ellipsis; white-space: nowrap }
      .agentlife-page { display: block; width: 100%; height: 100%; min-height: 70vh; border: 0; border-radius: 12px }
      .agentlife-dialog { width: min(1100px, 92vw); height: 88vh; padding: 0; border: 0; border-radius: 12px;
        margin: auto; overflow: visible }
      .agentlife-dialog::backdrop { background: #0009 }
      .agentlife-dialog > button { position: absolute; top: -30px; right: 0; color: #fff; font-size: 14px }`

    const address = (query) => `api/agentlife?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`
    // DSH's login cookie goes with each request.
    const getJson = (url, options) => fetch(url, options).then((response) => response.json())

    function useWords() {
      const [words, setWords] = useState({})
      useEffect(() => void getJson('api/agentlife.words').then(setWords, () => {}), [])
      return words
    }

    function Page({ session, view }) {
      const theme = document.body.hasAttribute('data-ds-dark-theme') ? 'dark' : 'light'
      return h('iframe', { className: 'agentlife-page', title: 'agentlife', src: `${address({ theme, session })}#${view}` })
    }

    function PageDialog({ session, view, onClose }) {
      const close = (event) => event.target === event.currentTarget && onClose()
      return h(
        'dialog',
        { className: 'agentlife-dialog', ref: (node) => void (node?.open === false && node.showModal()), onClose, onClick: close },
        h('button', { className: 'agentlife-button', onClick: onClose }, useWords().close),
        h(Page, { session, view }),
      )
    }

    function Opener({ session, view, className = '', title, children }) {
      const [open, setOpen] = useState(false)
      return h(
        Fragment,
        null,
        h('button', { className: `agentlife-button ${className}`, type: 'button', title, onClick: () => setOpen(true) }, children),
        open && h(PageDialog, { session, view, onClose: () => setOpen(false) }),
      )
    }

    function Bar({ sessionId: session }) {
      const [bar, setBar] = useState({})
      useEffect(() => {
        let timer
        let shown = true
        async function refresh() {
          const fresh = !document.hidden && (await getJson(address({ route: 'bar', session })).catch(() => {}))
          if (!shown) return
          if (fresh) setBar(fresh)
          timer = setTimeout(refresh, REFRESH_MS)
        }
        refresh()
        return () => ((shown = false), clearTimeout(timer))
      }, [session])
      const [poked, setPoked] = useState()
      useEffect(() => {
        const timer = poked && setTimeout(setPoked, REFRESH_MS)
        return () => clearTimeout(timer)
      }, [poked])
      const poke = () =>
        getJson(address({ route: 'poke', session }), { method: 'POST', body: '{}' }).then(
          (fresh) => (setBar(fresh), setPoked(fresh)),
          () => {},
        )
      const gauge = ({ key, label, value, word }) =>
        h('span', { key, className: 'agentlife-gauge', title: `${word} (${value})` }, label, h('i', { style: { '--value': `${value}%` } }))
      const problem = bar.error || bar.problem
      return h(
        'div',
        { className: 'agentlife-bar', onDoubleClick: poke },
        h('span', null, bar.face),
        bar.gauges?.map(gauge),
        h('span', null, bar.memories),
        bar.private && h('strong', null, bar.private),
        h('span', { role: 'status' }, poked?.note),
        bar.hint && h(Opener, { session, view: 'memory?in=inbox.md' }, bar.hint),
        problem && h(Opener, { session, view: 'settings', className: 'agentlife-problem', title: problem }, problem),
      )
    }

    const HomeButton = ({ sessionId: session }) =>
      h(Opener, { session, view: 'home', className: 'agentlife-home' }, useWords().home)

    function apply(ctx) {
      ctx.effect(() => {
        const style = document.head.appendChild(Object.assign(document.createElement('style'), { textContent: STYLE }))
        return () => style.remove()
      })
      const fill = (name, component, options) =>
        ctx.slots.inject(name, () => ctx.slots.register({ name, id: 'agentlife', order: 50, ...options }, component))
      fill('conversation.input.dock', Bar)
      fill('conversation.session.header.actions', HomeButton)
      fill('settings.section', () => h(Page, { view: 'settings' }), { label: () => 'agentlife' })
    }

    return { inject: ['slots'], apply }
  },
})
