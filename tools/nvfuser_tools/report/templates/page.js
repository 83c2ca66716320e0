"use strict";
const { plots, rows, disturbed } = JSON.parse(document.getElementById("data").textContent);

function setUpPlots(section) {
  const choice = section.querySelector("select");
  let drawn = Promise.resolve(null);
  const draw = () => {
    drawn = drawn.then((earlier) => {
      earlier?.finalize();
      return vegaEmbed(section.querySelector(".plot"), plots[section.id][choice.selectedIndex], {
        actions: { export: true, source: false, compiled: false, editor: false },
        downloadFileName: section.id,
        scaleFactor: 2,
      });
    });
  };
  choice.addEventListener("change", draw);
  draw();
}

function setUpTable(section) {
  const pageLength = 200;
  const filter = section.querySelector("input");
  const more = section.querySelector("#more");
  const headings = [...section.querySelectorAll("th")];
  const numbers = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
  const names = new Intl.Collator("en", { numeric: true });
  const doubtful = new Set(disturbed);
  let length = pageLength;

  const spell = (value) => {
    if (Array.isArray(value)) return value.map(spell).join(" to ");
    return typeof value === "number" ? numbers.format(value) : value;
  };

  const show = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matching = rows.filter((row) => {
      const text = [row[0], row[1], row.at(-1)].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    const body = section.querySelector("tbody");
    body.replaceChildren();
    for (const row of matching.slice(0, length)) {
      const line = body.insertRow();
      line.classList.toggle("disturbed", doubtful.has(row[0]));
      for (const value of [row[0].replace(/\/manual_time$/, ""), ...row.slice(1)]) {
        line.insertCell().textContent = spell(value);
      }
    }
    section.querySelector("output").value = `${body.rows.length} of ${matching.length} rows`;
    more.hidden = length >= matching.length;
  };

  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      rows.sort((first, second) => {
        const [a, b] = [first, second].map((row) => [row[column]].flat()[0]); // an interval's low end
        if (a === null || b === null) return (a === null) - (b === null); // gaps go last
        return sign * (typeof a === "number" ? a - b : names.compare(a, b));
      });
      show();
    });
  });
  filter.addEventListener("input", () => {
    length = pageLength;
    show();
  });
  more.addEventListener("click", () => {
    length *= 5;
    show();
  });
  show();
}

setUpTable(document.getElementById("rows"));
document.querySelectorAll("section.plots").forEach(setUpPlots);
