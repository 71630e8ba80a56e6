const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const settings = workspace.getConfiguration("dweomer");
  const args = ["lsp", ...settings.get("path").flatMap((folder) => ["--path", folder])];
  client = new LanguageClient(
    "dweomer",
    "Dweomer",
    { command: settings.get("command"), args },
    {
      documentSelector: [{ language: "dweomer" }],
      synchronize: { fileEvents: workspace.createFileSystemWatcher("**/*.dw") },
    },
  );
  return client.start();
};

exports.deactivate = () => client?.stop();
