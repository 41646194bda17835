// The server draws every part of the page, with all text escaped. This puts the parts in place, and says so when
// they stop coming.
const SILENT_MS = 5000; // the server sends something every second
const RETRY_MS = 1000;
const taskStyle = new CSSStyleSheet();
document.adoptedStyleSheets = [taskStyle];
let lastHeard = null;

function show(parts) {
  for (const [name, content] of Object.entries(parts)) {
    if (name === "title") document.title = content;
    else if (name === "style") taskStyle.replaceSync(content);
    else document.getElementById(name).innerHTML = content;
  }
  lastHeard = new Date();
  document.getElementById("offline").hidden = true;
  document.body.classList.remove("offline");
}

function showOffline() {
  const phase = document.querySelector("#phase .badge");
  if (phase) {
    document.getElementById("last-seen").textContent =
      `This is how things stood at ${lastHeard.toLocaleTimeString()} (${phase.textContent}).`;
  }
  document.title = "Not connected";
  document.getElementById("offline").hidden = false;
  document.body.classList.add("offline");
}

function connect() {
  const socket = new WebSocket(`ws://${location.host}/updates`);
  // A server that hangs, or a tunnel that breaks, does not close the socket.
  let watchdog = setTimeout(giveUp, SILENT_MS);

  function giveUp() {
    clearTimeout(watchdog);
    socket.onmessage = null;
    socket.onclose = null;
    socket.close();
    showOffline();
    setTimeout(connect, RETRY_MS);
  }

  socket.onclose = giveUp;
  socket.onmessage = (message) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(giveUp, SILENT_MS);
    show(JSON.parse(message.data));
  };
}

connect();
