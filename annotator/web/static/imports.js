// Passes a click on an import's Withdraw or Restore button on to the page's handler.
export function mount(element, trigger) {
  element.addEventListener("click", ({ target }) => {
    const button = target.closest("button[data-action]");
    if (!button) return;
    button.disabled = true;
    trigger("click", {
      project: button.closest("[data-project]").dataset.project,
      action: button.dataset.action,
      number: Number(button.dataset.number),
    });
  });
}
