// The page that replaces all others until the lake exists.

import { html, setChildren } from "./dom.js";

export function showSetupPage(container, lakeUri) {
  const renderCommand = (description, command) => [html("p", {}, description), html("pre", {}, command)];
  setChildren(
    container,
    html(
      "section.card.text.setup",
      {},
      html("h1", {}, "No factory here yet"),
      html("p", {}, "There is no lake at ", html("code", {}, lakeUri), ". This page updates when it is created."),
      renderCommand("Start a factory with your seeds and student:", "funicular run seeds.jsonl --student URL"),
      renderCommand("Or serve problems to an RL trainer:", "funicular run --student trainer"),
      renderCommand("If the factory is elsewhere, restart with its home:", "funicular dashboard --home DIR"),
    ),
  );
}
