// Keeps each node's latest result in the browser, so that it outlasts the node objects and the page.
// Results stay out of the workflow, which would carry them to everyone who is given it or one of its videos.
// A result is {workflowId, nodeId, nodeType, signature, time, output, isRefusal, isSuperseded}.

const MAX_RESULTS = 1000;
const TABLE = "results";

const database = openDatabase();
const resultsByWorkflow = new Map();

// Returns a promise of a workflow's results, as a Map by execution id.
export function resultsOf(workflowId) {
  if (!resultsByWorkflow.has(workflowId)) resultsByWorkflow.set(workflowId, readResults(workflowId));
  return resultsByWorkflow.get(workflowId);
}

// Makes this the result of its node.
export async function keepResult(result) {
  const results = await resultsOf(result.workflowId);
  results.set(result.nodeId, result);
  await inTable("readwrite", (table) => table.put(result));
}

// Leaves a node with a result that has nothing to show. Its time still keeps older results from coming back.
export function clearResult(result, time) {
  return keepResult({ ...result, time, output: null, isRefusal: false });
}

async function readResults(workflowId) {
  // An array sorts after every string, so this range covers all of a workflow's node ids.
  const range = IDBKeyRange.bound([workflowId], [workflowId, []]);
  const results = await inTable("readonly", (table) => table.getAll(range));
  return new Map((results ?? []).map((result) => [result.nodeId, result]));
}

// Returns the answer to one request. Where the browser refuses storage it is null, and results last until a reload.
async function inTable(mode, makeRequest) {
  try {
    const table = (await database).transaction(TABLE, mode).objectStore(TABLE);
    return await answerTo(makeRequest(table));
  } catch (error) {
    console.warn("WorldState cannot keep results in this browser, so a reload may lose them.", error);
    return null;
  }
}

async function openDatabase() {
  const request = indexedDB.open("worldstate", 1);
  request.onupgradeneeded = () => {
    const table = request.result.createObjectStore(TABLE, { keyPath: ["workflowId", "nodeId"] });
    table.createIndex("time", "time");
  };
  const opened = await answerTo(request);
  await dropOldest(opened.transaction(TABLE, "readwrite").objectStore(TABLE));
  return opened;
}

async function dropOldest(table) {
  const oldestFirst = await answerTo(table.index("time").getAllKeys());
  for (const key of oldestFirst.slice(0, -MAX_RESULTS)) table.delete(key);
}

function answerTo(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
