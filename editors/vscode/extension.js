const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function start() {
  const settings = workspace.getConfiguration("dweomer");
  const args = ["lsp", ...settings.get("path").flatMap((folder) => ["--path", folder])];
  client = new LanguageClient(
    "dweomer",
    "Dweomer",
    { command: settings.get("command"), args },
    // Other schemes, such as git's in a diff view, have no ruleset around them to be checked with.
    { documentSelector: ["file", "untitled"].map((scheme) => ({ language: "dweomer", scheme })) },
  );
  return client.start();
}

// In Restricted Mode there is only highlighting, since the program to run may be one in the workspace.
exports.activate = (context) => {
  if (workspace.isTrusted) return start();
  context.subscriptions.push(workspace.onDidGrantWorkspaceTrust(start));
};

exports.deactivate = () => client?.stop();
