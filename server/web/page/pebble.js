// The coach's face: a pebble at the foot of a step. It climbs the step when the user starts.

import { svg } from "./dom.js";

const GROUND = "M4 108H84a6 6 0 0 0 6-6V84a6 6 0 0 1 6-6H176";
const STEP = "M90 108V84a6 6 0 0 1 6-6H176V108z";
const BODY = "M19 87c0-17 13-30 31-30 16 0 28 13 28 29 0 14-10 20-29 20-20 0-30-5-30-19z";
// Lines are stroked thin, and dots are strokes of no length.
const FACES = {
  friendly: { dots: "M43 80h0M61 80h0", lines: "M46 89q6 6 12 0" },
  acknowledge_tiny: { dots: "M44 82h0M62 82h0", lines: "M50 91q3 2 6 0M40 75l6-2M66 75l-6-2" },
  curious_memory: { dots: "M45 79h0M63 79h0", lines: "M51 91l7-1M59 71q4-4 9 0" },
  tough_love: { dots: "M43 82h0M61 82h0", lines: "M47 93h10M38 73l9 4M66 73l-9 4" },
  absurd_humor: { dots: "M43 79h0", lines: "M65 76l-7 3 7 3M44 88h17q-2 9-9 9t-8-9" },
  gentle: { dots: "", lines: "M39 81q4 4 8 0M57 81q4 4 8 0M49 91q3 3 6 0" },
  proud: { dots: "", lines: "M39 81q4-6 8 0M57 81q4-6 8 0M45 88q7 9 14 0" },
};

export function pebble({ tone = "friendly", up = false } = {}) {
  const dots = svg("path.pebble-dots");
  const lines = svg("path.pebble-lines");
  const body = svg("g.pebble-body", {}, svg("path.pebble-stone", { d: BODY }), dots, lines);
  const element = svg(
    "svg.pebble",
    { viewBox: "0 18 180 94", "aria-hidden": "true" },
    svg("path.pebble-step", { d: STEP }),
    svg("path.pebble-ground", { d: GROUND }),
    svg("g.pebble-across", {}, svg("g.pebble-hop", {}, body)),
  );
  const figure = {
    element,
    wear(face) {
      element.dataset.tone = face;
      dots.setAttribute("d", FACES[face].dots);
      lines.setAttribute("d", FACES[face].lines);
    },
    climb(isUp) {
      element.classList.toggle("is-up", isUp);
    },
  };
  figure.wear(tone);
  figure.climb(up);
  return figure;
}
