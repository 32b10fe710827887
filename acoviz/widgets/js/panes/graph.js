// The control-flow graph, as the kernel laid it out: the part around the cursor, if it is large.

import { button, changeDetector, div, fill, html, keepVisible, pane, patcher, scroller, span, svg, tooltip, words } from "../lib/dom.js";
import { SEVERITY_MARKS, findingsIn } from "../data/findings.js";
import { goToBlock } from "../commands/moves.js";

const SMALLEST_SCALE = 0.7;
const LABEL_LINE = 11;
const SCROLLBAR = 14;

function litEdges({ listing, record, visit, block }) {
  if (record.join) return record.join.columns.filter((column) => column.step !== null).map((column) => column.block);
  return visit > 0 && listing.visitBlocks[visit - 1] !== block ? [listing.visitBlocks[visit - 1]] : [];
}

function edgeElement(edge, lit) {
  return svg("g", words("edge", edge.kind, edge.back && "back", lit && "lit"), {},
    tooltip(edge.about), svg("path", "shaft", { d: edge.path }), svg("path", "", { d: edge.head }));
}

function nodeElement(session, frame, node, produces) {
  const { block, x, y, width, height } = node;
  const style = words("node", block === frame.block && "current", produces && "producer", node.outside && "outside");
  const finding = findingsIn(frame.scene, block)[0];
  const share = frame.costs?.blockShares.get(block);
  const top = -height / 2 + 2;
  return svg("g", style, { transform: `translate(${x} ${y})`, "data-block": block, onclick: () => session.act(() => goToBlock(session, block)) },
    tooltip([node.about, finding && `${finding.severity} at line ${finding.line}`, share && `${frame.costs.percent(share)} of the wave's time is spent in its waits`].filter(Boolean).join("\n")),
    svg("rect", "", { x: -width / 2, y: -height / 2, width, height, rx: 5 }),
    share > 0 && svg("path", "heat-bar", { d: `M${3 - width / 2} ${height / 2 - 2}h${((width - 6) * share) / frame.costs.mostOfBlock}` }),
    svg("text", "", {}, node.label.map((part, index) => svg("tspan", "", { x: 0, y: top + LABEL_LINE * (index + 1) }, part))),
    node.lines && svg("text", "lines", { y: top + LABEL_LINE * (node.label.length + 1) - 1 }, node.lines),
    produces && svg("circle", "", { cx: -width / 2, cy: 0, r: 3.5 }),
    finding && svg("text", `marks ${finding.severity}`, { x: width / 2, y: -height / 2 + 5 }, SEVERITY_MARKS[finding.severity]));
}

export function graphPane(session) {
  const picture = svg("svg");
  const patch = patcher(picture);
  const box = scroller("Graph", picture);
  const key = div("graph-key");
  const [changed, moved, opened, resized, keyChanged] = Array.from({ length: 5 }, changeDetector);
  const toSource = button("link", "Show the source code (g)", () => session.show({ prefersGraph: false }), "Source");
  const element = pane("graph", "Control-flow graph", div("caption", "Control flow", toSource), box, key);
  return {
    element,
    paint(frame) {
      toSource.hidden = !frame.scene.sourceName;
      element.hidden = session.mapOf(frame.scene) !== "graph";
      if (element.hidden) return;
      const graph = session.peek(`graph/${Math.floor(frame.block / session.catalogue.chunks.blocks)}`, { urgent: false });
      box.style.opacity = graph ? "" : 0.3;
      if (graph && opened(frame.scene)) element.parentElement.style.setProperty("--av-graph", `${graph.width + SCROLLBAR}px`);
      if (!graph || !changed(graph, box.clientWidth, ...frame.signature)) return;
      const producing = new Set(frame.links.flatMap((link) => link.causes).map((id) => frame.listing.blockAt(frame.listing.rowOf(id))));
      const sources = litEdges(frame);
      const scale = Math.max(SMALLEST_SCALE, Math.min(1, (box.clientWidth - 2) / graph.width));
      const size = { viewBox: `0 0 ${graph.width} ${graph.height}`, width: graph.width * scale, height: graph.height * scale };
      if (resized(graph, scale)) for (const [name, value] of Object.entries(size)) picture.setAttribute(name, value);
      const isLit = (edge) => edge.to === frame.block && sources.includes(edge.from);
      patch([
        ...graph.edges.map((edge) => [edge, [isLit(edge)], () => edgeElement(edge, isLit(edge))]),
        ...graph.nodes.map((node) => [node, [node.block === frame.block, producing.has(node.block), frame.costs], () => nodeElement(session, frame, node, producing.has(node.block))]),
      ]);
      const has = (test) => graph.edges.some(test);
      if (keyChanged(graph, producing.size > 0, frame.costs)) fill(key,
        frame.costs?.waits.length > 0 && span("", span("sample stalls"), "time in waits"),
        producing.size > 0 && span("", span("warning", "● "), "has a producer"),
        has((edge) => edge.kind === "linear") && html("span", "", { title: "A linear edge: the wave goes this way, and scalar state with it" }, span("sample linear"), "wave only"),
        has((edge) => edge.kind === "logical") && html("span", "", { title: "A logical edge: lanes go this way, and vector state with them" }, span("sample logical"), "lanes only"),
        has((edge) => edge.back) && span("", span("sample back"), "loops back"));
      if (moved(graph, frame.block, box.clientHeight)) keepVisible(box, box.querySelector(".av-current"), 40);
    },
  };
}
