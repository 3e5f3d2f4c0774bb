// In JupyterLab the kernel computes the values, and sends them as `shown`.

export default {
  async render({ model, el }) {
    el.classList.add("blastkit-explorer");
    const show = await drawCharts(el, model.get("charts"), model.get("note"), model.get("shown"));
    model.on("change:shown", () => show(model.get("shown")));
    show(model.get("shown"));
  },
};
