// Turns the mouse, a pen or a finger into a surface's edits.

// Moving this many pixels with the button down makes a click a selection.
const DRAGGED = 6;

export function followPointer(surface) {
  const { node } = surface;
  let drag = null;
  let place = null;

  /** The token and the entity at a point. An entity's tag counts as its last token. */
  function find({ clientX, clientY }) {
    const stack = document.elementsFromPoint(clientX, clientY).filter((e) => node.contains(e));
    const box = stack[0]?.closest(".sl-entity");
    const entity = [...surface.drawn.boxes].find(([, drawn]) => drawn === box)?.[0] ?? null;
    const token = stack.find((element) => element.matches(".sl-token"));
    if (token) return { index: Number(token.dataset.index), entity };
    const onTag = stack[0]?.closest(".sl-tag");
    return { index: onTag ? surface.draft.range(entity)[1] : null, entity, onTag };
  }

  function press(event) {
    if (event.button !== 0 || event.ctrlKey) return; // on a Mac, Ctrl+click opens a menu
    const { draft } = surface;
    const { index, entity, onTag } = find(event);
    const { edge } = event.target.dataset;
    const range = entity && draft.range(entity);
    if (event.shiftKey) surface.mode ??= "nest";
    Object.assign(surface, { anchor: null, cursor: index ?? range?.[0] ?? null, chosen: entity });
    if (event.target.matches(".sl-remove")) return surface.remove(entity);
    if (edge && !surface.mode) {
      [surface.anchor, surface.cursor] = edge === "end" ? range : range.toReversed();
      drag = { resized: entity };
    } else if (index !== null && !onTag) {
      surface.anchor = index;
      drag = {};
    } else return;
    Object.assign(drag, { draft, x: event.clientX, y: event.clientY });
    node.setPointerCapture(event.pointerId);
  }

  function move(event, resting) {
    const { index, entity } = find(event);
    if (drag) {
      drag.moved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > DRAGGED;
      if (index !== null && (drag.moved || !drag.resized)) surface.cursor = index;
    }
    Object.assign(surface, { hover: index, pointed: entity, resting });
  }

  function release() {
    const { draft, selection, mode, cursor } = surface;
    const { moved, resized } = drag ?? {};
    // A key may have ended the selection, or brought the next sentence.
    const live = drag?.draft === draft && selection;
    drag = null;
    if (!live) return;
    const click = !moved && selection[0] === selection[1];
    const entity = click && draft.at(cursor);
    const miss = click && surface.missAt(cursor);
    if (entity && mode === "unsure") surface.unsure(entity);
    else if (entity && !mode)
      surface.anchor = null; // a plain click in an entity only chooses it
    else if (miss) surface.take(miss);
    else surface.mark(draft.stretch(...selection), undefined, resized);
    surface.pointed = surface.chosen;
  }

  function shrink(event) {
    const { index, onTag } = find(event);
    if (index !== null && !onTag) surface.mark(surface.draft.stretch(index, index));
  }

  /** Not by `movementX`, which some browsers leave at 0 for pointer events. */
  function hasMoved({ screenX, screenY }) {
    const before = place;
    place = `${screenX} ${screenY}`;
    return place !== before;
  }

  const listeners = {
    pointerdown: press,
    // Text that is drawn under a resting pointer must not take over from the keys' cursor.
    pointerover: (event) => surface.focus === null && move(event, true),
    pointermove: (event) => (hasMoved(event) || drag) && move(event, false),
    pointerup: release,
    dblclick: shrink,
    pointerleave: () => (surface.hover = surface.pointed = null),
    pointercancel: () => (drag = surface.anchor = null),
  };
  for (const [name, listener] of Object.entries(listeners)) {
    node.addEventListener(name, (event) => {
      if (!surface.draft) return;
      listener(event);
      surface.draw();
    });
  }
}
