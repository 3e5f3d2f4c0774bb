// Draws an explorer's charts, and swaps tables and signals into them. Nothing is modelled here.

const CHART_STYLE = {
  background: "white",
  font: "system-ui, sans-serif",
  aria: false,
  view: { stroke: null },
  axis: { grid: false, labelFontSize: 11, titleFontSize: 12, titleFontWeight: 400, tickCount: 5 },
  legend: { orient: "top", labelFontSize: 11, titleFontSize: 12, titleFontWeight: 400,
            titleLimit: 280, gradientLength: 200, gradientThickness: 10, offset: 8 },
};

function addElement(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// A table arrives as {column: values}; anything else is a signal.
const isTable = (value) => value?.constructor === Object;

function tableRows(table) {
  const columns = Object.entries(table);
  return columns[0][1].map((_, row) =>
    Object.fromEntries(columns.map(([name, values]) => [name, values[row]])));
}

async function drawChart(holder, chart, shown) {
  const entries = Object.entries(shown);
  const signals = entries.filter(([, value]) => !isTable(value));
  const { view, vgSpec } = await vegaEmbed(holder, {
    ...structuredClone(chart),
    width: holder.clientWidth || 320,
    autosize: { type: "fit-x", contains: "padding", resize: true },
    params: [...signals.map(([name, value]) => ({ name, value })), ...(chart.params ?? [])],
    datasets: Object.fromEntries(
      entries.filter(([, value]) => isTable(value)).map(([name, t]) => [name, tableRows(t)])),
  }, { mode: "vega-lite", renderer: "svg", actions: false, config: CHART_STYLE });
  new ResizeObserver(() => {
    if (holder.clientWidth) view.width(holder.clientWidth).runAsync();
  }).observe(holder);
  return { view, tables: new Set(vgSpec.data.map((data) => data.name)) };
}

// Returns a function that shows new values, and resolves when they are drawn.
async function drawCharts(root, charts, note, shown) {
  const readout = addElement(root, "p", { className: "blastkit-readout", ariaLive: "polite" });
  const row = addElement(root, "div", { className: "blastkit-charts" });
  addElement(root, "p", { className: "blastkit-note", textContent: note });
  const holders = charts.map((chart) =>
    addElement(addElement(row, "div", { role: "img", ariaLabel: chart.description }), "div"));
  const drawn = await Promise.all(charts.map((chart, at) => drawChart(holders[at], chart, shown)));
  const read = () => (readout.textContent = drawn[0].view.signal("readout"));
  read();
  root.views = drawn.map(({ view }) => view);

  async function show(next) {
    const changed = Object.entries(next).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(shown[name]));
    shown = next;
    await Promise.all(drawn.map(({ view, tables }) => {
      for (const [name, value] of changed) {
        if (!isTable(value)) view.signal(name, value);
        else if (tables.has(name)) view.data(name, tableRows(value));
      }
      return view.runAsync();
    }));
    read();
    root.dispatchEvent(new CustomEvent("blastkit-drawn", { bubbles: true }));
  }
  // Vega cannot take a change while it is still drawing the one before.
  let drawing = Promise.resolve();
  return (next) => (drawing = drawing.then(() => show(next)));
}
