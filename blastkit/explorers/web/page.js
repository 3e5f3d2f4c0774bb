// On a rendered page the values were computed in advance, and the controls look them up.

async function startExplorer(root) {
  const { controls, parts, columns, charts, note } = JSON.parse(root.firstElementChild.text);
  const chosen = {};
  const lookUp = ({ needs, values }) => needs.reduce((level, name) => level[chosen[name]], values);

  function current() {
    const shown = {};
    for (const control of controls) {
      shown[control.name] = lookUp(control).options[chosen[control.name]];
    }
    for (const [name, part] of Object.entries(parts)) {
      const value = lookUp(part);
      shown[name] = isTable(value)
        ? Object.fromEntries(Object.entries(value).map(([key, at]) => [key, columns[at]]))
        : value;
    }
    if (shown.formula) katex.render(shown.formula, formula, { displayMode: true, strict: false });
    return shown;
  }

  function choose(control, position) {
    chosen[control.name] = position;
    if (control.kind === "slider") {
      control.output.textContent = control.input.ariaValueText = lookUp(control).labels[position];
    }
    controls.filter((other) => other.needs.includes(control.name)).forEach(reset);
  }

  function reset(control) {
    const { labels, start } = lookUp(control);
    const { input, kind } = control;
    if (kind === "menu") input.replaceChildren(...labels.map((text, at) => new Option(text, at)));
    if (kind === "slider") input.max = labels.length - 1;
    if (kind === "switch") input.checked = start === 1;
    else input.value = start;
    input.parentElement.hidden = labels.length < 2;
    choose(control, start);
  }

  root.replaceChildren();
  const panel = addElement(root, "div", { className: "blastkit-controls" });
  const formula = addElement(root, "div", { className: "blastkit-formula" });
  const sliders = controls.filter((control) => control.kind === "slider");
  for (const control of controls) {
    const { name, kind } = control;
    // Two sliders share a row of their own.
    if (control === sliders.at(-2)) addElement(panel, "div", { className: "blastkit-break" });
    const label = addElement(panel, "label", { className: `blastkit-${kind}` });
    const words = addElement(label, "span", { textContent: `${control.label} ` });
    control.output = addElement(words, "b");
    control.input = kind === "menu"
      ? addElement(label, "select", { name })
      : addElement(label, "input", { name, type: kind === "slider" ? "range" : "checkbox" });
  }
  controls.filter((control) => !control.needs.length).forEach(reset);

  const show = await drawCharts(root, charts, note, current());
  for (const control of controls) {
    control.input.addEventListener("input", ({ target }) => {
      choose(control, Number(control.kind === "switch" ? target.checked : target.value));
      show(current());
    });
  }
  root.dataset.ready = "";
}

addEventListener("DOMContentLoaded", async () => {
  for (const root of document.querySelectorAll(".blastkit-explorer")) await startExplorer(root);
});
