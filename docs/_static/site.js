// A click on a picture opens it alone, at full size, where a phone can zoom in.
for (const image of document.querySelectorAll("article img:not(a img)")) {
  const link = document.createElement("a");
  link.href = image.src;
  link.title = "Enlarge";
  image.replaceWith(link);
  link.append(image);
  // The course refers to its figures by name.
  if (location.pathname.includes("/docs/learn/")) {
    link.dataset.caption = `Figure ${image.src.match(/([^/]*)\.png$/)[1]}`;
  }
}

// In the gallery, a picture leads to its example instead.
for (const link of document.querySelectorAll("#gallery li a:has(img)")) {
  link.href = link.closest("li").querySelector("a").href;
  link.removeAttribute("title");
}

// A table that is too wide for the page becomes a card for each row, with labelled cells.
for (const table of document.querySelectorAll("article table")) {
  const labels = [...(table.tHead?.rows[0].cells ?? [])].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("tbody td")) {
    cell.dataset.label = labels[cell.cellIndex] ?? "";
  }
  const fit = () => {
    table.classList.remove("cards");
    table.classList.toggle("cards", table.offsetWidth > table.parentElement.clientWidth);
  };
  fit();
  addEventListener("resize", fit);
  addEventListener("load", () => window.MathJax?.startup.promise.then(fit));
}
