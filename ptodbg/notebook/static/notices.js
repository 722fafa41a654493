// What is said of the run as a whole: its findings, what ptodbg assumed, and what a page leaves out.

import { count, h } from "./dom.js";
import { findingSign } from "./source.js";

export function findingList(findings, position, onChoose) {
  return findings.map((finding, n) => h(`button.finding.${finding.step > position ? "future" : ""}`, { "data-focus": `finding ${n}`, onclick: () => onChoose(finding) },
    h(`b.${finding.severity}`, {}, `${findingSign(finding)} ${finding.kind}`),
    h("span.quiet", {}, ` ${[`line ${finding.line}`, finding.step && `step ${finding.step}`, finding.core].filter(Boolean).join(", ")} `),
    finding.message, finding.origin && h("div.origin", {}, `from ${finding.origin}`),
    finding.fix && finding.step <= position && h("div.fix", {}, finding.fix),
  ));
}

export function caveats({ assumptions, leftOut }) {
  const section = (kind, summary, items) => h(`details.${kind}`, {}, h("summary", {}, summary), h("ul", {}, items.map((item) => h("li", {}, item))));
  const whats = assumptions.map(({ what }) => what).join(" ");
  return [
    assumptions.length > 0 && section("assumptions", [h("b", {}, count(assumptions.length, "assumption")), h("span.quiet.gist", {}, `  ${whats}`)],
      assumptions.map(({ what, fix }) => [what, " ", h("span.fix", {}, fix)])),
    leftOut && section("omissions", [h("b", {}, "This page leaves out"), h("span.quiet.gist", {}, `  ${leftOut.join(" ")}`)], leftOut),
  ];
}
