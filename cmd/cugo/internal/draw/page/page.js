"use strict";
const $ = (selector) => document.querySelector(selector);
const view = $("#view"), drawing = $("#view svg"), details = $("#details"), search = $("#search");
const groups = [...drawing.querySelectorAll(".node")];
const nodes = JSON.parse($("#nodes").textContent);
const size = drawing.viewBox.baseVal;
const camera = { x: 0, y: 0, scale: 1 };

function move(x, y, scale = camera.scale) {
  Object.assign(camera, { x, y, scale });
  drawing.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
}

const fitScale = () => Math.min(1.25, view.clientWidth / size.width, view.clientHeight / size.height);

function fit() {
  const scale = fitScale();
  move((view.clientWidth - size.width * scale) / 2, 0, scale);
}

// The point (x, y) of the view stays where it is.
function zoom(factor, x = view.clientWidth / 2, y = view.clientHeight / 2) {
  const scale = Math.min(Math.max(camera.scale * factor, fitScale() / 2), 8), by = scale / camera.scale;
  move(x - (x - camera.x) * by, y - (y - camera.y) * by, scale);
}

function centre(index) {
  const box = groups[index].getBBox(), scale = Math.max(camera.scale, 1);
  const x = box.x + Math.min(box.width, 400) / 2, y = box.y + Math.min(box.height, 200) / 2;
  move((view.clientWidth - details.offsetWidth) / 2 - x * scale, view.clientHeight / 2 - y * scale, scale);
}

// Text from the graph enters the page only as textContent.
function select(index) {
  $(".selected")?.classList.remove("selected");
  details.hidden = index < 0;
  if (index < 0) return;
  groups[index].classList.add("selected");
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  $("h2").textContent = nodes[index].heading;
  $("dl").replaceChildren(...nodes[index].facts.flatMap((fact) => [element("dt", fact.name), element("dd", fact.value)]));
}

let found = [], current = -1;
const texts = nodes.map((node) => [node.heading, ...node.facts.map((fact) => fact.value)].join("\n").toLowerCase());

search.addEventListener("input", () => {
  const query = search.value.trim().toLowerCase();
  found = [...texts.keys()].filter((i) => groups[i].classList.toggle("found", query !== "" && texts[i].includes(query)));
  current = -1;
  view.classList.toggle("searching", query !== "");
  $("#count").textContent = query && `${found.length} found${found.length ? "; Enter goes to the next" : ""}`;
});

search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || found.length === 0) return;
  current = (event.shiftKey ? Math.max(current, 0) - 1 + found.length : current + 1) % found.length;
  $("#count").textContent = `${current + 1} of ${found.length}`;
  select(found[current]);
  centre(found[current]);
});

let drag = null;
view.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  drag = { x: event.clientX, y: event.clientY, from: { ...camera }, node: event.target.closest(".node"), moved: false };
  view.setPointerCapture(event.pointerId);
});
view.addEventListener("pointermove", (event) => {
  if (!drag) return;
  const dx = event.clientX - drag.x, dy = event.clientY - drag.y;
  drag.moved ||= Math.hypot(dx, dy) > 4;
  if (drag.moved) move(drag.from.x + dx, drag.from.y + dy);
});
view.addEventListener("pointerup", () => {
  if (drag && !drag.moved) select(groups.indexOf(drag.node));
  drag = null;
});
view.addEventListener("pointercancel", () => (drag = null));
view.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  zoom(Math.exp(-pixels / 400), event.clientX, event.clientY - view.offsetTop);
}, { passive: false });

groups.forEach((group, index) => {
  group.tabIndex = 0;
  group.addEventListener("keyup", (event) => {
    if (event.key === "Tab") select(index), centre(index);
  });
});
document.addEventListener("keydown", (event) => event.key === "Escape" && select(-1));
$("#close").onclick = () => select(-1);
$("#in").onclick = () => zoom(1.4);
$("#out").onclick = () => zoom(1 / 1.4);
$("#fit").onclick = fit;
fit();
