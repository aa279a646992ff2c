"""Commands as Typer runs them, with a plain `--help` that groups them by job."""

from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup

JOBS = {
    "Find duplicates": ("report", "review", "files", "demo"),
    "Ask about a film": ("check", "find", "versions", "timeline", "explain"),
    "Clean up": ("resolve", "undo", "quarantine", "purge"),
    "Have your say": ("keep", "discard", "distinct", "protect", "decisions"),
    "Pictures and colours": ("search", "strip", "palette"),
    "The store": ("scan", "status", "forget", "adopt", "export", "import"),
}


class Program(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, names in JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str()) for n in names]
                )


class Command(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        if always := (ctx.default_map or {}).get("exclude"):  # a typed pattern adds to these
            ctx.params["exclude"] = list(dict.fromkeys([*always, *ctx.params["exclude"]]))
        return super().invoke(ctx)

    def get_short_help_str(self, limit: int = 0) -> str:
        return super().get_short_help_str(limit=200)  # wrapped, not cut off

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(name for name, _ in self._arguments())]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        options = [p for p in self.get_params(ctx) if not isinstance(p, TyperArgument)]
        options.sort(key=lambda option: option.name == "config")
        for title, records in (
            ("Arguments", [(name, text) for name, text in self._arguments() if text]),
            ("Options", [record for option in options if (record := option.get_help_record(ctx))]),
        ):
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)

    def _arguments(self) -> list[tuple[str, str]]:
        return [
            (argument.metavar or str(argument.name).upper(), argument.help or "")
            for argument in self.params
            if isinstance(argument, TyperArgument)
        ]
