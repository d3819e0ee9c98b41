// Calls the pack's own routes, which nodes/routes/ serves. A path is given without "/worldstate", as in "/thumbnail".
import { api } from "../../../scripts/api.js";

// Returns the address of a route, for an image, a video or a link.
export function routeUrl(path, query) {
  return api.apiURL(route(path, query));
}

// Sends `body` as JSON, and returns the JSON that the route answers with. A refusal throws its message for the user.
export async function postJson(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return readAnswer(await api.fetchApi(route(path), request));
}

// Values that are null or undefined are left out of the query.
function route(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const address = `/worldstate/${path.replace(/^\/?(worldstate\/)?/, "")}`;
  return given.length > 0 ? `${address}?${new URLSearchParams(given)}` : address;
}

async function readAnswer(response) {
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.error ?? `ComfyUI answered with status ${response.status}. Its log may say why.`);
}
