"""The command line. Data goes to stdout, progress to stderr. Each command imports only what it needs."""

import json
import logging
import os
import sqlite3
import sys
from contextlib import AbstractContextManager
from importlib import resources
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oracles.errors import PausedError, SetupError

if TYPE_CHECKING:
    import pandas as pd

    from campaign.campaign import Campaign
    from campaign.store.store import Store

PROPERTIES_SHOWN = 5  # in the ranking that ends a run
INTERRUPTED = 130  # the exit status after Ctrl-C

log = logging.getLogger("campaign")
app = typer.Typer(
    help="Find catalysts on a DFT budget.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")]
Ligands = Annotated[list[str], typer.Argument(help="A ligand for each site, or a structure's name.")]
Options = list[str] | None


@app.callback()
def _before_any_command() -> None:
    from campaign.dispatch.local import THREAD_COUNTS

    for name in THREAD_COUNTS:  # the cores are the workers'
        os.environ.setdefault(name, "1")


@app.command()
def init(folder: Folder) -> None:
    """Write a commented, runnable campaign folder."""
    files = [resources.files("campaign") / "template" / name for name in ("campaign.toml", "ligands.csv")]
    for file in files:
        if (folder / file.name).exists():
            raise SetupError(f"{folder / file.name} exists already; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        (folder / file.name).write_bytes(file.read_bytes())
    log.info("wrote %s; edit it, then: campaign run %s", folder / "campaign.toml", folder)


@app.command()
def check(folder: Folder) -> None:
    """A dry run: the space's size, what cannot be built, and the likely cost."""
    print("\n".join(_open(folder).check()))


@app.command()
def run(folder: Folder) -> None:
    """Run until the budget is spent. Run it again to resume."""
    from rich.console import Console

    from campaign.commands import display
    from campaign.results import tables

    campaign = _open(folder)
    with _progress(folder):
        campaign.run()
    log.info("%s", display.status_text(campaign.status()))
    if ranked := campaign.ranked():
        names = list(dict.fromkeys([*campaign.objective.names, *tables.property_names(campaign.store, ranked)]))
        table = display.ranking_table(ranked, names[:PROPERTIES_SHOWN], campaign.oracle.quantities)
        Console(width=None if sys.stdout.isatty() else 160).print(table)


@app.command()
def status(folder: Folder, as_json: Annotated[bool, typer.Option("--json", help="For programs.")] = False) -> None:
    """Progress, spend, the best so far and running jobs. Safe during a run."""
    from campaign import config
    from campaign.results import summary

    store = _store(folder)
    budget = config.read_config(folder).budget if (folder / config.FILE).exists() else None
    state = summary.status(store, budget)
    if as_json:
        print(json.dumps(state, indent=2))
    else:
        from campaign.commands import display

        print(display.status_text(state))


@app.command()
def results(
    folder: Folder,
    provenance: Annotated[bool, typer.Option("--provenance", help="Add the level, host, versions and guess.")] = False,
    pending: Annotated[bool, typer.Option("--pending", help="Instead, the picks that have no result yet.")] = False,
    channels: Annotated[bool, typer.Option("--channels", help="Instead, a row for each channel weighed.")] = False,
) -> None:
    """A CSV row for each finished evaluation, in the order picked."""
    from campaign.commands import display
    from campaign.results import tables

    if channels and provenance:
        raise SetupError("provenance is kept for a result, not for each channel; give --channels or --provenance")
    store = _store(folder)
    picks = store.pending() if pending else None
    if channels:
        display.write_csv(*tables.channels(store, picks))
    else:
        display.write_csv(*tables.results(store, picks, provenance and not pending))


@app.command()
def geometries(
    folder: Folder, kind: Annotated[str | None, typer.Option(help="Only these, such as ts or reactant.")] = None
) -> None:
    """The structures that the oracle found, as extended xyz."""
    from campaign.results.geometries import found
    from oracles.molecules.xyz import write_atoms

    store = _store(folder)
    for atoms in found(store, store.everything(), kind):
        write_atoms(sys.stdout, atoms)


@app.command()
def predict(
    folder: Folder, top: Annotated[int | None, typer.Option(min=1, help="Only this many, the best first.")] = None
) -> None:
    """A CSV row for each candidate: the mean and sd of a new result."""
    _print(_open(folder).predict(top))


@app.command()
def evaluate(folder: Folder, ligands: Ligands) -> None:
    """Evaluate one complex, record it, and print its row."""
    from campaign.commands import display
    from campaign.results import tables

    campaign = _open(folder)
    with _progress(folder):
        pick = campaign.evaluate(*ligands)
    display.write_csv(*tables.results(campaign.store, [pick]))


@app.command()
def ask(
    folder: Folder,
    count: Annotated[int, typer.Option("-n", min=1, help="How many.")] = 1,
    geometries: Annotated[Path | None, typer.Option(help="A folder for tcommand start geometries.")] = None,
) -> None:
    """Pick candidates for you to evaluate, mark them pending, and print them as CSV."""
    picks = _open(folder).ask(count, geometries)
    if len(picks) < count:
        log.info("only %d could be picked: the budget or the space is used up, or the stop rule holds", len(picks))
    _print(picks)


@app.command()
def tell(folder: Folder, file: Annotated[Path, typer.Argument(help="The site columns and any properties.")]) -> None:
    """Record results from a table, all or nothing."""
    _open(folder).tell(file)


@app.command()
def retract(
    folder: Folder,
    ligands: Ligands,
    reason: Annotated[str, typer.Option(help="What was wrong with it.")] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Put the retracted result back.")] = False,
) -> None:
    """Take back a wrong result. The database keeps what it was."""
    log.info("%s", _open(folder).retract(*ligands, reason=reason, undo=undo))


@app.command()
def retry(folder: Folder) -> None:
    """Evaluate the failed complexes again, and print tcommand rows."""
    from campaign.commands import display
    from campaign.results import tables

    campaign = _open(folder)
    with _progress(folder):
        picks = campaign.retry()
    display.write_csv(*tables.results(campaign.store, picks))


@app.command()
def widen(folder: Folder) -> None:
    """Make the lowest channel count, in a campaign that is held to one."""
    count = _open(folder).widen()
    log.info("%d picks wait for tcommand other channels. Take any `channel` out of [oracle], then run it", count)


@app.command()
def cancel(folder: Folder) -> None:
    """Stop the running jobs, those of refine too. The next run goes on from tcommand last steps."""
    from campaign.results import summary
    from campaign.scheduler import cancelling

    store = _store(folder)
    log.info("stopped %d jobs", sum(map(cancelling.cancel, [store, *summary.refinements(store)])))


@app.command()
def report(
    folder: Folder,
    figures: Annotated[str | None, typer.Option(help="svg, png or pdf: also save each figure as a file.")] = None,
    out: Annotated[Path | None, typer.Option(help="The page to write, or its folder; by default DIR.")] = None,
) -> None:
    """Write report.html, which opens offline."""
    log.info("wrote %s", _open(folder).report(figures, out))


@app.command()
def describe(
    file: Annotated[Path, typer.Argument(help="An xyz file, with one structure or many.")],
    names: Annotated[list[str], typer.Option("--with", help="Such as moda, soap or u-natqg. Give it once for each.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    level: Annotated[str, typer.Option(help="Of the density behind a graph: xtb, or such as pbe/def2-svp.")] = "xtb",
    charge: Annotated[int | None, typer.Option(help="Of the frames that state none.")] = None,
    multiplicity: Annotated[int | None, typer.Option(min=1, help="Of the frames that state none.")] = None,
    basis: Annotated[str | None, typer.Option(help="For moda.")] = None,
    guess: Annotated[str | None, typer.Option(help="For moda: atoms, potentials or huckel.")] = None,
    orbitals: Annotated[str | None, typer.Option(help="For moda: singly-occupied, frontier or occupied.")] = None,
) -> None:
    """Representations of structures: NAME.csv for vectors, and a GML file for each graph."""
    from campaign.commands.describing import write_descriptions

    moda = {"basis": basis, "guess": guess, "orbitals": orbitals}
    write_descriptions(file, names, out, level, charge, multiplicity, moda)


@app.command()
def compare(
    folder: Folder,
    model: Annotated[Options, typer.Option(help="Such as linear, or gp:fa5+morgan. Give it once for each.")] = None,
    sampler: Annotated[Options, typer.Option(help="Such as cluster, or farthest-point:morgan.")] = None,
    rule: Annotated[Options, typer.Option(help="An acquisition function, such as thompson.")] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Replays of each strategy.")] = 10,
    evaluations: Annotated[int | None, typer.Option(min=1, help="Of each replay; by default the budget.")] = None,
) -> None:
    """Replay known results with several strategies. Prints tcommand curves as CSV, and plots them in compare.html."""
    _print(_open(folder).compare(model or (), sampler or (), rule or (), seeds, evaluations))
    log.info("wrote %s", folder / "compare.html")


@app.command()
def refine(
    folder: Folder,
    level: Annotated[str, typer.Option(help="Such as pbe0-d3/def2-tzvp, or pbe0-d3/def2-tzvp/toluene.")],
    top: Annotated[int, typer.Option(min=1, help="How many of the best.")] = 5,
) -> None:
    """Recompute the best results at another level of theory, apart from the first."""
    campaign = _open(folder)
    with _progress(folder):
        refined = campaign.refine(level, top)
    _print(refined)


def _open(folder: Path) -> Campaign:
    from campaign.campaign import Campaign

    return Campaign.open(folder)


def _store(folder: Path) -> Store:
    """Without loading any chemistry, if the database is there."""
    from campaign.store.store import FILE, Store

    if (folder / FILE).exists():
        store = Store(folder.resolve())
        if store.settings():
            return store
    return _open(folder).store


def _progress(folder: Path) -> AbstractContextManager[object]:
    """On a terminal, keeps the status in view."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    from campaign.commands import display
    from campaign.results import summary

    errors = Console(stderr=True)

    def status_now() -> Text:
        return Text(display.status_text(summary.status(_store(folder))) if errors.is_terminal else "")

    return Live(get_renderable=status_now, console=errors, refresh_per_second=1, transient=True)


def _print(frame: pd.DataFrame) -> None:
    from campaign.commands import display

    display.write_csv(frame.columns, frame.itertuples(index=False))


class _Stderr(logging.Handler):
    """Looks the stream up for each line, since the live display swaps it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def main() -> None:
    """Runs a command. A mistake in the input exits with 2, and a pause with 1."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logging.basicConfig(format="%(message)s", handlers=[_Stderr()])
    log.setLevel(logging.INFO)
    try:
        app()
    except SetupError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except (PausedError, OSError, sqlite3.OperationalError) as error:
        print(f"stopped: {error}. Nothing recorded is lost; run the command again to go on", file=sys.stderr)
        sys.exit(1)
    except sqlite3.DatabaseError as error:
        print(f"error: the campaign's database cannot be read: {error}; restore it from a backup", file=sys.stderr)
        sys.exit(2)
    except SystemExit as exit_:
        if exit_.code == INTERRUPTED and sys.argv[1] in ("run", "evaluate", "retry", "refine"):
            command = "refine" if sys.argv[1] == "refine" else "run"
            print(
                "\nInterrupted. Jobs that had started are still running: `campaign status` lists them, "
                f"`campaign {command}` takes them over, and `campaign cancel` stops them.",
                file=sys.stderr,
            )
        raise
