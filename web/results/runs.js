// Follows the server's runs, and keeps what each WorldState node gave under the workflow that was run.
// That need not be the open one, and the page need not have been open at the time.
import { api } from "../../../scripts/api.js";
import { refusalView } from "../views/refusal.js";
import { signaturesOf } from "./signatures.js";
import { clearResult, keepResult, resultsOf } from "./store.js";

const RUNS_TO_CATCH_UP_ON = 10;
const HANDLERS = { execution_cached: noteStart, executed: noteOutput, execution_error: noteError };

let latestRun = null;

// Starts to follow the runs. `onChange` is called whenever the kept results may have changed.
export function followRuns(onChange) {
  // Each event waits for the one before it, since the first of a run has to ask the server what is being run.
  let previous = Promise.resolve();
  const inTurn = (step) => {
    previous = previous.then(step).then(onChange).catch(console.error);
  };
  for (const [type, handle] of Object.entries(HANDLERS)) {
    api.addEventListener(type, ({ detail }) => {
      inTurn(async () => {
        const run = await findRun(detail.prompt_id);
        if (run) await handle(run, detail);
      });
    });
  }

  // What a run gave while the page was away is in the server's history, but only once that run has ended.
  let mayHaveMissedEvents = true;
  api.addEventListener("executing", ({ detail: nodeId }) => {
    if (nodeId != null || !mayHaveMissedEvents) return;
    mayHaveMissedEvents = false;
    inTurn(catchUp);
  });
  api.addEventListener("reconnected", () => {
    mayHaveMissedEvents = true;
    inTurn(catchUp);
  });
  inTurn(catchUp);
}

async function catchUp() {
  const history = await ask(`/history?max_items=${RUNS_TO_CATCH_UP_ON}`);
  for (const { prompt, outputs, status } of Object.values(history)) {
    const run = readRun(prompt);
    if (!run) continue;
    run.isFromHistory = true;
    for (const [type, detail] of status?.messages ?? []) await HANDLERS[type]?.(run, detail);
    for (const [node, output] of Object.entries(outputs)) await noteOutput(run, { node, output });
  }
}

// Returns the run with this id, or null if it is not that of an editor's workflow with WorldState nodes.
async function findRun(id) {
  if (latestRun?.id !== id) {
    const queue = await ask("/queue");
    let queueItem = queue.queue_running.find(([, promptId]) => promptId === id);
    queueItem ??= (await ask(`/history/${id}`))[id]?.prompt;
    latestRun = { id, run: queueItem ? readRun(queueItem) : null };
  }
  return latestRun.run;
}

function readRun([, , prompt, extra, outputIds]) {
  const workflow = extra.extra_pnginfo?.workflow;
  if (!workflow?.id || !Object.values(prompt).some(isOurs)) return null;
  return { workflowId: workflow.id, signatureOf: signaturesOf(workflow), time: extra.create_time, prompt, outputIds };
}

async function ask(path) {
  const response = await api.fetchApi(path);
  return response.json();
}

function isOurs(promptNode) {
  return promptNode?.class_type?.startsWith("WorldState") ?? false;
}

// A run starts by saying which nodes it need not run again. The others' results no longer stand.
async function noteStart(run, { nodes: cachedIds }) {
  const results = await resultsOf(run.workflowId);
  const idsToRun = nodesToRun(run, cachedIds);
  const earlier = [...results.values()].filter((result) => result.output && result.time < run.time);
  for (const result of earlier) {
    const willRun = idsToRun.has(result.nodeId);
    // A refusal that still holds will come again.
    if (result.isRefusal && (willRun || cachedIds.includes(result.nodeId))) await clearResult(result, run.time);
    else if (willRun && !result.isSuperseded) await keepResult({ ...result, isSuperseded: true });
  }
}

function nodesToRun(run, cachedIds) {
  const found = new Set();
  const visit = (nodeId) => {
    if (found.has(nodeId) || cachedIds.includes(nodeId) || !run.prompt[nodeId]) return;
    found.add(nodeId);
    const links = Object.values(run.prompt[nodeId].inputs).filter(Array.isArray);
    for (const [sourceId] of links) visit(sourceId);
  };
  for (const outputId of run.outputIds) visit(outputId);
  return found;
}

async function noteOutput(run, { node, output }) {
  if (output?.text) await keep(run, node, { output });
}

async function noteError(run, error) {
  const view = refusalView(error.exception_message, error.node_id, run.prompt);
  await keep(run, error.node_id, { output: { text: [], worldstate: [view] }, isRefusal: true });
}

async function keep(run, nodeId, outcome) {
  const promptNode = run.prompt[nodeId];
  if (!isOurs(promptNode)) return;
  const { workflowId, time } = run;
  const kept = (await resultsOf(workflowId)).get(nodeId);
  const hasThisOrLater = kept?.time > time || (kept?.time === time && kept.output);
  if (run.isFromHistory && hasThisOrLater) return;
  const signature = run.signatureOf(nodeId);
  await keepResult({ workflowId, nodeId, nodeType: promptNode.class_type, signature, time, ...outcome });
}
