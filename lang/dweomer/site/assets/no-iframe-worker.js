// A page that is opened as a file may not start a worker from another file, but it may start one from a string.
// So the build puts the text of the search worker above this, as SEARCH_WORKER.
if (location.protocol === "file:") {
  const address = URL.createObjectURL(new Blob([SEARCH_WORKER], { type: "text/javascript" }));
  window.Worker = class extends Worker {
    constructor(script, options) {
      super(String(script).includes("/workers/search.") ? address : script, options);
    }
  };
}
