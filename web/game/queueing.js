// Queues a game's turns so that each action and each undo counts once, whether the panel or Run queues them.
// The server decides what to change: see `RunPlan` in pipeline/game_panel/session.py.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { nodesIn } from "../shared/graph.js";
import { postJson } from "../shared/server.js";
import { changeRun, changeWorkflow, widgetOf } from "./inputs.js";

export const LOAD_GAME = "WorldStateLoadGame";

// For each run in the queue, what was cleared from its nodes, as a list of {saveId, widget, change}.
const clearedByRun = new Map();
// The event by which the last run ended. That of a run that fails at once can come before the run's id does.
let lastEnding = null;

// Follows the server's plan whenever a workflow with a game is queued. ComfyUI has no hook that gives a run's id.
export function watchQueueing() {
  const queuePrompt = api.queuePrompt;
  api.queuePrompt = async function (number, prompt, options, ...rest) {
    const queue = () => queuePrompt.call(this, number, prompt, options, ...rest);
    if (!isOpenGame(prompt)) return queue();

    const cleared = await followPlans(prompt, options?.partialExecutionTargets ?? []);
    const queued = await queue().catch((error) => {
      restore(cleared);
      throw error;
    });
    clearedByRun.set(queued.prompt_id, cleared);
    if (lastEnding?.detail.prompt_id === queued.prompt_id) noteEnding(lastEnding);
    return queued;
  };
  for (const type of ["execution_success", "execution_error", "execution_interrupted"]) {
    api.addEventListener(type, noteEnding);
  }
}

function isOpenGame({ output, workflow }) {
  const types = Object.values(output).map((node) => node.class_type);
  // A node of a pack that is not installed has no type. ComfyUI reports that itself.
  return workflow?.id === app.rootGraph.id && types.includes(LOAD_GAME) && types.every(Boolean);
}

// Changes the open workflow and the run, and returns what was cleared.
async function followPlans(prompt, targets) {
  const plans = await postJson("/game/run", { nodes: prompt.output, targets });
  const changes = plans.flatMap((plan) => plan.for_run);
  const cleared = plans.flatMap(valuesToClear);
  const clearing = plans.flatMap((plan) => plan.for_later).filter(widgetOf);
  changeWorkflow([...changes, ...clearing]);
  changeRun(prompt.output, changes);
  // The run's videos carry this workflow. Whoever opens one gets the game as it stands, and not the action again.
  prompt.workflow = (await app.graphToPrompt()).workflow;
  return cleared;
}

function valuesToClear(plan) {
  return plan.for_later.filter(widgetOf).map((change) => {
    const widget = widgetOf(change);
    return { saveId: plan.save_id, widget, change: { ...change, value: widget.value } };
  });
}

// Gives back the action of a run that failed before it saved the turn, so that Run tries it again.
function noteEnding(event) {
  lastEnding = event;
  const { type, detail } = event;
  const cleared = clearedByRun.get(detail.prompt_id) ?? [];
  clearedByRun.delete(detail.prompt_id);
  const wouldFailAgain = detail.exception_type?.endsWith(".Refused");
  if (type === "execution_success" || wouldFailAgain) return;
  restore(cleared.filter(({ saveId }) => !detail.executed.includes(saveId)));
}

function restore(cleared) {
  const untouched = cleared.filter(({ widget, change }) => widgetOf(change) === widget && widget.value === "");
  changeWorkflow(untouched.map(({ change }) => change));
}

// Queues the open workflow with these changes, which its nodes do not keep. Returns the run's id.
export async function queueWith(changes) {
  // These are the hooks by which a seed changes from one run to the next.
  for (const widget of widgetsIn(app.rootGraph)) widget.beforeQueued?.({ isPartialExecution: false });
  const prompt = await app.graphToPrompt();
  changeRun(prompt.output, changes);
  const queued = await api.queuePrompt(0, prompt).catch((error) => {
    // Only as a string does ComfyUI's error name the node and the input that are wrong.
    throw error.response ? new Error(String(error)) : error;
  });
  for (const widget of widgetsIn(app.rootGraph)) widget.afterQueued?.({ isPartialExecution: false });
  return queued.prompt_id;
}

// Ends a run, whether it is waiting or under way.
export async function stopRun(runId) {
  await api.deleteItem("queue", runId);
  await api.interrupt(runId);
}

function widgetsIn(graph) {
  return nodesIn(graph).flatMap((node) => node.widgets ?? []);
}
