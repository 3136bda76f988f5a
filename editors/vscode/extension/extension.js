const vscode = require("vscode");

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("lanewise", {
      createDebugAdapterDescriptor: (session) =>
        new vscode.DebugAdapterExecutable(session.configuration.lanewise ?? "lanewise", ["dap"]),
    }),
  );
};
