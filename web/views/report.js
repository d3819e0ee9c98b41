// The link from a node to the report that it wrote.
import { element } from "../shared/dom.js";
import { routeUrl } from "../shared/server.js";

// Returns a link that opens a report in a new tab. `name` is its path in the output folder.
export function reportLink(name) {
  const link = element("a", "report", "Open the report");
  link.href = routeUrl(`/report/${name.split("/").map(encodeURIComponent).join("/")}`);
  link.target = "_blank";
  link.rel = "noopener";
  link.title = name;
  return link;
}
