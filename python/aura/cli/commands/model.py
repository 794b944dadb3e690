"""`model`: gets, chooses, trains and times the local models."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import click

from aura._api.errors import InputError, NotFoundError
from aura._client import native
from aura._models import download
from aura.cli.commands import training
from aura.cli.options import Options, expanded, global_options, pass_options, text
from aura.cli.output import Progress, notice, path_in_json, print_json
from aura.cli.render.lines import tell

_PATH, _EMBEDDINGS, _ADAPTER = "model.path", "model.embeddings", "model.adapter."


def _place(value: str) -> Path:
    return expanded(text(value)).absolute()


@click.group(short_help="Get, choose, train or time a local model.")
@global_options
def model() -> None:
    """Get, choose, train or time a local model. Aura works without one; start with `aura model pull`."""


@model.command("list", short_help="Show the models in use and on offer.")
@pass_options
def list_models(options: Options) -> None:
    """Show the models in use, whether they can be loaded, and those that `pull` knows by name."""
    settings: Mapping[str, Any] = {}
    errors: tuple[str, ...] = ()
    if options.store.exists():
        with options.open_to_look() as engine:
            settings, errors = engine.settings(), engine.review.checkup().model_errors
    in_use = {"path": settings.get(_PATH), "embeddings": settings.get(_EMBEDDINGS), "adapters": _adapters(settings)}
    if options.json:
        offered = [{"name": one.name, "repo": one.repo, "about": one.about} for one in download.OFFERED]
        print_json({**in_use, "errors": errors, "offered": offered})
    else:
        from aura.cli.render import models

        models.show_models(settings.get(_PATH), settings.get(_EMBEDDINGS), _adapters(settings), errors, options.command)


@model.command(short_help="Download a model, and use it.")
@click.argument("name", type=text, default=download.OFFERED[0].name)
@click.option(
    "--quant",
    type=click.Choice(get_args(download.Quant), case_sensitive=False),
    metavar="Q8_0|Q4_0",
    help="Q8_0 is truer, and the default for small models. Q4_0 is half the size.",
)
@pass_options
def pull(options: Options, name: str, quant: download.Quant | None) -> None:
    """Download a model from Hugging Face, quantize it into the home's `models` folder, and use it.

    NAME is one from `aura model list`, or OWNER/REPOSITORY. The default is SmolLM2-360M-Instruct.
    """
    offered = download.find(name)
    options.open().close()  # a wrong key is better met before the download
    notice(f"Fetching {offered.repo} from Hugging Face.")
    source = download.download(offered.repo, show_progress=sys.stderr.isatty())
    with Progress("Quantizing", 1) as progress:
        folder = options.store.parent / "models"
        place = download.install(source, offered.name, quant or offered.quant, folder, progress.reach)
    _use(options, place)


@model.command(short_help="Use a local model.")
@click.argument("path", type=_place)
@click.option("--adapter-for", "agent", type=text, metavar="AGENT", help="PATH is a LoRA folder for this agent.")
@pass_options
def use(options: Options, path: Path, agent: str | None) -> None:
    """Check a model, and use it from now on. It stays where it is.

    PATH is a GGUF file, the folder of an embedding model, or with --adapter-for a LoRA folder in PEFT's format.
    """
    if agent is None:
        _use(options, path)
        return
    with options.open() as engine:
        if agent not in (agents := ["host", *engine.agents]):
            raise NotFoundError(f"no agent is called {agent!r}; there are: {', '.join(agents)}")
        if not (base := engine.settings()[_PATH]):
            raise InputError("an adapter needs a language model; run `aura model pull` or `aura model use` first")
        native.check_model(Path(base), [path], None)
        engine.configure(_ADAPTER + agent, str(path))
    tell(options, {_ADAPTER + agent: path_in_json(path)}, f"The {agent} agent's adapter is {path}.")


@model.command(short_help="Stop using the models.")
@click.option("--adapter-for", "agent", type=text, metavar="AGENT", help="Only drop this agent's adapter.")
@pass_options
def off(options: Options, agent: str | None) -> None:
    """Go back to template rationales and search by key words. No file is deleted."""
    with options.open_existing() as engine:
        adapters = [_ADAPTER + name for name in _adapters(engine.settings())]
        keys = [_PATH, _EMBEDDINGS, *adapters] if agent is None else [_ADAPTER + agent]
        for key in keys:
            engine.configure(key, None)
    tell(options, dict.fromkeys(keys), "No model is in use." if agent is None else f"{agent} has no adapter.")


@model.command(short_help="Time a GGUF model.")
@click.argument("path", metavar="GGUF", type=_place)
@click.option("--threads", type=click.IntRange(1, 256), metavar="N", help="By default, the cores decide.")
@click.option(
    "--prompt-tokens",
    type=click.IntRange(1, 2**20),
    default=256,
    metavar="P",
    help="LLM tokens to read; by default 256.",
)
@click.option(
    "--new-tokens", type=click.IntRange(1, 2**20), default=48, metavar="G", help="LLM tokens to write; by default 48."
)
@pass_options
def bench(options: Options, path: Path, threads: int | None, prompt_tokens: int, new_tokens: int) -> None:
    """Time reading a prompt and writing new LLM tokens, with no cached prefix and no constraint."""
    prefill, decode, used = native.bench_model(path, threads or 0, prompt_tokens, new_tokens)
    figures = {"prefill_tokens_per_s": prefill, "decode_tokens_per_s": decode}
    tell(
        options,
        {**figures, "threads": used, "prompt_tokens": prompt_tokens, "new_tokens": new_tokens},
        f"Prefill {prefill:,.1f} LLM tokens/s, decode {decode:,.1f} LLM tokens/s (threads: {used}).",
    )


def _use(options: Options, place: Path) -> None:
    if (place / "adapter_config.json").exists():
        raise InputError(f"{place} is a LoRA adapter; say whose with --adapter-for AGENT")
    if place.is_dir():
        native.check_model(None, [], place)
        key, purpose = _EMBEDDINGS, "Search, rules and repeats now go by meaning"
    else:
        native.check_model(place, [], None)
        key, purpose = _PATH, "Rationales are now written"
    with options.open() as engine:
        engine.configure(key, str(place))
        # An adapter made for the last model may not fit this one.
        errors = engine.review.checkup().model_errors if _adapters(engine.settings()) else ()
        unfit = [own.agent for own in engine.training.status() if own.adapters and own.has_model and not own.is_adapted]
    tell(options, {key: path_in_json(place)}, f"{purpose}, with {place}")
    for error in errors:
        notice(f"Warning: {error}")
    for agent in unfit:
        notice(f"Warning: {agent}'s personal adapter does not fit this model. `aura model train` makes a new one.")


def _adapters(settings: Mapping[str, Any]) -> dict[str, str]:
    return {key.removeprefix(_ADAPTER): folder for key, folder in settings.items() if key.startswith(_ADAPTER)}


for _command in training.COMMANDS:
    model.add_command(_command)
