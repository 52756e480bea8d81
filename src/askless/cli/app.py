"""The `askless` program: its commands, and how errors reach the terminal."""

import io
import sys
from importlib import import_module

import typer

from askless.cli.terminal import announce_compiling
from askless.errors import AsklessError

# Each is a module of `askless.cli.commands`. `--help` lists them in this order, and cuts none of these summaries.
COMMANDS = {
    "demo": "Try the review page on made-up insurance claims.",
    "simulate": "See what askless would have done on a labelled file.",
    "review": "Review a file or a project in the browser.",
    "stream": "Decide on each item of a feed, as JSON lines.",
    "init": "Start a project from a file of items.",
    "add": "Add a file's new items to a project.",
    "ask": "Get the next items to review.",
    "tell": "Record a verdict, or a file of them.",
    "status": "Show progress, quality estimates and whether to stop.",
    "export": "Write every item with its label, score and rank.",
    "score": "Score other items with a project's model.",
    "report": "Write an HTML page of estimates and charts.",
    "settings": "Show or change settings and the roles of columns.",
    "invite": "Give a reviewer a link of their own.",
    "defer": "Put an item aside.",
    "undo": "Take back your last verdict or deferral.",
    "settle": "End a disagreement between reviewers.",
    "release": "Hand back unanswered items.",
    "items": "List pending, deferred, disputed or labelled items.",
    "history": "Show who said what, and when.",
    "reproduce": "Run a paper's experiments and test its claims.",
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _options() -> None:
    """Get the most from few labels: askless chooses what to review, learns from each verdict and ranks the rest."""


for _name, _summary in COMMANDS.items():
    app.command(_name, short_help=_summary)(import_module(f"askless.cli.commands.{_name}").command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Items may hold any script, and a pipe on Windows is not UTF-8.
        sys.stdout.reconfigure(errors="backslashreplace")
    announce_compiling()
    try:
        app(prog_name="askless")
    except (AsklessError, OSError) as error:
        sys.exit(f"askless: {error}")
