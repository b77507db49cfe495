// Passes a click on an import's Withdraw or Restore button on to the page's handler.
export function mount(element, trigger, watch) {
  let asked = false;
  // The editor may hold sentences of the import that has just gone.
  watch("value", () => {
    if (asked) document.dispatchEvent(new Event("spanloop:imports"));
    asked = false;
  });
  element.addEventListener("click", ({ target }) => {
    const button = target.closest("button[data-action]");
    if (!button) return;
    button.disabled = asked = true;
    trigger("click", {
      project: button.closest("[data-project]").dataset.project,
      action: button.dataset.action,
      number: Number(button.dataset.number),
    });
  });
}
