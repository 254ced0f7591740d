/** Starts, restarts and stops the server, and is the one way to ask it something. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  type Executable,
  LanguageClient,
  RevealOutputChannelOn,
  WorkDoneProgress,
} from "vscode-languageclient/node";
import { serverExecutable, SetupError } from "./environment";
import { place, type Requests, type Site, type Status, unlinked } from "./protocol";
import { SOURCES } from "./sources";

const CRASH_LOOP_MILLISECONDS = 60_000;

export class Connection {
  status: Status = { state: "stopped", message: "", notice: "", revision: 0 };
  private readonly changes = new vscode.EventEmitter<Status>();
  readonly onStatus = this.changes.event;
  private readonly revisions = new vscode.EventEmitter<void>();
  /** Fires when any code may have changed. */
  readonly onRevision = this.revisions.event;
  private readonly restarts = new vscode.EventEmitter<void>();
  readonly onRestart = this.restarts.event;
  private started: Executable | undefined;
  private client: LanguageClient | undefined;
  private settled = Promise.resolve();
  private isRestartWaiting = false;
  private wasStarted = false;
  private lastCrash = 0;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** A window without source code gets no server, and installs nothing. */
  startOnce(): Promise<void> {
    return this.wasStarted ? this.settled : this.restart();
  }

  /** Requests that come while one is still waiting its turn are merged into it. */
  restart(): Promise<void> {
    this.wasStarted = true;
    if (!this.isRestartWaiting) {
      this.isRestartWaiting = true;
      this.settled = this.settled.then(async () => {
        await this.stop();
        this.isRestartWaiting = false;
        await this.start();
        this.restarts.fire();
      });
    }
    return this.settled;
  }

  /** The clonelens that runs, once it is set up. */
  async executable(): Promise<Executable | undefined> {
    await this.settled;
    return this.started;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn(String(error)));
  }

  async ask<Name extends keyof Requests>(
    name: Name,
    params: Requests[Name][0],
    token = new vscode.CancellationTokenSource().token,
  ): Promise<Requests[Name][1]> {
    await this.startOnce();
    if (!this.client) {
      throw new Error("clonelens is not running. Run “clonelens: Restart Server”.");
    }
    return this.client.sendRequest(`clonelens/${name}`, params, token);
  }

  /** Where a site's code is by now. */
  async present(site: Site): Promise<Site> {
    const [later] = await this.ask("follow", { sites: [site] });
    if (!later) {
      throw new Error(`The code that was at ${place(site)} is gone.`);
    }
    return later;
  }

  /** Shows the server's progress in a notification, whose button cancels the work. */
  askAtLength<Name extends "scan" | "report">(name: Name, title: string): Thenable<Requests[Name][1]> {
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    return vscode.window.withProgress(options, async (progress, token) => {
      await this.startOnce();
      const workDoneToken = randomUUID();
      const listener = this.client?.onProgress(WorkDoneProgress.type, workDoneToken, ({ message }) =>
        progress.report({ message }),
      );
      try {
        return await this.ask(name, { workDoneToken }, token);
      } finally {
        listener?.dispose();
      }
    });
  }

  private async start(): Promise<void> {
    let command = "";
    this.started = undefined;
    try {
      const executable = await serverExecutable(this.context, this.log, () => this.announce("installing"));
      command = executable.command;
      this.log.info(`Starting ${command}`);
      this.announce("indexing");
      const server = { ...executable, args: [...(executable.args ?? []), "lsp"] };
      const client: LanguageClient = new QuietClient("clonelens", "clonelens", server, {
        documentSelector: SOURCES,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationOptions: {
          ...vscode.workspace.getConfiguration().get<object>("clonelens"),
          views: true,
        },
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => {
            this.crashed(client);
            return { action: CloseAction.DoNotRestart, handled: true };
          },
        },
      });
      client.onNotification("clonelens/status", (status: Status) => this.show(status));
      await client.start();
      [this.client, this.started] = [client, executable];
    } catch (error) {
      this.log.error(String(error));
      if (error instanceof vscode.CancellationError) {
        this.announce("stopped", "Setting up was cancelled.");
      } else if (error instanceof SetupError) {
        void this.fail(error.message);
      } else {
        void this.fail(
          `Could not start ${command || "clonelens"}. The output says why. ` +
            "Set clonelens.path to a working clonelens executable, or clear it to use the built-in one.",
        );
      }
    }
  }

  private crashed(client: LanguageClient): void {
    if (client !== this.client) {
      return;
    }
    const isRepeat = Date.now() < this.lastCrash + CRASH_LOOP_MILLISECONDS;
    this.client = undefined;
    this.lastCrash = Date.now();
    void (isRepeat ? this.fail("clonelens stopped twice in a minute. The output says why.") : this.restart());
  }

  private async fail(message: string): Promise<void> {
    this.announce("failed", message);
    const remedies: Record<string, () => unknown> = {
      Retry: () => this.restart(),
      "Show Output": () => this.log.show(),
      Settings: () => vscode.commands.executeCommand("workbench.action.openSettings", "clonelens.path"),
    };
    const choice = await vscode.window.showErrorMessage(unlinked(message), ...Object.keys(remedies));
    remedies[choice ?? ""]?.();
  }

  private announce(state: Status["state"], message = ""): void {
    this.show({ state, message, notice: "", revision: 0 });
  }

  private show(status: Status): void {
    if (status.state !== this.status.state || status.notice !== this.status.notice) {
      this.log.info([status.state, status.message, status.notice].filter(Boolean).join(": "));
    }
    this.status = status;
    this.changes.fire(status);
    if (status.state === "ready") {
      this.revisions.fire();
    }
  }
}

/** Only logs its errors. Left alone, it shows three notifications for one failure. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
