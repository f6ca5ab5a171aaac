// A view's connection to its kernel. One request is out at a time, and a waiting request is replaced by a later one
// with the same key, so a dragged slider never builds a queue.
//
// `state` is "idle", "busy", "late" or "waiting" as a reply takes longer, and "dead" once none can come.

const LATE = 600; // milliseconds
const WAITING = 3000;
const LAST_CHANCE = 1000; // for a reply, once the kernel has said that it is done
const KERNEL_GONE = ["restarting", "autorestarting", "dead"];

const uniqueId = () => Math.random().toString(36).slice(2);

// `onChange(unasked)` follows each new state or frame. A frame is unasked if Python, or another view, made it.
function connect(model, el, onChange) {
  let queue = [];
  let sent = null;
  let timers = [];
  let frame = model.get("frame");
  const connection = {
    // A view that comes from a notebook's saved widget state has this class from the start.
    state: el.closest(".jupyter-widgets-disconnected") ? "dead" : "idle",
    ask,
    awaits: (key) => [sent, ...queue].some((request) => request?.key === key),
    close,
  };

  function after(delay, work) {
    timers.push(setTimeout(work, delay));
  }

  function stopTimers() {
    timers.forEach(clearTimeout);
    timers = [];
  }

  function become(state) {
    connection.state = state;
    onChange(false);
  }

  function die() {
    stopTimers();
    [queue, sent] = [[], null];
    become("dead");
  }

  // `onReply` gets what went wrong, as HTML, or else "". It is not called if a later request has the same key.
  function ask(message, key, onReply) {
    if (connection.state === "dead") return;
    queue = queue.filter((waiting) => waiting.key !== key);
    queue.push({ message, key, onReply, id: uniqueId() });
    if (sent) return;
    sendNext();
    onChange(false);
  }

  function sendNext() {
    stopTimers();
    const request = (sent = queue.shift() ?? null);
    connection.state = request ? "busy" : "idle";
    if (!request) return;
    after(LATE, () => become("late"));
    after(WAITING, () => become("waiting"));
    // A kernel that does not know this view, as after a restart from another window, ends without a reply.
    const status = ({ content }) => content.execution_state === "idle" && sent === request && after(LAST_CHANCE, die);
    try {
      model.send({ ...request.message, request: request.id }, { iopub: { status } });
    } catch {
      die();
    }
  }

  // A reply and its frame arrive in one update, so whichever is announced first finds both.
  function receive() {
    const { request, problem } = model.get("reply");
    const isNew = frame !== model.get("frame");
    frame = model.get("frame");
    if (sent && sent.id === request) {
      if (!queue.some((waiting) => waiting.key === sent.key)) sent.onReply(problem);
      sendNext();
      onChange(false);
    } else if (isNew) {
      onChange(true);
    }
  }

  const events = { "change:frame": receive, "change:reply": receive, comm_live_update: die };
  for (const [event, listener] of Object.entries(events)) model.on(event, listener);
  // JupyterLab tells a widget of a restart, but not of a crash or a shutdown.
  const kernel = model.widget_manager?.kernel;
  const onStatus = (_, status) => KERNEL_GONE.includes(status) && die();
  kernel?.statusChanged?.connect(onStatus);
  kernel?.disposed?.connect(die);

  function close() {
    stopTimers();
    for (const [event, listener] of Object.entries(events)) model.off(event, listener);
    kernel?.statusChanged?.disconnect(onStatus);
    kernel?.disposed?.disconnect(die);
  }
  return connection;
}
