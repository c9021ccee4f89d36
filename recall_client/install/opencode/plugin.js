// Recall's plugin for OpenCode 1 and 2. Written by `recall install`, and removed by `recall uninstall`.
// What it gives the model goes into the system prompt, which OpenCode does not store.
import { execFile } from "node:child_process"
import { homedir } from "node:os"
import { resolve } from "node:path"

const INSTALLED = {}
const PATIENCE = 2500 // Milliseconds that a turn can be held up. Each hook gives up by itself after one second.
const QUIET = 30 * 60_000 // A session that is idle this long has ended, until its next prompt.

// OpenCode aborts the turn if a hook throws, and waits for a slow one without limit.
const guarded = (hook) => (...input) =>
  new Promise((done) => {
    const timer = setTimeout(done, PATIENCE)
    const settle = () => done(clearTimeout(timer))
    new Promise((run) => run(hook(...input))).then(settle, settle)
  })

function database(channel) {
  const { OPENCODE_DB, OPENCODE_DISABLE_CHANNEL_DB, XDG_DATA_HOME } = process.env
  const usual = /^(latest|dev|beta|next|prod)$/.test(channel) || /^(1|true)$/.test(OPENCODE_DISABLE_CHANNEL_DB)
  const name = OPENCODE_DB || (usual ? "opencode.db" : `opencode-${channel.replace(/[^\w.-]/g, "-")}.db`)
  return resolve(XDG_DATA_HOME || `${homedir()}/.local/share`, "opencode", name)
}

// Resolves to the hook's answer, which is empty after any failure.
function callHook(payload) {
  return new Promise((done) => {
    const options = { cwd: "/", timeout: PATIENCE, killSignal: "SIGKILL" }
    const child = execFile("/bin/sh", [INSTALLED.script], options, (_, output) => done(output))
    child.stdin.on("error", () => {}).end(JSON.stringify(payload))
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

// `describe(id)` resolves to a session's `{ directory, isNew, isSubagent }`, or to nothing if it is not ours.
function follow({ describe, notify, channel = "latest" }) {
  const sessions = new Map()
  const sending = new Set()

  async function find(id) {
    const found = sessions.get(id) ?? (await describe(id))
    if (found && !sessions.has(id)) sessions.set(id, { id, ...found })
    return sessions.get(id)
  }

  async function send(session, hook_event_name, fields) {
    const place = { session_id: session.id, cwd: session.directory, transcript_path: database(channel) }
    const call = callHook({ hook_event_name, ...place, headless: session.headless, ...fields })
    sending.add(call)
    const answer = await call
    sending.delete(call)
    if (answer.systemMessage && !session.headless) guarded(notify)(answer.systemMessage, session.id)
    return answer.hookSpecificOutput?.additionalContext ?? ""
  }

  function end(session) {
    clearTimeout(session.timer)
    session.open = false
    return send(session, "SessionEnd")
  }

  return {
    // `headless` says that a script has sent the prompt.
    async prompt(id, prompt, headless) {
      const session = await find(id)
      if (!session) return
      session.headless ??= headless
      if (session.isSubagent) {
        session.handoff ??= send(session, "SubagentStart")
        return
      }
      if (session.headless && !headless) {
        // A person goes on with a script's session, which therefore starts again.
        Object.assign(session, { headless, isNew: false, handoff: undefined })
      }
      clearTimeout(session.timer)
      session.open = true
      // A resumed session has lost its system prompt, so it needs the whole hand-off, as after a clearing.
      session.handoff ??= send(session, "SessionStart", { source: session.isNew ? "startup" : "clear" })
      await session.handoff
      session.passages = (await send(session, "UserPromptSubmit", { prompt })) || session.passages
    },
    async context(id) {
      const session = sessions.get(id)
      if (!session) return ""
      if (session.compacted && !session.isSubagent) {
        session.compacted = session.passages = undefined
        session.handoff = send(session, "SessionStart", { source: "compact" })
      }
      return [await session.handoff, session.passages].filter(Boolean).join("\n\n")
    },
    compacted(id) {
      if (sessions.has(id)) sessions.get(id).compacted = true
    },
    async idle(id) {
      const session = await find(id)
      if (!session || session.isSubagent) return
      clearTimeout(session.timer)
      session.open = true
      session.timer = setTimeout(end, QUIET, session).unref()
      await send(session, "Stop")
    },
    async close() {
      await Promise.all(sending)
      await Promise.all([...sessions.values()].filter((session) => session.open).map(end))
    },
  }
}

const mcpServer = () => ({ type: "local", command: [...INSTALLED.server], environment: { ...INSTALLED.environment } })

// OpenCode 1.
async function server({ client }) {
  const recall = follow({
    notify: (message) => client.tui.showToast({ body: { message, variant: "info" } }),
    async describe(id) {
      const path = { id }
      const asked = [client.session.get({ path }), client.session.messages({ path, query: { limit: 1 } })]
      const [{ data: info }, { data: messages }] = await Promise.all(asked)
      return { directory: info.directory, isNew: !messages?.length, isSubagent: Boolean(info.parentID) }
    },
  })
  return {
    config: guarded((config) => {
      if (config.mcp?.recall) return
      config.mcp = { ...config.mcp, recall: mcpServer() }
      const rules = typeof config.permission === "string" ? { "*": config.permission } : config.permission
      const asking = Object.fromEntries(INSTALLED.writingTools.map((tool) => [tool, "ask"]))
      config.permission = { ...asking, ...rules } // The last rule that matches wins, so the user's do.
    }),
    // OpenCode stores a command's template as if it had been typed.
    "command.execute.before": guarded((input, { parts }) => {
      const part = parts.find((part) => part.type === "text")
      if (part) part.metadata = { ...part.metadata, recall_typed: `/${input.command} ${input.arguments}`.trim() }
    }),
    "chat.message": guarded(({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.metadata?.recall_typed ?? part.text).join("\n\n")
      return recall.prompt(sessionID, prompt, process.argv.includes("run"))
    }),
    "experimental.chat.system.transform": guarded(async ({ sessionID }, { system }) => {
      if (system[0]?.startsWith("You are a title generator")) return
      const context = await recall.context(sessionID)
      if (context) system.push([system.pop(), context].join("\n\n")) // Some models refuse a second system message.
    }),
    event: guarded(({ event }) => {
      if (event.type === "session.compacted") recall.compacted(event.properties.sessionID)
      if (event.type === "session.idle") return recall.idle(event.properties.sessionID)
    }),
    dispose: guarded(recall.close),
  }
}

// OpenCode 2.
async function setup(ctx) {
  const recall = follow({
    channel: ctx.app?.channel,
    // A plugin can show a line here only by storing it in the session. So it shows just the one about RECALL=off,
    // which quotes nothing of the history. The user sees `description`, and the model `text`.
    async notify(message, sessionID) {
      const description = message.split(/ (?=Recall: )/).find((line) => /^Recall: this session .*RECALL=off/.test(line))
      if (description) await ctx.session.synthetic({ sessionID, description, text: "(A notice.)", resume: false })
    },
    async describe(sessionID) {
      const { parentID, location, fork, time } = await ctx.session.get({ sessionID })
      if (location.directory !== ctx.location.directory) return // Each folder has its own plugins.
      return { directory: location.directory, isNew: !fork && !time.idle, isSubagent: Boolean(parentID) }
    },
  })
  const listen = async () => {
    for await (const { type, data } of ctx.event.subscribe()) {
      if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) guarded(recall.idle)(data.sessionID)
    }
  }
  listen().catch(() => {})
  // The terminal interface lists the agents that a prompt mentions. `opencode run` lists only files, and so does an editor.
  const isFromRun = (prompt) => Boolean(prompt.files) && !prompt.agents && ctx.app?.name !== "acp"
  const onPrompt = ({ sessionID, prompt }) => recall.prompt(sessionID, prompt.text, isFromRun(prompt))
  const onRequest = async ({ sessionID, system }) => {
    const text = await recall.context(sessionID)
    if (text) system.push({ type: "text", text })
  }
  const addServer = (servers) => {
    if (!servers.get("recall")) servers.set("recall", mcpServer())
  }
  const askBeforeWriting = async (request) => {
    if (!INSTALLED.writingTools.includes(request.action) || request.effect !== "allow") return
    request.effect = "ask"
    const { data: agent } = await ctx.agent.get({ agentID: request.agent })
    if (agent.permissions.some((rule) => rule.action === request.action)) request.effect = "allow" // The user's own rule.
  }
  const onCompaction = ({ sessionID }) => recall.compacted(sessionID) // Its event can come after the next request.
  for (const [name, hook] of Object.entries({ prompt: onPrompt, context: onRequest, compaction: onCompaction })) {
    await guarded(() => ctx.session.hook(name, guarded(hook)))()
  }
  await guarded(async () => {
    await ctx.permission.hook("evaluate", guarded(askBeforeWriting))
    await ctx.mcp.transform(addServer)
  })()
  return guarded(recall.close)
}

export default { id: "recall", server, setup }
