"use strict";
const byId = (id) => document.getElementById(id);
const links = [...document.querySelectorAll("a.errors")];
const switches = document.querySelectorAll(".recolour");
let shown = 0;

function enlarge(place) {
  if (!links[place]) return;
  shown = place;
  Object.assign(byId("large"), { src: links[place].href, alt: links[place].firstChild.alt });
  byId("caption").textContent = `${place + 1} of ${links.length}. ${links[place].nextElementSibling.textContent}`;
  if (!byId("enlarged").open) byId("enlarged").showModal();
}

links.forEach((link, place) => (link.onclick = (event) => (event.preventDefault(), enlarge(place))));
byId("before").onclick = () => enlarge(shown - 1);
byId("after").onclick = () => enlarge(shown + 1);
byId("close").onclick = () => byId("enlarged").close();
byId("large").onclick = () => byId("large").classList.toggle("full");
byId("enlarged").onkeydown = (event) => enlarge(shown + { ArrowLeft: -1, ArrowRight: 1 }[event.key]);
for (const one of switches) {
  one.onchange = () => {
    document.body.classList.toggle("recoloured", one.checked);
    for (const other of switches) other.checked = one.checked;
  };
}
