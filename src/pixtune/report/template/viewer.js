"use strict";
const byId = (id) => document.getElementById(id);
const view = byId("view"), split = byId("split"), zoom = byId("zoom");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// The pictures' scale, and their top-left corner as fractions of the view.
let scale = 1, corner = [0, 0];

function draw() {
  corner = corner.map((value) => clamp(value, 1 - scale, 0));
  view.style.setProperty("--split", `${split.value}%`);
  view.style.setProperty("--scale", scale);
  view.style.setProperty("--x", corner[0]);
  view.style.setProperty("--y", corner[1]);
  view.classList.toggle("zoomed", scale > 1);
  zoom.value = Math.log2(scale);
  byId("factor").value = `${Number(scale.toFixed(1))}×`;
}

function zoomAbout(point, wanted) {
  const next = clamp(wanted, 1, 2 ** zoom.max);
  corner = corner.map((value, axis) => point[axis] - ((point[axis] - value) * next) / scale);
  scale = next;
  draw();
}

function pointOf(event) {
  const box = view.getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}

split.oninput = draw;
zoom.oninput = () => zoomAbout([0.5, 0.5], 2 ** zoom.value);
view.ondblclick = (event) => zoomAbout(pointOf(event), scale > 1 ? 1 : 4);
view.onwheel = (event) => {
  if (!event.ctrlKey) return; // a pinch on a touchpad; the plain wheel scrolls the page
  event.preventDefault();
  zoomAbout(pointOf(event), scale * 2 ** (-clamp(event.deltaY, -25, 25) / 50));
};
view.onpointerdown = (event) => {
  if (event.button !== 0) return;
  const panning = scale > 1 && event.target.id !== "divider";
  const grabbed = pointOf(event).map((value, axis) => value - corner[axis]);
  view.setPointerCapture(event.pointerId);
  view.onpointermove = (move) => {
    const point = pointOf(move);
    if (panning) corner = point.map((value, axis) => value - grabbed[axis]);
    else split.value = 100 * point[0];
    draw();
  };
};
view.onlostpointercapture = () => (view.onpointermove = null);

const layers = [...document.querySelectorAll("[data-layer]")].map((picture) => [picture.dataset.layer, picture.src]);
for (const side of ["left", "right"]) {
  const menu = byId(side), picture = byId(`${side}-picture`);
  for (const [label] of layers) menu.add(new Option(label));
  menu.value = picture.dataset.layer;
  menu.onchange = () => (picture.src = layers[menu.selectedIndex][1]);
}
draw();
