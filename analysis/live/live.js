// The server draws every part of the page, with all text escaped. This only puts the parts in place.
function connect() {
  const socket = new WebSocket(`ws://${location.host}/updates`);
  const offline = document.getElementById("offline");
  socket.onmessage = (message) => {
    offline.hidden = true;
    for (const [name, content] of Object.entries(JSON.parse(message.data))) {
      if (name === "title") document.title = content;
      else document.getElementById(name).innerHTML = content;
    }
  };
  socket.onclose = () => {
    offline.hidden = document.getElementById("ended") !== null;
    setTimeout(connect, 1000);
  };
}
connect();
