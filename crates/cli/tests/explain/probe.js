// @ts-check
"use strict";

// Uses the page as a reader would, and leaves what it saw in the title of the document.
window.addEventListener("load", () => {
  const table = /** @type {HTMLTableElement} */ (document.querySelector("table"));
  /** @param {string} heading */
  const kernelsAfterClicking = (heading) => {
    [...table.querySelectorAll("button")].find((button) => button.textContent === heading)?.click();
    return [...table.tBodies[0].rows].map((row) => row.cells[1].textContent?.[0]).join("");
  };
  const shownMaps = () =>
    [...document.querySelectorAll(".kernel:first-of-type image")]
      .filter((image) => getComputedStyle(image).display !== "none")
      .map((image) => image.getAttribute("class"))
      .join();
  const orders = ["Loads", "Loads", "Kernel"].map(kernelsAfterClicking);
  const before = shownMaps();
  /** @type {HTMLElement} */ (document.querySelector("[value=warp]")).click();
  const links = [...document.querySelectorAll("[href], [src]")].map(
    (element) => element.getAttribute("href") ?? element.getAttribute("src") ?? "",
  );
  document.title = [
    `orders ${orders.join(" ")}`,
    `maps ${before} ${shownMaps()}`,
    `requests ${performance.getEntriesByType("resource").length}`,
    `outside ${links.filter((link) => !link.startsWith("data:") && !document.querySelector(link)).length}`,
    `injected ${document.querySelectorAll("marquee").length}`,
  ].join("; ");
  console.log("probed");
});
