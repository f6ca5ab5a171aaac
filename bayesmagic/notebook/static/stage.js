// The window onto a drawing. It is an ordinary scrolling box, so keys, touch and focus pan it for free.

const READABLE = 0.82; // the smallest scale at which a drawing opens
const LARGEST = 1.15;

function makeStage() {
  const element = h("div.stage");
  let svg = null;
  let chosen = null; // the scale, once the user has zoomed
  let scale = 1;
  const natural = () => svg.viewBox.baseVal;

  function resize() {
    if (!svg || !element.clientWidth) return;
    const fitting = (element.clientWidth - 1) / natural().width;
    scale = chosen ?? Math.min(Math.max(fitting, READABLE), LARGEST);
    svg.style.width = `${natural().width * scale}px`;
    element.classList.toggle("bm-w-pans", scale > fitting);
    svg.style.height = `${natural().height * scale}px`;
  }

  // The point under the pointer, or else the middle, stays where it is.
  function zoom(factor, pointer) {
    const frame = element.getBoundingClientRect();
    const x = pointer?.clientX ?? frame.left + frame.width / 2;
    const y = pointer?.clientY ?? frame.top + frame.height / 2;
    const before = svg.getBoundingClientRect();
    chosen = Math.min(Math.max(scale * factor, Math.min(whole(), 0.3)), 3);
    resize();
    const after = svg.getBoundingClientRect();
    element.scrollLeft += after.left + ((x - before.left) * after.width) / before.width - x;
    element.scrollTop += after.top + ((y - before.top) * after.height) / before.height - y;
  }

  function whole() {
    return Math.min((element.clientWidth - 1) / natural().width, 630 / natural().height, LARGEST);
  }

  function centre(node) {
    const [frame, box] = [element, node].map((part) => part.getBoundingClientRect());
    element.scrollLeft += box.left + box.width / 2 - (frame.left + frame.width / 2);
    element.scrollTop += box.top + box.height / 2 - (frame.top + frame.height / 2);
  }

  element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the notebook
    event.preventDefault();
    zoom(Math.exp(-Math.max(-50, Math.min(event.deltaY, 50)) / 200), event);
  }, { passive: false });
  element.addEventListener("pointerdown", (event) => {
    const onButton = event.target.closest("[role=button]");
    if (event.pointerType !== "mouse" || event.button || event.target === element || onButton) return;
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId)) element.scrollBy(-event.movementX, -event.movementY);
  });
  // In the next frame, since resizing the drawing resizes the stage.
  const observer = new ResizeObserver(() => requestAnimationFrame(resize));
  observer.observe(element);

  return {
    element,
    zoom,
    centre,
    resize,
    // Undoes any zoom that is too small to read.
    readable() {
      if (scale < READABLE) chosen = null;
      resize();
    },
    // Toggles between all of the drawing and a size that can be read.
    fit() {
      chosen = chosen === null ? whole() : null;
      resize();
    },
    show(markup, large) {
      element.innerHTML = markup;
      element.classList.toggle("bm-w-large", large);
      svg = element.firstElementChild;
      svg.setAttribute("role", "group"); // as an image, its buttons would be hidden from a screen reader
      chosen = null;
      resize();
      return svg;
    },
    close: () => observer.disconnect(),
  };
}
