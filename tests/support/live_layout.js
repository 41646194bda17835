// Put each of `pages` in place, and return what is cut off, overlapping or too small in any of them.
({ pages, smallestFontPx, smallestPlotPx }) => {
  const SLACK_PX = 1;

  function isInside(inner, outer) {
    return (
      inner.left >= outer.left - SLACK_PX && inner.right <= outer.right + SLACK_PX &&
      inner.top >= outer.top - SLACK_PX && inner.bottom <= outer.bottom + SLACK_PX
    );
  }

  // The boxes of lines that are set close together touch, though their letters do not.
  function overlap(a, b) {
    const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
    const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
    return across > SLACK_PX && down > Math.min(a.height, b.height) / 4;
  }

  function linesOfText() {
    const lines = [];
    const range = document.createRange();
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      if (!node.data.trim()) continue;
      range.selectNode(node);
      for (const box of range.getClientRects()) lines.push({ text: node.data.trim(), element: node.parentElement, box });
    }
    return lines;
  }

  function* faults() {
    const root = document.documentElement;
    if (root.scrollWidth > innerWidth) yield `the page is ${root.scrollWidth} px wide`;
    if (root.scrollHeight > innerHeight) yield `the page is ${root.scrollHeight} px high`;
    const lines = linesOfText();
    for (const [index, { text, element, box }] of lines.entries()) {
      const fontPx = parseFloat(getComputedStyle(element).fontSize);
      if (fontPx < smallestFontPx) yield `"${text}" has a font of ${fontPx} px`;
      const panel = element.closest("figure, section, #alerts p, body");
      if (!isInside(box, panel.getBoundingClientRect())) yield `"${text}" leaves its panel`;
      for (const other of lines.slice(index + 1)) {
        if (overlap(box, other.box)) yield `"${text}" overlaps "${other.text}"`;
      }
    }
    for (const plot of document.querySelectorAll("svg")) {
      const box = plot.getBoundingClientRect();
      const panel = plot.closest("section");
      const name = panel.querySelector("h2").textContent;
      if (box.height < smallestPlotPx) yield `the plot under "${name}" is ${box.height} px high`;
      if (!isInside(box, panel.getBoundingClientRect())) yield `the plot under "${name}" leaves its panel`;
    }
  }

  const found = new Set();
  const taskStyle = new CSSStyleSheet();
  document.adoptedStyleSheets = [taskStyle];
  for (const parts of pages) {
    for (const [name, html] of Object.entries(parts)) {
      if (name === "style") taskStyle.replaceSync(html);
      else if (name !== "title") document.getElementById(name).innerHTML = html;
    }
    for (const fault of faults()) found.add(fault);
  }
  return [...found];
}
