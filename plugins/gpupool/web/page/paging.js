// Nobody scrolls a wall screen, so a list that does not fit turns its own pages.

import { fill } from "./dom.js";

const lists = () => document.querySelectorAll(".paged");

/** Where each page starts: at the first row that the page before cut off. */
function starts(list) {
  const [found, last] = [[0], list.scrollHeight - list.clientHeight];
  for (const row of last > 1 ? list.children : []) {
    const isCutOff = row.offsetTop + row.offsetHeight > found.at(-1) + list.clientHeight + 1;
    if (isCutOff && row.offsetTop > found.at(-1)) found.push(row.offsetTop);
    // A row that is taller than the list takes several pages.
    while (list.clientHeight && row.offsetTop + row.offsetHeight > found.at(-1) + list.clientHeight + 1) found.push(found.at(-1) + list.clientHeight);
  }
  return found.map((start) => Math.min(start, last));
}

const current = (list, pages) => Math.max(0, pages.findLastIndex((start) => start <= list.scrollTop + 2));

export function numberPages() {
  for (const list of lists()) {
    const pages = starts(list);
    const [top, bottom] = [list.scrollTop - 2, list.scrollTop + list.clientHeight + 2];
    const isCut = (row) => row.offsetHeight <= list.clientHeight && (row.offsetTop < top || row.offsetTop + row.offsetHeight > bottom);
    // Half a line of text reads as a fault. Whoever scrolls by hand expects one.
    const hidesCut = list.matches(".list:not(:hover)");
    for (const row of list.children) row.classList.toggle("cut", hidesCut && isCut(row));
    fill(list.parentElement.querySelector(".page"), pages.length > 1 && `${current(list, pages) + 1}/${pages.length}`);
  }
}

export function turnPages() {
  for (const list of lists()) {
    const pages = starts(list);
    if (!list.matches(":hover, :has(:focus-visible)")) list.scrollTop = pages[(current(list, pages) + 1) % pages.length];
  }
  numberPages();
}
