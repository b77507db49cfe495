export function mount(element, watch) {
  watch("value", () => {
    element.querySelector(".notice")?.scrollIntoView({ block: "nearest" });
    element.querySelector("a[download]")?.click();
    if (element.querySelector("[data-reload]")) location.reload();
  });
}
