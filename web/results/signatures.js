// Gives each node of a serialized workflow a signature: a number that changes with whatever goes into the node.
// It covers the node's widgets and those of all the nodes that lead to it, through subgraphs, but not their layout.

const SUBGRAPH_INPUT_ID = "-10";
const SUBGRAPH_OUTPUT_ID = "-20";
// A widget that is followed by one of these changes after every run, which says nothing against that run's result.
const CHANGES_BY_ITSELF = ["randomize", "increment", "decrement"];

// Returns a function from an execution id to that node's signature, which is null if there is no such node.
export function signaturesOf(workflow) {
  const definitions = new Map((workflow.definitions?.subgraphs ?? []).map((subgraph) => [subgraph.id, subgraph]));
  const root = new Scope(workflow, definitions);
  return (executionId) => {
    const path = executionId.split(":");
    const nodeId = path.pop();
    let scope = root;
    for (const hostId of path) scope = scope?.inside(hostId);
    return scope?.signature(nodeId) ?? null;
  };
}

// The root graph, or one use of a subgraph: that by the node `host` of the scope `outer`.
class Scope {
  constructor(graph, definitions, outer = null, host = null) {
    Object.assign(this, { graph, definitions, outer, host });
    this.nodes = new Map(graph.nodes.map((node) => [String(node.id), node]));
    this.links = new Map((graph.links ?? []).map(readLink).map((link) => [link.id, link]));
    this.innerScopes = new Map();
    this.signatures = new Map();
  }

  // Returns the scope inside a subgraph's node, or undefined for any other node.
  inside(nodeId) {
    const node = this.nodes.get(nodeId);
    const definition = this.definitions.get(node?.type);
    if (definition && !this.innerScopes.has(nodeId)) {
      this.innerScopes.set(nodeId, new Scope(definition, this.definitions, this, node));
    }
    return this.innerScopes.get(nodeId);
  }

  signature(nodeId) {
    const node = this.nodes.get(nodeId);
    if (node && !this.signatures.has(nodeId)) {
      // The editor lets a user wire a circle, and this entry ends the walk round one.
      this.signatures.set(nodeId, 0);
      const wired = (node.inputs ?? []).filter((input) => input.link != null);
      const sources = wired.map((input) => `${input.name}=${this.sourceOf(this.links.get(input.link))}`);
      this.signatures.set(nodeId, hash([node.type, node.mode, settledValues(node), sources.sort()]));
    }
    return this.signatures.get(nodeId);
  }

  // Returns a value that changes with whatever comes along a link.
  sourceOf(link) {
    if (!link) return null;
    if (link.originId === SUBGRAPH_INPUT_ID) return this.givenByHost(link.originSlot);
    const inner = this.inside(link.originId);
    if (inner) return `${this.nodes.get(link.originId).mode}/${inner.givenToHost(link.originSlot)}`;
    return `${this.signature(link.originId)}/${link.originSlot}`;
  }

  givenByHost(slot) {
    const name = this.graph.inputs[slot]?.name;
    const input = this.host.inputs?.find((candidate) => candidate.name === name);
    if (input?.link == null) return hash(settledValues(this.host));
    return this.outer.sourceOf(this.outer.links.get(input.link));
  }

  givenToHost(slot) {
    const links = [...this.links.values()];
    return this.sourceOf(links.find((link) => link.targetId === SUBGRAPH_OUTPUT_ID && link.targetSlot === slot));
  }
}

// The root graph writes a link as an array, and a subgraph as an object.
function readLink(link) {
  const fields = Array.isArray(link)
    ? link
    : [link.id, link.origin_id, link.origin_slot, link.target_id, link.target_slot];
  const [id, originId, originSlot, targetId, targetSlot] = fields;
  return { id, originId: String(originId), originSlot, targetId: String(targetId), targetSlot };
}

// Returns the widgets' values, without those that change by themselves and the gaps left by unsaved widgets.
function settledValues(node) {
  const values = Object.values(node.widgets_values ?? []);
  return values.filter((value, index) => value != null && !CHANGES_BY_ITSELF.includes(values[index + 1]));
}

// This is FNV-1a. The browser's own digests are missing on a page served by plain HTTP from another computer.
function hash(value) {
  const text = JSON.stringify(value);
  let digest = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) digest = Math.imul(digest ^ text.charCodeAt(index), 0x01000193);
  return digest;
}
