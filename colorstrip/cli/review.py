"""`review`."""

from typing import Annotated, Any

import typer

from colorstrip.cli import options
from colorstrip.cli.output import say, write_lines
from colorstrip.cli.scanning import expand_paths


def register(app: typer.Typer) -> None:
    app.command()(review)


def review(
    context: typer.Context,
    paths: options.ScopeArgument = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            metavar="N",
            help="By default 8256, or any free port if that is taken.",
        ),
    ] = None,
    open_browser: Annotated[
        bool, typer.Option("--open", help="Open the page in your browser.")
    ] = False,
    prefer: options.PreferOption = None,
    keep: options.KeepOption = "best",
    exclude: options.ExcludeOption = None,
    min_size: options.MinSizeOption = "0",
    min_duration: options.MinDurationOption = 0,
    jobs: options.JobsOption = None,
    store: options.StoreOption = None,
) -> None:
    """Compare copies side by side on a local page, decide, and clear them away."""
    from colorstrip.review.scope import Scope
    from colorstrip.review.server import Server, listen
    from colorstrip.review.session import Session

    resolving = _settings_of_resolve(context)
    plan_rules = {name: resolving[name] for name in ("identical_only", "link", "min_confidence")}
    plan_rules["exclude"] = [*(exclude or ()), *(resolving["exclude"] or ())]
    rules = {
        "prefer": prefer or resolving["prefer"] or (),
        "keep": keep,
        "min_size": min_size,
        "min_duration": min_duration,
    }
    with (
        listen(port) as listener,
        options.open_library(store, jobs) as library,
        Session(
            library, Scope(store, expand_paths(paths or []), exclude or (), rules, plan_rules)
        ) as session,
    ):
        server = Server(session, listener)
        say("The review page is ready; Ctrl-C stops it. Whoever has this address can use it:")
        write_lines(None, [server.url])
        if open_browser:
            import threading
            import webbrowser

            # A text-mode browser holds the call until it ends.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.run()


def _settings_of_resolve(context: Any) -> dict[str, Any]:
    """What the settings file keeps `resolve` from moving, the page must not move either."""
    command = context.parent.command.commands["resolve"]
    return dict(command.make_context("resolve", [], parent=context.parent).params)
